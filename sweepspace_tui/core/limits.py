"""Quick refusals for input that is too large. docs/limits.md lists every limit."""

from collections.abc import Mapping

from sweepspace_tui.core.errors import UserError

MAX_NAME = 200
MAX_TEXT = 1_000_000
MAX_ITEMS = 10_000
MAX_NUMBER = 1_000_000_000

_NAMES = frozenset(
    {"id", "pane_id", "name", "agent", "bot", "to", "branch", "on", "called", "preset", "save_as"}
)


def check_length(what: str, text: str, limit: int, advice: str = "") -> None:
    """`what` starts the sentence, as in "A title"."""
    if len(text) > limit:
        raise UserError(
            f"{what} can have {limit:,} characters, and this has {len(text):,}. {advice}".strip()
        )


def check_arguments(arguments: Mapping[str, object], max_name: int = MAX_NAME) -> None:
    """Raises `UserError` if an argument of a request or tool call is too large."""
    for name, given in arguments.items():
        check_length("An argument's name", name, MAX_NAME)
        values = [given]
        for value in values:
            if isinstance(value, str):
                check_length(f"`{name}`", value, max_name if name in _NAMES else MAX_TEXT)
            elif isinstance(value, int | float) and not abs(value) <= MAX_NUMBER:
                raise UserError(f"`{name}` can be {MAX_NUMBER:,} at most.")
            elif isinstance(value, list | dict):
                values += value.values() if isinstance(value, dict) else value
                if len(values) > MAX_ITEMS + 1:
                    raise UserError(f"`{name}` can have {MAX_ITEMS:,} items at most.")
