"""Hire bots, give them jobs, and see what they did."""

from typing import Any

from sweepspace_tui.cli.frame import (
    Arguments,
    argument,
    ask,
    command,
    flag,
    one_of,
    report,
    table,
    warn,
)
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import local_minute, one_line

Json = dict[str, Any]

GROUPS = {
    "routine": "Jobs that a bot does by itself, on a schedule or when the project changes.",
    "memory": "The notes that a bot, or the crew, keeps for this project.",
}

_ID = argument("id", "ID", type=int, help="as in `bot routine list`")
_OWNER = argument("name", "NAME", help="a bot, or crew")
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


@command(
    _NAME,
    argument("job", "JOB", help="what to do each time"),
    one_of(
        argument("--cron", "EXPR", help="five fields, in local time, such as '0 9 * * mon-fri'"),
        argument("--when", choices=["base-moves", "task-merges"], help="on an event"),
        required=True,
    ),
)
def routine__add(arguments: Arguments) -> None:
    """Give a bot a job that it does by itself, in this project."""
    from sweepspace_tui.system import autostart

    trigger = {"cron": arguments.cron, "when": arguments.when}
    it = ask("routine.add", name=arguments.name, job=arguments.job, **trigger)
    lines = [f"Added routine {it['id']}. {it['trigger']}.{_next(it, ' Next: {}.')}"]
    if not autostart.entry():
        lines.append("To have routines go on after a restart, run `sweepspace autostart on`.")
    report(arguments, it, "\n".join(lines))
    if it["problem"]:
        warn(f"It cannot run yet. {it['problem']}")


@command()
def routine__list(arguments: Arguments) -> None:
    """List the routines, with their next times and last results."""
    found = ask("routine.list")
    rows = [
        (
            it["id"],
            it["bot"],
            it["state"],
            it["cron"] or it["when"],
            _next(it, "next {}"),
            f"last {it['last']['state']}" if it["last"] else "",
            one_line(it["job"])[:60],
        )
        for it in found["routines"]
    ]
    report(arguments, found["routines"], table(rows) or "No routines.")
    held = [f"Routine {it['id']}: {it['problem']}" for it in found["routines"] if it["problem"]]
    for problem in found["problems"] + held:
        warn(problem)


@command(_ID)
def routine__remove(arguments: Arguments) -> None:
    """Remove a routine from its file."""
    report(arguments, ask("routine.remove", id=arguments.id), f"Removed routine {arguments.id}.")


@command(_ID)
def routine__pause(arguments: Arguments) -> None:
    """Keep a routine from starting."""
    report(arguments, ask("routine.pause", id=arguments.id), f"Routine {arguments.id} is paused.")


@command(_ID)
def routine__resume(arguments: Arguments) -> None:
    """Switch a paused routine on again."""
    it = ask("routine.resume", id=arguments.id)
    report(arguments, it, it["problem"] or f"Routine {it['id']} is on.{_next(it, ' Next: {}.')}")


@command(_ID, _WAIT)
def routine__run(arguments: Arguments) -> None:
    """Run a routine now, unattended as always."""
    it = ask("routine.run", id=arguments.id)
    if not arguments.wait:
        report(arguments, it, f"Routine {it['id']} is at work.")
        return
    it = ask("routine.wait", id=arguments.id)
    done = it["last"]["state"] == "done"
    report(arguments, it, _result(it["last"]) if done else "")
    if not done:
        raise UserError(it["last"]["text"])


@command(_ID)
def routine__log(arguments: Arguments) -> None:
    """Show a routine's past results, the latest first, and mark them as read."""
    results = ask("routine.log", id=arguments.id)
    texts = [f"{local_minute(it['started_at'])}  {it['state']}\n{_result(it)}" for it in results]
    report(arguments, results, "\n\n".join(texts) or "It has not run yet.")


@command(_OWNER)
def memory__show(arguments: Arguments) -> None:
    """Show the notes, their size and their file."""
    _notes(arguments, ask("memory.show", name=arguments.name))


@command(_OWNER, argument("text", "TEXT"))
def memory__add(arguments: Arguments) -> None:
    """Add a note."""
    _notes(arguments, ask("memory.add", name=arguments.name, text=arguments.text))


@command(
    _OWNER,
    one_of(
        argument("number", "NUMBER", type=int, nargs="?", help="as in `bot memory show`"),
        flag("--all", "delete the whole file"),
        required=True,
    ),
)
def memory__forget(arguments: Arguments) -> None:
    """Delete one note, or all."""
    _notes(arguments, ask("memory.forget", name=arguments.name, number=arguments.number))


def _next(routine: Json, form: str) -> str:
    return form.format(local_minute(routine["next"])) if routine["next"] else ""


def _result(result: Json) -> str:
    refused = (f"Refused: {one_line(it['what'])}" for it in result["refused"])
    return "\n".join([result["text"], *refused])


def _notes(arguments: Arguments, memory: Json) -> None:
    size = f"{memory['size']:,} of {memory['limit']:,} characters, in {memory['path']}"
    report(arguments, memory, f"{table(enumerate(memory['notes'], 1)) or 'No notes.'}\n{size}")


def _started(arguments: Arguments, bot: Json) -> None:
    for caution in bot["cautions"]:
        warn(f"{bot['title']}: {caution}")
    if not arguments.wait:
        heard = ", and hears this after its next tool call" if bot.get("steered") else ""
        report(arguments, bot, f"{bot['title']} is at work{heard}.")
        return
    warn(f"Waiting for {bot['title']}. If it asks for something, see `sweepspace asks list`.")
    bot = ask("bot.wait", name=bot["name"])
    report(arguments, bot, bot["reply"])
    if bot["problem"]:
        raise UserError(f"{bot['problem']} (`sweepspace bot continue {bot['name']}`)")
