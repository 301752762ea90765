"""Which agents this machine has, installing more, and their config entries."""

import asyncio
import os
import sys
from dataclasses import dataclass

from sweepspace_tui.agents.catalog import Catalog, load_catalog
from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.agents.templates import expand_path
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.installs import Installs

OFFLINE_VARIABLE = "SWEEPSPACE_NO_FETCH"


@dataclass(frozen=True)
class ListedAgent:
    name: str
    agent: Agent
    installed: bool


class AgentSetup:
    """Finds, installs and connects agents. It needs no project and no host."""

    def __init__(self, installs: Installs) -> None:
        self.installs = installs

    async def catalog(self) -> Catalog:
        """Reads the agent files again, so that a change counts as soon as it is saved."""
        return await asyncio.to_thread(load_catalog)

    async def listed(self) -> list[ListedAgent]:
        """Lists the agents and whether each is installed, without running any."""
        return [
            ListedAgent(name, agent, bool(await self.find(agent, any_version=True)))
            for name, agent in (await self.catalog()).agents.items()
        ]

    async def find(self, agent: Agent, *, any_version: bool = False) -> list[str] | None:
        return await self.installs.find(
            str(expand_path(agent.command)),
            None if any_version else agent.at_least,
            [expand_path(folder) for folder in agent.folders],
        )

    async def command(self, name: str, agent: Agent) -> list[str]:
        """Returns the agent's command. An essential agent is installed first if it is missing."""
        if agent.essential and not await self.find(agent):
            await self.install(agent)
        if found := await self.find(agent):
            return found
        version = f" {agent.at_least} or later" if agent.at_least else ""
        how = f"Choose Add more agents, or run `sweepspace agent install {name}`."
        if not agent.install:
            how = f"Put `{agent.command}` on your PATH."
        raise UserError(f"{agent.title}{version} is not installed. {how}")

    async def install(self, agent: Agent, *, update: bool = False) -> None:
        if script := install_script(agent):
            raise UserError(
                f"{agent.title} has only an install script. Its official command is: {script}"
            )
        if not agent.install:
            raise UserError(f"The file of {agent.title} has no `install`. Install it yourself.")
        await self.installs.install(
            agent.title, agent.command, agent.install, at_least=agent.at_least, update=update
        )

    async def fetch_missing(self) -> None:
        """Installs what is essential and missing, without asking. For the first start."""
        if os.environ.get(OFFLINE_VARIABLE):
            return
        agents = (await self.catalog()).agents.items()
        work = [self.command(name, agent) for name, agent in agents if agent.essential]
        if self.installs.runtimes["git"].build:
            work.append(self.installs.runtime("git"))
        for outcome in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(outcome, UserError):
                raise UserError(f"{outcome} Settings › Getting ready lists what is missing.")
            if isinstance(outcome, BaseException):
                raise outcome

    async def is_connected(self, agent: Agent) -> bool:
        """Whether a launch reaches our tools: it needs no config entry, or has it."""
        from sweepspace_tui.agents import entries  # Slow to import, and listing does not need it.

        return not agent.entries or await asyncio.to_thread(entries.are_present, agent)

    async def connect(self, name: str, agent: Agent) -> None:
        from sweepspace_tui.agents import entries

        await asyncio.to_thread(entries.add, name, agent)

    async def disconnect(self, agent: Agent) -> None:
        from sweepspace_tui.agents import entries

        await asyncio.to_thread(entries.remove, agent)


def install_script(agent: Agent) -> str | None:
    if agent.install is None:
        return None
    return agent.install.windows_script if sys.platform == "win32" else agent.install.script
