"""Requests to a real host."""

import pytest

from sweepspace_tui.client.hosts import ask
from sweepspace_tui.core.errors import UserError


def test_a_request_loads_only_what_it_needs_and_a_wrong_one_says_why(sweepspace, project):
    pane = sweepspace.json(project, "pane", "new")
    status = ask(project, "project.status")
    assert ([it["id"] for it in status["panes"]], status["tasks"]) == ([pane], None)
    ask(project, "task.add", title="Tax", body="")
    assert ask(project, "project.status")["tasks"] == [{"id": 1, "name": "Tax", "state": "todo"}]

    with pytest.raises(UserError, match="task: Input should be a valid integer"):
        ask(project, "task.show", task="one")
    with pytest.raises(UserError, match="knows no request"):
        ask(project, "task.burn")
