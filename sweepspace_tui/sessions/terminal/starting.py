"""What the Start dialog and `agent start` ask for, and the presets that remember it."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.limits import MAX_NAME, check_length
from sweepspace_tui.core.text import one_line
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.terminal.tabs import Where

if TYPE_CHECKING:
    from sweepspace_tui.sessions.terminal.agents import Agents

MOST_AT_ONCE = 8
MAX_PROMPT = 50_000
_PRESETS = "agents.presets"
_TITLE_CHARACTERS = 72


@dataclass(frozen=True)
class StartRequest:
    agents: list[str]
    """Their kinds, such as `claude`. Several get a branch each."""
    name: str = ""
    prompt: str = ""
    branch: str | None = None
    """The title of a new branch."""
    on: str | None = None
    """An existing branch."""
    arguments: list[str] = field(default_factory=list)

    def check(self) -> None:
        check_length("A first prompt", self.prompt, MAX_PROMPT)
        check_length("A branch's title", self.branch or "", MAX_NAME)
        if not 0 < len(self.agents) <= MOST_AT_ONCE:
            raise UserError(f"Name 1 to {MOST_AT_ONCE} agents.")
        if self.on is not None and self.branch is not None:
            raise UserError("Give either a new branch or an existing one.")
        if self.agents[1:] and self.on is not None:
            raise UserError("Several agents cannot share one branch. Each gets a new one.")
        if self.agents[1:] and not self.prompt.strip():
            raise UserError("Several agents need a prompt, so that their results compare.")
        if len(set(self.agents)) > 1 and self.arguments:
            raise UserError("Arguments are one agent's own. Put them in each agent's file.")


async def checked_names(agents: "Agents", request: StartRequest) -> list[tuple[str, str]]:
    """Returns each agent's kind and name. Raises `UserError` if one could not start so."""
    request.check()
    catalog, numbered = await agents.setup.catalog(), request.name and request.agents[1:]
    return [
        (
            catalog.get(kind)[0],
            agents.panes.agent_name(f"{request.name}-{number}" if numbered else request.name),
        )
        for number, kind in enumerate(request.agents, 1)
    ]


async def start_all(
    agents: "Agents", request: StartRequest, *, focus: bool = True, split: Where | None = None
) -> list[Pane]:
    wanted, branch = await checked_names(agents, request), request.branch
    if wanted[1:] or branch is not None:
        branch = branch or one_line(request.prompt.strip().partition("\n")[0])[:_TITLE_CHARACTERS]
    return [
        await agents.start(
            kind,
            called=name,
            branch=branch,
            on=request.on,
            prompt=request.prompt.strip(),
            arguments=request.arguments,
            focus=focus,
            split=split,
        )
        for kind, name in wanted
    ]


class Presets:
    """Named start requests. All projects share them."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences

    async def all(self) -> dict[str, StartRequest]:
        stored = await self._preferences.get(_PRESETS)
        found = stored if isinstance(stored, dict) else {}
        return {name: StartRequest(**fields) for name, fields in sorted(found.items())}

    async def get(self, name: str) -> StartRequest:
        if preset := (await self.all()).get(name):
            return preset
        raise UserError(f"There is no preset {one_line(name)}. See `sweepspace agent presets`.")

    async def save(self, name: str, request: StartRequest) -> None:
        check_length("A name", name, MAX_NAME)
        request.check()
        if not one_line(name):
            raise UserError("A preset needs a name.")
        await self._store(await self.all() | {one_line(name): request})

    async def delete(self, name: str) -> None:
        await self.get(name)
        await self._store({key: it for key, it in (await self.all()).items() if key != name})

    async def _store(self, presets: dict[str, StartRequest]) -> None:
        await self._preferences.set(_PRESETS, {name: asdict(it) for name, it in presets.items()})
