"""Hire bots, give them jobs, and see what they did."""

import sys
from typing import Any

from sweepspace_tui.cli.frame import Arguments, Parser, Run, project, report, subcommands, table
from sweepspace_tui.client.hosts import ask
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible

Json = dict[str, Any]


def configure(parser: Parser) -> None:
    add_command = subcommands(parser)

    def on_bot(name: str, run: Run) -> Parser:
        sub = add_command(name, run)
        sub.add_argument("name", metavar="NAME", help="such as ci-doctor")
        return sub

    add_command("list", list_)
    add_command("catalog", catalog)
    on_bot("hire", hire).add_argument(
        "--personal", action="store_true", help="for all your projects, not in this one's files"
    )
    running = on_bot("run", run)
    running.add_argument("text", metavar="TEXT")
    for sub in (running, on_bot("continue", continue_)):
        sub.add_argument(
            "--wait", action="store_true", help="print its answer; exit 1 if it does not finish"
        )
    on_bot("stop", stop)
    on_bot("log", log)
    on_bot("reset", reset)


def list_(arguments: Arguments) -> None:
    """List the bots. A broken file's line and cause go to stderr."""
    bots = ask(project(), "bot.list")
    rows = [
        (
            bot["name"],
            bot["state"],
            bot["scope"],
            bot["path"],
            "" if bot["trusted"] else "untrusted",
        )
        for bot in bots
    ]
    report(arguments, bots, table(rows) or "No bots. `sweepspace bot catalog` shows who to hire.")
    _warn(*(bot["problem"] for bot in bots if bot["state"] == "broken"))


def catalog(arguments: Arguments) -> None:
    """List the bots that can be hired."""
    bots = ask(project(), "bot.catalog")
    report(arguments, bots, table((bot["name"], bot["description"]) for bot in bots))


def hire(arguments: Arguments) -> None:
    """Hire a bot from the catalog."""
    bot = ask(project(), "bot.hire", name=arguments.name, personal=arguments.personal)
    report(arguments, bot, f"Hired {bot['title']}. Its file is {bot['path']}.")


def run(arguments: Arguments) -> None:
    """Send a bot a message. If it is at work, the message steers it."""
    _started(arguments, ask(project(), "bot.run", name=arguments.name, text=arguments.text))


def continue_(arguments: Arguments) -> None:
    """Pick up a bot's work after a stop, a failure or a crash."""
    _started(arguments, ask(project(), "bot.continue", name=arguments.name))


def stop(arguments: Arguments) -> None:
    """Stop a bot. A CEO stops with its team."""
    bot = ask(project(), "bot.stop", name=arguments.name)
    report(arguments, bot, f"{bot['title']} is {bot['state']}.")


def log(arguments: Arguments) -> None:
    """Show what a bot did, and the rule that decided each action."""
    entries = ask(project(), "bot.log", name=arguments.name)
    rows = [(it["outcome"], it["rule"], it["intent"], it["text"]) for it in entries]
    report(arguments, entries, table(rows) or "It has done nothing yet.")


def reset(arguments: Arguments) -> None:
    """Reset a bot's own computer. This deletes the files and sign-ins on it."""
    bot = ask(project(), "bot.reset", name=arguments.name)
    report(arguments, bot, f"{bot['title']} gets a new computer at its next turn.")


def _started(arguments: Arguments, bot: Json) -> None:
    _warn(*(f"{bot['title']}: {caution}" for caution in bot["cautions"]))
    if not arguments.wait:
        heard = ", and hears this after its next tool call" if bot.get("steered") else ""
        report(arguments, bot, f"{bot['title']} is at work{heard}.")
        return
    if sys.stderr.isatty():
        _warn(f"Waiting for {bot['title']}. If it asks for something, see `sweepspace asks list`.")
    bot = ask(project(), "bot.wait", name=bot["name"])
    report(arguments, bot, bot["reply"])
    if bot["problem"]:
        raise UserError(f"{bot['problem']} (`sweepspace bot continue {bot['name']}`)")


def _warn(*lines: str) -> None:
    for line in lines:
        print(visible(line), file=sys.stderr)
