"""The action that a tool call stands for, and the rules' decision on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Protocol

Shell = Literal["bash", "powershell"]


class Intent(StrEnum):
    READ = "read"
    ACTIVATE = "activate"
    TYPE = "type"
    SUBMIT = "submit"
    FILE = "file"
    SHELL = "shell"
    MCP = "mcp"
    """A tool of the user's own servers, as `server/tool`. `write` unless it is a lookup."""
    CONNECT = "connect"
    """A confined command's connection, as `host:port`. The command is its `detail`."""


class Do(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    BLOCK = "block"


@dataclass(frozen=True)
class Action:
    intent: Intent
    text: str
    """The whole command, the path or the address."""
    write: bool = False
    host: str | None = None
    shell: Shell = "bash"
    cwd: str | None = None
    """Where a command starts, if not in the run's own folder."""
    tool: str = ""
    """The brain's own name for the tool."""
    detail: str = ""
    """The rest of the request, for the card: a diff, a file's content, a pattern."""
    on_own_computer: bool = False
    """A tool of the bot's own computer asks, so no command or path is of this PC."""
    to: str = ""
    """On a page: the host that a request goes to, or that a control's form will be sent to."""
    sites: tuple[str, ...] = ()
    """On a page: its host and port, then those that a request goes to."""
    deletes: bool = False
    """A page's request deletes something."""
    own_site: bool = False
    """Set by the gate if the run serves all of `sites` itself."""


@dataclass(frozen=True)
class Allowance:
    """A kind of action that Always allow remembers. Never the literal text."""

    key: str
    label: str
    """Completes "Always allow Forge to ...", such as "read files in /srv/notes"."""


@dataclass(frozen=True)
class Needs:
    """What confinement must open for one command, once that command may run."""

    reads: tuple[str, ...] = ()
    """Real, absolute paths of files or folders that are secret or outside the run's folder."""
    writes: tuple[str, ...] = ()
    """The same, and settings files, to change. They may not exist yet."""
    variables: tuple[str, ...] = ()
    """Keys in the environment that the command names."""
    credentials: bool = False
    """The user's sign-ins, for a push or an upload."""
    git_settings: bool = False
    """The repository's config and hooks, to change."""
    machine: bool = False
    """It acts on the machine itself (sudo, a global install), which no confined command can."""
    loopback: bool = False
    """On Windows: every loopback service, since only so can a command be a server there."""
    folders: tuple[str, ...] = ()
    """Real paths that a rule or Always allow lets this bot read, though the command names none."""


@dataclass(frozen=True)
class AskSummary:
    """An ask in plain words."""

    wish: str
    """Completes "Forge wants to ...", such as "push to origin"."""
    cause: str
    """Why that asks."""
    reason: str
    """The reason that it stands for. Whatever is later added to that is still shown."""


@dataclass(frozen=True)
class Decision:
    do: Do
    rule: str
    """A short name for the rule that decided, such as "Deleting folders"."""
    reason: str = ""
    """One sentence for the card, and for the model when it is refused."""
    safety: bool = False
    """No rule or answer turns this ask off."""
    spans: tuple[tuple[int, int], ...] = ()
    """The risky parts of the action's text, as character offsets."""
    allowances: tuple[Allowance, ...] = ()
    """What Always allow would remember. Empty where it cannot apply."""
    no_always: str = ""
    """Why Always allow cannot apply to this ask."""
    needs: Needs = Needs()
    """Also set where a rule or a remembered answer allowed the action."""
    summary: AskSummary | None = None


@dataclass(frozen=True)
class ShellLaunch:
    """How one allowed command starts."""

    program: str | None
    """A single-use wrapper for the shell, which sets the environment. None on Windows."""
    env: Mapping[str, str]
    """The whole environment."""
    instead: str = ""
    """On Windows: the PowerShell lines that start it confined, to run in its place."""


@dataclass(frozen=True)
class Ruling:
    allowed: bool
    message: str = ""
    """What the model is told when it is refused."""
    launch: ShellLaunch | None = None
    """Given with an allowed command that a brain will start."""
    needs: Needs = Needs()
    shows_secrets: bool = False
    """The user allowed it on a card that was about a secret, so its result is not redacted."""


class Gate(Protocol):
    async def check(self, action: Action) -> Ruling:
        """Judge an action, wait for its card if it asks, and log it before it runs."""
