from sweepspace_tui.work.crew.digest import make_digest
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.crew.tasks import Task


def test_the_summary_is_true_once_every_task_is_merged():
    digest = make_digest([Task(1, "Tax", "", State.MERGED)], None)
    assert digest.summary == "No task is with the crew, or waiting for you."
