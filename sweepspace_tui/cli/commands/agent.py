"""Install, start and restart agents."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, flag, report, table, warn
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Progress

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


@command(
    _NAME,
    argument("--name", "N", dest="called", default="", help="its name in panes, chat and commands"),
    argument("--branch", "TITLE", help="give it a worktree, on a new branch named after TITLE"),
    flag("--focus", "give it the keyboard"),
)
def start(arguments: Arguments) -> None:
    """Start an agent in a new pane, and print the pane's id."""
    options = {"name": arguments.name, "branch": arguments.branch, "focus": arguments.focus}
    pane_id = ask("agent.start", called=arguments.called, **options)
    report(arguments, pane_id, pane_id)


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
