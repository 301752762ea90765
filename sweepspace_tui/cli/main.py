"""The `sweepspace` command. It loads only the module of the command that was typed."""

import atexit
import gc
import os
import sys

from sweepspace_tui.cli import frame
from sweepspace_tui.cli.commands import command_names, load
from sweepspace_tui.core.errors import UserError, in_words


def main() -> int:
    # The collections at exit would take a tenth of a short command's time.
    atexit.register(gc.freeze)
    frame.write_utf8()
    if sys.platform == "win32" and sys.version_info < (3, 13):
        frame.warn("sweepspace: On Windows, Sweepspace needs Python 3.13 or later.")
        return 1
    if "_ARGCOMPLETE" in os.environ:
        from sweepspace_tui.cli.parsing import complete

        complete()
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


def _parse(words: list[str]) -> frame.Arguments:
    if words[:1] == ["help"] and not os.path.isdir("help"):
        words = [*words[1:], "--help"]
    if not words or words[0] not in command_names():
        return _parse_folder(words)
    for names, run in frame.runs_of(load(words[0])).items():
        if tuple(words[1 : (end := 1 + len(names))]) == names:
            return _parse_command(run, words[:end], words[end:])
    from sweepspace_tui.cli.parsing import parse_group

    return parse_group(words[0], words[1:])


def _parse_command(run: "frame.Run", names: list[str], words: list[str]) -> frame.Arguments:
    def parse() -> frame.Arguments:
        from sweepspace_tui.cli.parsing import parser_of

        return parser_of(run, names).parse_args(words, frame.Arguments())

    if arguments := frame.without_parser(run, words):
        arguments.run, arguments.wrong_usage = run, lambda why: parse().wrong_usage(why)
    return arguments or parse()


def _parse_folder(words: list[str]) -> frame.Arguments:
    arguments = frame.Arguments(folder=".")
    if words:
        from sweepspace_tui.cli.parsing import parse_folder

        arguments = parse_folder(words)
    from sweepspace_tui.cli.open import open_workspace

    arguments.run = open_workspace
    return arguments
