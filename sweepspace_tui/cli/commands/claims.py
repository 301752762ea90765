"""List which agent is working on which files."""

from sweepspace_tui.cli.frame import Arguments, Parser, command, project, report, table
from sweepspace_tui.client.hosts import ask


def configure(parser: Parser) -> None:
    command(parser, claims)


def claims(arguments: Arguments) -> None:
    held = ask(project(), "team.claims")
    report(arguments, held, table((claim["agent"], claim["path"]) for claim in held))
