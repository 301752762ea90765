from datetime import date

from sweepspace_tui.ui.savings.chart import draw
from sweepspace_tui.workspace import open_workspace
from tests.support.sealing import posix_only


def test_a_loss_hangs_below_the_axis_on_the_same_scale():
    saved = {"2026-03-01": 3000, "2026-03-02": -1000, "2026-03-03": 1}
    assert [line.plain.rstrip() for line in draw(saved, date(2026, 3, 3), 19, 6)] == [
        " 3.0k │ ███",
        "      │ ███",
        "      │ ███     ▁▁▁",
        "    0 ┼────────────",
        "-1.0k │     ███",
        "   Mar    1   2   3",
    ]


@posix_only
def test_a_switch_is_remembered(project, sweepspace):
    window = sweepspace.open(project)
    window.click("Savings")
    window.sees("Nothing saved yet", "✓ on   Claude Code")
    window.click("Claude Code")
    window.sees("○ off  Claude Code")
    sweepspace.run(project, "stop")
    assert sweepspace.json(project, "savings")["switched_off"] == ["Claude Code"]


async def test_the_command_calls_a_loss_a_loss(project, tool_server, sweepspace):
    async with open_workspace(project, tool_server) as workspace:
        await workspace.savings.with_tools("Forge")
        [entry] = await workspace.savings.entries()
    said = sweepspace.run(project, "savings").stdout
    assert said.startswith(f"{entry.sent} tokens lost (estimated")
