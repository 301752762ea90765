"""Open, read and type into panes."""

import argparse
import os
import re

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, flag, one_of, report, table

STATES = ("working", "waiting", "idle", "exited")
_ID = argument("id", "ID", help="a pane's id or name")


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9][0-9]{0,8})[xX]([1-9][0-9]{0,8})", text)):
        raise argparse.ArgumentTypeError("write columns and rows, such as 80x24")
    return int(found[1]), int(found[2])


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", text):
        raise argparse.ArgumentTypeError("write a number of seconds, such as 30")
    return float(text)


@command(
    argument("--agent", "NAME", help="start this agent, such as opencode"),
    flag("--focus", "give it the keyboard"),
    argument("--size", "80x24", type=_size, help="its size while no window is attached"),
    argument("command", "-- COMMAND", nargs="*", help="by default your shell"),
)
def new(arguments: Arguments) -> None:
    """Open a pane and print its id."""
    if arguments.agent and arguments.command:
        arguments.wrong_usage("give either --agent or a command")
    pane_id = ask(
        "pane.new",
        agent=arguments.agent,
        command=arguments.command,
        folder=os.getcwd(),
        focus=arguments.focus,
        size=arguments.size,
    )
    report(arguments, pane_id, pane_id)


@command()
def list_(arguments: Arguments) -> None:
    """List the panes and what they are doing."""
    panes = ask("pane.list")
    fields = ("id", "state", "pid", "agent", "title")
    rows = [[pane[field] for field in fields] for pane in panes]
    report(arguments, panes, table([list(map(str.upper, fields)), *rows]) if rows else "")


@command(
    _ID,
    argument("text", "TEXT"),
    flag("--enter", "press Enter after it"),
    flag("--answer", "type it into the question that an agent shows"),
)
def send(arguments: Arguments) -> None:
    """Type text into a pane."""
    how = {"enter": arguments.enter, "answer": arguments.answer}
    ask("pane.send", pane_id=arguments.id, text=arguments.text, **how)
    report(arguments, {"id": arguments.id})


@command(_ID)
def close(arguments: Arguments) -> None:
    """Close a pane, and end what runs in it."""
    ask("pane.close", pane_id=arguments.id)
    report(arguments, {"id": arguments.id})


@command(_ID, argument("name", "NAME", help="empty for its own name"))
def rename(arguments: Arguments) -> None:
    """Rename a pane, and the agent in it."""
    pane = ask("pane.rename", pane_id=arguments.id, name=arguments.name)
    report(arguments, pane, pane["title"])


@command(_ID, flag("--scrollback", "with what has scrolled off"))
def read(arguments: Arguments) -> None:
    """Print a pane's text, one line a row."""
    text = ask("pane.read", pane_id=arguments.id, scrollback=arguments.scrollback)
    report(arguments, text, text)


@command(
    _ID,
    one_of(
        argument("--text", help="on the screen or in the scrollback"),
        argument("--state", choices=STATES),
        required=True,
    ),
    argument("--timeout", "S", type=_seconds, help="fail after S seconds"),
)
def wait(arguments: Arguments) -> None:
    """Wait until a pane shows some text, or is in a state."""
    state = ask(
        "pane.wait",
        pane_id=arguments.id,
        text=arguments.text,
        state=arguments.state,
        timeout=arguments.timeout,
    )
    report(arguments, {"id": arguments.id, "state": state})
