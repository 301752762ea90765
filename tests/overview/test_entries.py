"""What the sidebar lists, and in which order."""

from sweepspace_tui.api.inbox import tasks
from sweepspace_tui.api.rows import rows
from sweepspace_tui.core.summary import Summary, SummaryRow
from sweepspace_tui.ui.sidebar.entries import entries, first_line
from sweepspace_tui.work.evidence.model import Evidence
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import ready_task


def test_a_card_comes_before_ready_work_and_a_queued_task_is_not_shown_at_work():
    listed = (
        SummaryRow(1, "task", "Later", "todo"),
        SummaryRow(2, "task", "Ship", "planning", queued=True),
        SummaryRow(3, "task", "Tax", "ready", waits=True),
        SummaryRow("ada", "bot", "Ada", "asking", waits=True),
    )
    _, *found = entries([Summary("/shop", running=True, rows=listed)])
    assert [first_line(it, 40, 0, False).plain.split()[:3] for it in found] == [
        ["◆", "Ada", "asking"],
        ["✓", "Tax", "ready"],
        ["◐", "Ship", "queued"],
        ["○", "Later", "todo"],
    ]


async def test_a_ready_task_is_listed_with_its_evidence(project, tool_server):
    async with open_workspace(project, tool_server) as workspace:
        crew = workspace.loaded.crew
        task = await ready_task(crew, {"tax.py": "RATE = 20\n"})
        evidence = Evidence(reason="No test was found.", commit=task.branch.head)
        await crew.board.set_evidence(task.id, evidence)
        [row], [item] = await rows(workspace), [it async for it in tasks(workspace)]
    assert row.message == item.detail == "Untested. No test was found."
