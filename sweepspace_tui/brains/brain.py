"""The interfaces between a run and a headless agent CLI."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Protocol

from sweepspace_tui.core.actions import Action, Ruling
from sweepspace_tui.core.tools import Tool, declaration
from sweepspace_tui.system.trees import ProcessTree

START_SECONDS = 120
"""How long a brain may take to become ready."""
SERVER_SECONDS = 60
"""The same for one of the user's MCP servers, which may first have to be fetched."""

ToolEnding = Literal["done", "failed", "refused"]
Servers = Mapping[str, Mapping[str, Any]]
"""MCP servers by name, each as Claude Code's settings spell it, with its variables expanded."""


@dataclass(frozen=True)
class BrainJob:
    folder: Path
    role: str
    tools: Sequence[Tool]
    instructions: str
    state: Path
    """A private folder that lasts as long as the conversation."""
    conversation_id: str
    """The brain's id of the conversation to resume, or empty for a new one."""
    model: str | None
    retries: int
    """How often a model call that the provider could not take is tried again."""
    servers: Servers = field(default_factory=dict)
    in_scratch_folder: bool = False
    """The folder is made for this run alone, so the brain should keep nothing about it."""
    read_only: bool = False
    shell: bool = True
    commits: bool = True
    """If not, Sweepspace commits its work, and the prompt says how to word that."""
    shared_state: Path | None = None
    """Like `state`, for conversations that take turns, and so may use one process."""
    later_tools: Sequence[Tool] = ()
    """Tools that later ones among those conversations have."""

    def comparable(self) -> object:
        """Equal for jobs that differ only in their conversation's id and in who serves a tool."""
        plain = replace(self, tools=(), later_tools=(), conversation_id="")
        return plain, list(map(declaration, self.tools))


def empty_job(state: Path) -> BrainJob:
    """For a brain that is started only to list its models."""
    return BrainJob(state, "", (), "", state, conversation_id="", model=None, retries=0)


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float


@dataclass(frozen=True)
class Model:
    id: str
    free: bool = False
    """A free model's provider may keep what it is sent, so using one needs consent."""
    name: str = ""
    price: Price | None = None
    """None where the brain does not say."""


@dataclass(frozen=True)
class Usage:
    fresh: int = 0
    """Tokens written by the model, or read by it for the first time."""
    cached: int = 0
    cost: float = 0.0

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(self.fresh - other.fresh, self.cached - other.cached, self.cost - other.cost)


@dataclass(frozen=True)
class CallSummary:
    """A tool call as the transcript shows it."""

    tool: str
    text: str
    detail: str = ""


_NO_RUN = Ruling(False, "This is not a run.")


class Supervisor:
    """What a brain asks and reports to. This base allows nothing and keeps nothing."""

    async def check(self, action: Action) -> Ruling:
        """Judges an action, waits for its card if it asks, and logs it."""
        return _NO_RUN

    async def before_model_call(self, model: Model) -> Ruling:
        """Checks the budget and consent, and may wait for a card. A refusal ends the run."""
        return _NO_RUN

    async def take_whispers(self) -> str:
        """Returns the queued messages for the model, and empties the queue."""
        return ""

    async def reminder(self) -> str:
        """Returns a warning about the budget or repeated calls, or nothing."""
        return ""

    def spent(self, usage: Usage) -> None:
        """Records the total usage since the brain started, sub-agents included."""

    def reset_idle_timer(self) -> None:
        """Resets the timeout that ends a silent run."""

    def said(self, text: str) -> None:
        """Adds streamed text to the current reply."""

    def note(self, text: str) -> None: ...

    def tool_began(self, call_id: str, request: CallSummary) -> None: ...

    async def tool_allowed(self, call_id: str, actions: Sequence[Action]) -> str:
        """Called after the rules have allowed a call. Returns a plugin's refusal, or nothing."""
        return _NO_RUN.message

    async def redact(self, data: Any, call_id: str = "") -> Any:
        """Returns text or JSON data without known secrets. Call it before `after_tool`."""
        return data

    def abandon_conversation(self, why: str) -> None:
        """Ends the run so that Continue starts a new conversation, from the transcript."""

    async def after_tool(self, call_id: str, failed: bool) -> str:
        """Returns text to add to the call's result."""
        return ""

    def tool_ended(self, call_id: str, ending: ToolEnding, output: str) -> None: ...


class Conversation(Protocol):
    @property
    def conversation_id(self) -> str:
        """The brain's id for it. Differs from the job's if that could not be resumed."""

    @property
    def model(self) -> Model: ...

    @property
    def account(self) -> str:
        """The plan or key that the model's calls go to, in words that name no person."""

    @property
    def fallbacks(self) -> Sequence[Model]:
        """The free models that can take over from this one. Empty for a paid model."""

    @property
    def tree(self) -> ProcessTree:
        """The brain's processes, and all that they start."""

    async def reset(self, job: BrainJob) -> None:
        """Forgets what the last run was allowed, and takes a job with equal launch inputs.

        Raises `BrainFailure` if the brain is gone, or cannot go to that job's conversation.
        """

    async def switch(self, model: Model) -> None: ...

    async def turn(self, text: str) -> None:
        """Sends a message, and returns when the model has finished. Raises `BrainFailure`.

        Cancelling it interrupts the brain.
        """


class Brain(Protocol):
    async def version(self) -> str | None:
        """None if it is not installed, and empty if it does not say. Installs nothing."""

    async def check_ready(self) -> None:
        """Raises a `UserError` with the next step. Sends nothing to a model."""

    async def models(self, state: Path) -> list[Model]:
        """Starts the brain in the private folder `state`, and sends nothing to a model."""

    async def launch_inputs(self, job: BrainJob) -> object:
        """All that cannot change once the brain has started, to compare with a later job's."""

    def delete_credentials(self, state: Path) -> None:
        """Removes the keys and tokens that a run needed, also after a crash. Blocks."""

    def open(
        self, job: BrainJob, supervisor: Supervisor
    ) -> AbstractAsyncContextManager[Conversation]:
        """Leaving the block ends the brain and all that it started."""
