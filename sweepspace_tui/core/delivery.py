"""Calls back with whether a hook or tool reply was sent."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

Receipt = Callable[[bool], Awaitable[None]]


@dataclass
class Delivery:
    arrived: bool = False
    over: bool = False
    receipts: list[Receipt] = field(default_factory=list)


_current: ContextVar[Delivery | None] = ContextVar("delivery", default=None)


@asynccontextmanager
async def delivery() -> AsyncIterator[Delivery]:
    """Make and send the reply inside the block, and set `arrived` once it has gone out."""
    token = _current.set(sending := Delivery())
    try:
        yield sending
    finally:
        _current.reset(token)
        sending.over = True
        for receipt in sending.receipts:
            await asyncio.shield(receipt(sending.arrived))


async def ask_receipt(receipt: Receipt) -> None:
    """Calls `receipt` when the current reply is settled, or at once if there is none."""
    sending = _current.get()
    if sending is None or sending.over:
        await receipt(sending is None)
    else:
        sending.receipts.append(receipt)
