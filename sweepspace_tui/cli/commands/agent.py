"""Install, start and restart agents."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from sweepspace_tui.cli.frame import (
    Arguments,
    Parser,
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

if TYPE_CHECKING:
    from sweepspace_tui.agents.definition import Agent
    from sweepspace_tui.agents.setup import AgentSetup


_NAME = argument("name", "NAME", help="as `sweepspace agent list` shows it")


@command()
def list_(arguments: Arguments) -> None:
    """List the agents that Sweepspace knows."""
    import asyncio

    setup = _setup()
    rows = [
        {"name": each.name, "title": each.agent.title, "installed": each.installed}
        for each in asyncio.run(setup.listed())
    ]
    for problem in asyncio.run(setup.catalog()).problems.values():
        warn(str(problem))
    lines = [(row["name"], row["title"], "installed" if row["installed"] else "") for row in rows]
    report(arguments, rows, table(lines))


def _own_arguments(parser: Parser) -> None:
    # With "*", Python before 3.12.7 takes none of them if an option follows NAME.
    parser.add_argument(
        "own", metavar="-- ARGS", nargs="+", help="for the agent itself"
    ).required = False


@command(
    argument("name", "NAME", help="as `agent list` shows it, or several with commas, or @PRESET"),
    argument("--name", "N", dest="called", default="", help="its name in panes, chat and commands"),
    argument("--prompt", "TEXT", default="", help="sent once it is ready"),
    one_of(
        argument("--branch", "TITLE", help="give it a worktree, on a new branch named after TITLE"),
        argument("--on", "BRANCH", help="give it a worktree on a branch that exists"),
    ),
    argument("--save-as", "PRESET", help="remember all this under that name"),
    flag("--focus", "give it the keyboard"),
    _own_arguments,
)
def start(arguments: Arguments) -> None:
    """Start an agent in a new pane, and print the pane's id. Several get a branch each."""
    name, is_preset = arguments.name.removeprefix("@"), arguments.name.startswith("@")
    given = ("called", "prompt", "branch", "on", "save_as", "focus")
    started = ask(
        "agent.start",
        name="" if is_preset else name,
        preset=name if is_preset else None,
        arguments=arguments.own,
        **{option: getattr(arguments, option) for option in given},
    )
    report(arguments, started, started if isinstance(started, str) else "\n".join(started))


@command(argument("--delete", "PRESET", help="forget this one"))
def presets(arguments: Arguments) -> None:
    """List the presets that `agent start @PRESET` takes."""
    found = ask("agent.presets", delete=arguments.delete)
    rows = [(it["preset"], ",".join(it["agents"]), it["prompt"][:60]) for it in found]
    report(arguments, found, table(rows))


@command(_NAME, flag("--update", "install our copy again"))
def install(arguments: Arguments) -> None:
    """Install an agent into the app folder."""

    async def change(setup: "AgentSetup", name: str, agent: "Agent") -> str:
        if arguments.update or not await setup.find(agent):
            await setup.install(agent, update=arguments.update)
        return f"{agent.title} is installed: {(await setup.command(name, agent))[-1]}"

    _change(arguments, change)


@command(_NAME)
def connect(arguments: Arguments) -> None:
    """Add Sweepspace's entry to the config of an agent that needs one for the map."""

    async def change(setup: "AgentSetup", name: str, agent: "Agent") -> str:
        files = _entry_files(agent)
        await setup.connect(name, agent)
        return f"Sweepspace's entry is in {files}."

    _change(arguments, change)


@command(_NAME)
def disconnect(arguments: Arguments) -> None:
    """Take that entry out again."""

    async def change(setup: "AgentSetup", name: str, agent: "Agent") -> str:
        files = _entry_files(agent)
        await setup.disconnect(agent)
        return f"Nothing of Sweepspace's is in {files}."

    _change(arguments, change)


@command(argument("id", "ID", help="its name, or its pane's id"))
def restart(arguments: Arguments) -> None:
    """Run a pane's agent again, in the same conversation, with fresh tools."""
    report(arguments, ask("agent.restart", pane_id=arguments.id))


def _entry_files(agent: "Agent") -> str:
    from sweepspace_tui.agents.entries import files

    if not agent.entries:
        raise UserError(f"{agent.title} needs no entry: it is given the tools at each start.")
    return " and ".join(map(str, files(agent)))


def _setup() -> "AgentSetup":
    from sweepspace_tui.agents.setup import AgentSetup
    from sweepspace_tui.core.events import Events, Progress
    from sweepspace_tui.installs import Installs

    def tell(progress: Progress) -> None:
        if not progress.done and not progress.finished:
            warn(f"{progress.label}…")

    events = Events()
    events.subscribe(Progress, tell)
    return AgentSetup(Installs(events))


def _change(
    arguments: Arguments, change: Callable[["AgentSetup", str, "Agent"], Awaitable[str]]
) -> None:
    import asyncio

    async def run() -> tuple[str, str]:
        setup = _setup()
        name, agent = (await setup.catalog()).get(arguments.name)
        return name, await change(setup, name, agent)

    name, text = asyncio.run(run())
    report(arguments, {"name": name, "detail": text}, text)
