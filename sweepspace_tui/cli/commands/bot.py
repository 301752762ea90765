"""Hire bots, give them jobs, and see what they did."""

import sys
from typing import Any

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, flag, report, table, warn
from sweepspace_tui.core.errors import UserError

Json = dict[str, Any]


_NAME = argument("name", "NAME", help="such as ci-doctor")
_WAIT = flag("--wait", "print its answer; exit 1 if it does not finish")


@command()
def list_(arguments: Arguments) -> None:
    """List the bots. A broken file's line and cause go to stderr."""
    bots = ask("bot.list")
    rows = [
        (it["name"], it["state"], it["scope"], it["path"], "" if it["trusted"] else "untrusted")
        for it in bots
    ]
    report(arguments, bots, table(rows) or "No bots. `sweepspace bot catalog` shows who to hire.")
    for bot in bots:
        if bot["state"] == "broken":
            warn(bot["problem"])


@command()
def catalog(arguments: Arguments) -> None:
    """List the bots that can be hired."""
    bots = ask("bot.catalog")
    report(arguments, bots, table((bot["name"], bot["description"]) for bot in bots))


@command(_NAME, flag("--personal", "for all your projects, not in this one's files"))
def hire(arguments: Arguments) -> None:
    """Hire a bot from the catalog."""
    bot = ask("bot.hire", name=arguments.name, personal=arguments.personal)
    report(arguments, bot, f"Hired {bot['title']}. Its file is {bot['path']}.")


@command(_NAME, argument("text", "TEXT"), _WAIT)
def run(arguments: Arguments) -> None:
    """Send a bot a message. If it is at work, the message steers it."""
    _started(arguments, ask("bot.run", name=arguments.name, text=arguments.text))


@command(_NAME, _WAIT)
def continue_(arguments: Arguments) -> None:
    """Pick up a bot's work after a stop, a failure or a crash."""
    _started(arguments, ask("bot.continue", name=arguments.name))


@command(_NAME)
def stop(arguments: Arguments) -> None:
    """Stop a bot. A CEO stops with its team."""
    bot = ask("bot.stop", name=arguments.name)
    report(arguments, bot, f"{bot['title']} is {bot['state']}.")


@command(_NAME)
def log(arguments: Arguments) -> None:
    """Show what a bot did, and the rule that decided each action."""
    entries = ask("bot.log", name=arguments.name)
    rows = [(it["outcome"], it["rule"], it["intent"], it["text"]) for it in entries]
    report(arguments, entries, table(rows) or "It has done nothing yet.")


@command(_NAME)
def reset(arguments: Arguments) -> None:
    """Reset a bot's own computer. This deletes the files and sign-ins on it."""
    bot = ask("bot.reset", name=arguments.name)
    report(arguments, bot, f"{bot['title']} gets a new computer at its next turn.")


def _started(arguments: Arguments, bot: Json) -> None:
    for caution in bot["cautions"]:
        warn(f"{bot['title']}: {caution}")
    if not arguments.wait:
        heard = ", and hears this after its next tool call" if bot.get("steered") else ""
        report(arguments, bot, f"{bot['title']} is at work{heard}.")
        return
    if sys.stderr.isatty():
        warn(f"Waiting for {bot['title']}. If it asks for something, see `sweepspace asks list`.")
    bot = ask("bot.wait", name=bot["name"])
    report(arguments, bot, bot["reply"])
    if bot["problem"]:
        raise UserError(f"{bot['problem']} (`sweepspace bot continue {bot['name']}`)")
