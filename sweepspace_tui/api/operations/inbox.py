"""What the inbox of another project's window needs from this one."""

import json

from pydantic import TypeAdapter

from sweepspace_tui.api.monitor import Dismissed
from sweepspace_tui.api.operation import operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.asks import Card
from sweepspace_tui.workspace import Workspace

CARD: TypeAdapter[Card] = TypeAdapter(Card)


@operation("inbox.card")
async def card(workspace: Workspace, *, id: str) -> str:
    """Returns the whole of an open card, as JSON text that `read_card` takes."""
    for waiting in workspace.asks.open:
        if waiting.id == id:
            # The standard encoder, unlike pydantic's, takes a file name that is not UTF-8.
            return json.dumps(CARD.dump_python(waiting), default=list)
    raise UserError("That card has been answered.")


@operation("inbox.dismiss")
async def dismiss(workspace: Workspace, *, key: str) -> None:
    workspace.events.emit(Dismissed(key))


def read_card(text: object) -> Card:
    try:
        return CARD.validate_python(json.loads(str(text)))
    except (ValueError, RecursionError):
        raise UserError("That card is from another version. Go there to answer it.") from None
