"""What is ready, what is stuck, what was refused, and what it cost."""

from typing import Any

from sweepspace_tui.cli.frame import Arguments, ask, command, report
from sweepspace_tui.core.text import one_line, paragraphs

_SECTIONS = {
    "ready": "Ready",
    "stuck": "Stuck",
    "refused": "Refused",
    "working": "With the crew",
    "merged": "Merged",
}


@command()
def digest(arguments: Arguments) -> None:
    """Sum up the crew's work, with the next step for each task."""
    found = ask("night.digest")
    sections = [
        "\n".join([title, *map(_row, found[key])]) for key, title in _SECTIONS.items() if found[key]
    ]
    merge = "`sweepspace task merge --all` merges all that is ready." if found["ready"] else ""
    report(arguments, found, paragraphs(found["summary"], *sections, merge))


def _row(row: dict[str, Any]) -> str:
    cost = f" (${row['cost']:.2f})" if row.get("cost", 0) >= 0.005 else ""
    head = one_line(row.get("command") or row["title"])
    lines = [f"  {row['id']:<3} {head}{cost}", row["why"], f"Next: {row['next']}"]
    return "\n      ".join(filter(None, lines))
