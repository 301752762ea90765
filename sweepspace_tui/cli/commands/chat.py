"""Write in Team chat, or read it."""

import time

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, report, table


@command(
    argument("text", "TEXT"),
    argument("--to", "NAME", default="", help="one agent, such as claude-2"),
)
def send(arguments: Arguments) -> None:
    """Write to every open agent, or to one."""
    readers = ask("team.send", text=arguments.text, to=arguments.to)
    text = f"Sent to {', '.join(readers)}." if readers else "Posted, but no agent is open."
    report(arguments, {"to": readers}, text)


@command(argument("--limit", "N", type=int, default=200))
def log(arguments: Arguments) -> None:
    """Print the latest messages, oldest first."""
    messages = ask("team.log", limit=arguments.limit)
    rows = (
        (
            time.strftime("%b %d %H:%M", time.localtime(message["at"])),
            f"{message['from']} > {message['to'] or 'everyone'}",
            message["text"],
        )
        for message in messages
    )
    report(arguments, messages, table(rows))
