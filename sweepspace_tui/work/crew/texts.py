"""The limits on what the user writes for a task."""

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.limits import check_length

MAX_TITLE = 200
MAX_BODY = 50_000
MAX_WHISPER = 20_000


def checked(title: str, body: str) -> tuple[str, str]:
    title = " ".join(title.split())
    if not title:
        raise UserError("A task needs a title.")
    return within("A title", title, MAX_TITLE), within("A task's details", body, MAX_BODY)


def within(what: str, text: str, limit: int) -> str:
    check_length(what, text, limit)
    return text.replace("\r\n", "\n").encode(errors="replace").decode().strip()
