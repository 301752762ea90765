"""What a host sends: a greeting, any warnings or events, and then a result or an error."""

from typing import Any, NamedTuple

from sweepspace_tui.core.errors import UserError

TIMEOUT_SECONDS = 30
"""For a host to greet, or to end."""


class NotAnswering(UserError):
    def __init__(self) -> None:
        super().__init__("This project's host is not answering. `sweepspace stop` ends it.")


class Greeting(NamedTuple):
    version: str
    pid: int
    root: str = ""
    idle: bool = False
    """It has no work and no other caller."""


def read_greeting(frame: object) -> Greeting:
    """Accepts that of any version. Raises `OSError` if the host hung up instead."""
    if not isinstance(frame, dict) or not {"version", "pid"} <= frame.keys():
        raise ConnectionResetError
    return Greeting(**{name: frame[name] for name in Greeting._fields if name in frame})


def read_result(frame: object) -> Any:
    """Returns the result in a host's last frame, or raises its error as a `UserError`."""
    if not isinstance(frame, dict):
        raise UserError(
            "The host ended before it answered, so this may or may not have been done. "
            "Look, then run the command again if need be."
        )
    if "error" in frame:
        raise UserError(frame["error"])
    return frame.get("result")
