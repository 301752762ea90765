from dataclasses import dataclass

from sweepspace_tui.core.events import Event


@dataclass(frozen=True)
class PaneChanged(Event):
    """A pane's title or state has changed. Output does not raise this."""

    id: str


@dataclass(frozen=True)
class PaneClosed(Event):
    """A pane was closed. Stopping the host closes none: they return at the next start."""

    id: str


@dataclass(frozen=True)
class RestartWanted(Event):
    """The user asked for an agent that has exited to run again."""

    id: str


@dataclass(frozen=True)
class LayoutChanged(Event):
    pass


@dataclass(frozen=True)
class Copied(Event):
    """A program put text on the clipboard."""

    id: str
    text: str
