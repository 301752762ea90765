"""List the servers that bots have started, read their output, and stop them."""

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, report, table
from sweepspace_tui.core.text import one_line, visible, without_escapes


@command()
def list_(arguments: Arguments) -> None:
    """Print each running server, with where you reach it."""
    servers = ask("server.list")
    rows = (
        (
            str(it["id"]),
            one_line(it["who"]),
            " ".join(it["addresses"]) or "no port",
            one_line(it["command"]),
        )
        for it in servers
    )
    report(arguments, servers, table(rows) or "No bot has a server running.")


@command(argument("id", "ID", type=int))
def output(arguments: Arguments) -> None:
    """Print the end of what a server has printed."""
    found = ask("server.output", id=arguments.id)
    report(arguments, found, visible(without_escapes(found["output"])).rstrip("\n"))


@command(argument("id", "ID", type=int))
def stop(arguments: Arguments) -> None:
    """End a server, and all that its command started."""
    ask("server.stop", id=arguments.id)
    report(arguments, {"id": arguments.id})
