"""What happens in a session, as its plugins are told of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sweepspace_tui.core.actions import Action


@dataclass(frozen=True, kw_only=True)
class Moment:
    can_reply: bool = True
    """Whether a plugin's reply would reach the model. If not, keep it for a later moment."""


@dataclass(frozen=True)
class ConversationStarted(Moment):
    """An agent in a pane began, cleared, resumed or summarized its conversation."""

    compacted: bool = False
    """A summary replaced the conversation, so what plugins said earlier is lost."""


@dataclass(frozen=True)
class TurnStarted(Moment):
    """The model is about to get a prompt. A reply is added to it."""


@dataclass(frozen=True)
class UserSaid(Moment):
    """A prompt or whisper in the user's own words. A reply follows it."""

    text: str


@dataclass(frozen=True)
class BeforeTool(Moment):
    """A tool is about to run, and a reply refuses it. Panes report only edits and commands."""

    edits: Sequence[Path] = ()
    actions: Sequence[Action] = ()
    """What the gate allowed. In a pane, only a command, which cannot be refused."""


@dataclass(frozen=True)
class ToolRefused(Moment):
    """A plugin has refused the call that `BeforeTool` announced, so it does not run."""

    edits: Sequence[Path] = ()


@dataclass(frozen=True)
class AfterTool(Moment):
    """A tool has run. A reply is added to its result."""

    edits: Sequence[Path] = ()
    """The files that an edit tool wrote or removed, or tried to."""
    actions: Sequence[Action] = ()
    failed: bool = False


@dataclass(frozen=True)
class ToolsEnded(Moment):
    """No tool of a run is under way, not even one whose end the brain never reported."""


@dataclass(frozen=True)
class FileRewritten(Moment):
    """A plugin changed a file for the agent, as a formatter does."""

    path: Path
    before: bytes
    after: bytes


@dataclass(frozen=True)
class TurnEnded(Moment):
    """The model has given its last message. A reply makes it go on."""


@dataclass(frozen=True)
class StateChanged(Moment):
    """An agent in a pane began to work, asked its user, or came to rest, also by an interrupt."""

    state: Literal["working", "waiting", "idle"]
