"""Write in Team chat, or read it."""

import time

from sweepspace_tui.cli.frame import Arguments, Parser, project, report, subcommands, table
from sweepspace_tui.client.hosts import ask


def configure(parser: Parser) -> None:
    add = subcommands(parser)
    sending = add("send", send)
    sending.add_argument("text", metavar="TEXT")
    sending.add_argument("--to", metavar="NAME", default="", help="one agent, such as claude-2")
    add("log", log).add_argument("--limit", metavar="N", type=int, default=200)


def send(arguments: Arguments) -> None:
    """Write to every open agent, or to one."""
    readers = ask(project(), "team.send", text=arguments.text, to=arguments.to)
    text = f"Sent to {', '.join(readers)}." if readers else "Posted, but no agent is open."
    report(arguments, {"to": readers}, text)


def log(arguments: Arguments) -> None:
    """Print the latest messages, oldest first."""
    messages = ask(project(), "team.log", limit=arguments.limit)
    rows = (
        (
            time.strftime("%b %d %H:%M", time.localtime(message["at"])),
            f"{message['from']} > {message['to'] or 'everyone'}",
            message["text"],
        )
        for message in messages
    )
    report(arguments, messages, table(rows))
