"""Print what the project's own files would run, and trust that content."""

from sweepspace_tui.cli.frame import Arguments, ask, command, report
from sweepspace_tui.core.text import count, one_line, visible

_NOTHING = "Nothing to trust: this project has no bots, routines, .mcp.json or sweep.yaml."


@command()
def trust(arguments: Arguments) -> None:
    files = ask("trust.all")
    lines = []
    for file in files:
        content = visible(file["text"]).rstrip("\n").split("\n")
        lines += [one_line(file["path"]), *(f"  | {line}" for line in content), ""]
    lines.append(f"Trusted {count(len(files), 'file')}. A file that changes is asked about again.")
    report(arguments, files, "\n".join(lines) if files else _NOTHING)
