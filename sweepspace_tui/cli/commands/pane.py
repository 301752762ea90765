"""Open, read and type into panes."""

import argparse
import os
import re

from sweepspace_tui.cli.frame import Arguments, Parser, project, report, subcommands, table
from sweepspace_tui.client.hosts import ask

STATES = ("working", "waiting", "idle", "exited")


def configure(parser: Parser) -> None:
    add = subcommands(parser)
    opening = add("new", new)
    opening.add_argument("--agent", metavar="NAME", help="start this agent, such as opencode")
    opening.add_argument("--focus", action="store_true", help="give it the keyboard")
    opening.add_argument(
        "--size", type=_size, metavar="80x24", help="its size while no window is attached"
    )
    opening.add_argument("command", nargs="*", metavar="-- COMMAND", help="by default your shell")
    opening.set_defaults(refuse=opening.error)
    add("list", list_)
    sending, closing, reading, waiting = (
        add(run.__name__, run) for run in (send, close, read, wait)
    )
    for one in (sending, closing, reading, waiting):
        one.add_argument("id", metavar="ID")
    sending.add_argument("text", metavar="TEXT")
    sending.add_argument("--enter", action="store_true", help="press Enter after it")
    reading.add_argument("--scrollback", action="store_true", help="with what has scrolled off")
    wanted = waiting.add_mutually_exclusive_group(required=True)
    wanted.add_argument("--text", help="on the screen or in the scrollback")
    wanted.add_argument("--state", choices=STATES)
    waiting.add_argument("--timeout", type=_seconds, metavar="S", help="fail after S seconds")


def new(arguments: Arguments) -> None:
    """Open a pane and print its id."""
    if arguments.agent and arguments.command:
        arguments.refuse("give either --agent or a command")
    pane_id = ask(
        project(),
        "pane.new",
        agent=arguments.agent,
        command=arguments.command,
        folder=os.getcwd(),
        focus=arguments.focus,
        size=arguments.size,
    )
    report(arguments, pane_id, pane_id)


def list_(arguments: Arguments) -> None:
    """List the panes and what they are doing."""
    panes = ask(project(), "pane.list")
    fields = ("id", "state", "pid", "agent", "title")
    rows = [[pane[field] for field in fields] for pane in panes]
    report(arguments, panes, table([list(map(str.upper, fields)), *rows]) if rows else "")


def send(arguments: Arguments) -> None:
    """Type text into a pane."""
    ask(project(), "pane.send", pane_id=arguments.id, text=arguments.text, enter=arguments.enter)
    report(arguments, {"id": arguments.id})


def close(arguments: Arguments) -> None:
    """Close a pane, and end all that it started."""
    ask(project(), "pane.close", pane_id=arguments.id)
    report(arguments, {"id": arguments.id})


def read(arguments: Arguments) -> None:
    """Print a pane's text, one line a row."""
    text = ask(project(), "pane.read", pane_id=arguments.id, scrollback=arguments.scrollback)
    report(arguments, text, text)


def wait(arguments: Arguments) -> None:
    """Wait until a pane shows some text, or is in a state."""
    state = ask(
        project(),
        "pane.wait",
        pane_id=arguments.id,
        text=arguments.text,
        state=arguments.state,
        timeout=arguments.timeout,
    )
    report(arguments, {"id": arguments.id, "state": state})


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9][0-9]{0,8})[xX]([1-9][0-9]{0,8})", text)):
        raise argparse.ArgumentTypeError("write columns and rows, such as 80x24")
    return int(found[1]), int(found[2])


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", text):
        raise argparse.ArgumentTypeError("write a number of seconds, such as 30")
    return float(text)
