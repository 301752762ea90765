"""List which agent is working on which files."""

from sweepspace_tui.cli.frame import Arguments, ask, command, report, table


@command()
def claims(arguments: Arguments) -> None:
    held = ask("team.claims")
    report(arguments, held, table((claim["agent"], claim["path"]) for claim in held))
