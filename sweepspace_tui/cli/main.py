"""The `sweepspace` command. It loads only the module of the command that was typed."""

import argparse
import atexit
import gc
import importlib
import os
import sys
from types import ModuleType

from sweepspace_tui import __version__
from sweepspace_tui.cli import frame
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.text import visible


def main() -> int:
    # The collections at exit would take a tenth of a short command's time.
    atexit.register(gc.freeze)
    frame.write_utf8()
    if sys.platform == "win32" and sys.version_info < (3, 13):
        frame.warn("sweepspace: On Windows, Sweepspace needs Python 3.13 or later.")
        return 1
    if "_ARGCOMPLETE" in os.environ:
        _complete()
    arguments = _parse(sys.argv[1:])
    try:
        status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        frame.warn(f"sweepspace: {in_words(error)}")
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0


def command_names() -> list[str]:
    files = os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
    return sorted(file.removesuffix(".py") for file in files if file[0].isalpha())


def load(name: str) -> ModuleType:
    return importlib.import_module(f"sweepspace_tui.cli.commands.{name}")


def _complete() -> None:
    """Answers the shell's Tab, and exits."""
    import argcomplete

    parser = frame.Parser(prog="sweepspace")
    parser.add_argument("--version", action="store_true")
    commands = parser.add_subparsers()
    before_cursor = os.environ.get("COMP_LINE", "")[: int(os.environ.get("COMP_POINT", 0))]
    finished = f"{before_cursor}_".split()[1:-1]
    if finished and finished[0] in command_names():
        frame.configure(commands.add_parser(finished[0]), load(finished[0]))
    else:
        for name in command_names():
            commands.add_parser(name, help=frame.summary(load(name)))
    argcomplete.autocomplete(parser, always_complete_options=False)


def _parse(words: list[str]) -> frame.Arguments:
    names = command_names()
    if words[:1] == ["help"] and not os.path.isdir("help"):
        words = [*words[1:], "--help"]
    if words and words[0] in names:
        module = load(words[0])
        parser = frame.Parser(prog=f"sweepspace {words[0]}", description=module.__doc__)
        frame.configure(parser, module)
        if len(words) == 1 and not parser.get_default("run"):
            parser.exit(2, parser.format_help())
        return parser.parse_args(words[1:])

    from sweepspace_tui.cli.open import open_workspace

    parser = frame.Parser(
        prog="sweepspace",
        usage="sweepspace [DIR]\n       sweepspace COMMAND [--help] ...",
        description="A terminal workspace for people who work with coding agents.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", metavar="DIR", nargs="?", default=".", help="open, or reattach")
    parser.add_argument("--version", action="version", version=f"sweepspace {__version__}")
    parser.set_defaults(run=open_workspace)
    if {"-h", "--help"} & set(words):
        lines = (f"  {name:<12}{frame.summary(load(name))}" for name in names)
        parser.epilog = "\n".join(["commands:", *lines])
    arguments, extra = parser.parse_known_args(words)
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
