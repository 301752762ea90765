"""List the uncommitted files, each with the agents that changed it."""

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, report, table


@command(argument("--by", "NAME", help="only the files that this agent changed"))
def changes(arguments: Arguments) -> None:
    found = [it for it in ask("changes.list") if arguments.by in (None, *it["by"])]
    rows = []
    for it in found:
        names = [f"{who} (by a command)" if who in it["inferred"] else who for who in it["by"]]
        names += [f"maybe {who}" for who in it["maybe"]]
        rows.append([it["status"], it["path"], ", ".join(names)])
    report(arguments, found, table(rows) or "No uncommitted changes.")
