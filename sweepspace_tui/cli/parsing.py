"""Reads a command line with `argparse`, and answers `--help` and the shell's Tab."""

import argparse
import os

from sweepspace_tui import __version__
from sweepspace_tui.cli import frame
from sweepspace_tui.cli.commands import about, command_names, load
from sweepspace_tui.core.quick import TYPE_CHECKING
from sweepspace_tui.core.text import visible

if TYPE_CHECKING:
    from sweepspace_tui.cli.frame import Run


def complete() -> None:
    """Answers the shell's Tab, and exits."""
    import argcomplete

    parser = argparse.ArgumentParser(prog="sweepspace")
    parser.add_argument("--version", action="store_true")
    commands = parser.add_subparsers()
    typed = os.environ.get("COMP_LINE", "").split()
    for name in command_names():
        command = commands.add_parser(name, help=about(name))
        if name in typed:
            frame.configure(command, load(name))
    argcomplete.autocomplete(parser, always_complete_options=False)


def parser_of(run: "Run", names: list[str]) -> argparse.ArgumentParser:
    """The parser of what follows `names`, such as `task add`."""
    description = run.__doc__ if names[1:] else load(names[0]).__doc__
    parser = argparse.ArgumentParser(prog=" ".join(["sweepspace", *names]), description=description)
    frame.add_options(parser, run)
    return parser


def parse_group(name: str, words: list[str]) -> frame.Arguments:
    """For a command whose subcommand is missing or misspelt."""
    module = load(name)
    parser = argparse.ArgumentParser(prog=f"sweepspace {name}", description=module.__doc__)
    frame.configure(parser, module)
    if not words:
        parser.exit(2, parser.format_help())
    return parser.parse_args(words, frame.Arguments())


def parse_folder(words: list[str]) -> frame.Arguments:
    """For a line that names no command."""
    names = command_names()
    parser = argparse.ArgumentParser(
        prog="sweepspace",
        usage="sweepspace [DIR]\n       sweepspace COMMAND [--help] ...",
        description="A terminal workspace for people who work with coding agents.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", metavar="DIR", nargs="?", default=".", help="open, or reattach")
    parser.add_argument("--version", action="version", version=f"sweepspace {__version__}")
    if {"-h", "--help"} & set(words):
        lines = (f"  {name:<12}{about(name)}" for name in names)
        parser.epilog = "\n".join(["commands:", *lines])
    arguments, extra = parser.parse_known_args(words, frame.Arguments())
    if not os.path.isdir(arguments.folder):
        parser.error(visible(_why_not_a_folder(arguments.folder, names)))
    if extra:
        parser.error(f"unrecognized arguments: {visible(' '.join(extra))}")
    return arguments


def _why_not_a_folder(word: str, names: list[str]) -> str:
    import difflib

    if word in names:
        return f"options go after the command, as in `sweepspace {word} --help`."
    if os.path.isfile(word):
        return f"{word} is a file. Give the folder of its project."
    close = difflib.get_close_matches(word, names, 1)
    hint = f"Did you mean `{close[0]}`?" if close else "`sweepspace --help` lists the commands."
    return f"{word} is neither a folder nor a command. {hint}"
