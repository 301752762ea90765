"""Finds the function behind a request: `pane.new` is `new` in `requests/pane.py`."""

import functools
import re
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, validate_call

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.errors import UserError

Function = Callable[..., Awaitable[Any]]


@dataclass(frozen=True)
class Handler:
    run: Function
    agents_may: bool
    only_waits: bool


def request(*, agents_may: bool = False, only_waits: bool = False) -> Callable[[Function], Handler]:
    """Marks `async def verb(workspace, *, params)`, which returns anything that JSON can hold.

    Name it `verb_` where the verb is a word of Python's own, such as `continue` or `list`.
    A request that `only_waits` is cancelled when its caller hangs up; others run to their end.
    """
    checked = functools.partial(validate_call, config=ConfigDict(arbitrary_types_allowed=True))
    return lambda function: Handler(checked(function), agents_may, only_waits)


async def find_handler(method: str) -> Handler:
    if parts := re.fullmatch(r"([a-z]+)\.([a-z_]+)", method):
        module = f"sweepspace_tui.api.operations.{parts[1]}"
        try:
            await preload(module)
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
        for name in (parts[2], f"{parts[2]}_"):
            if isinstance(handler := getattr(sys.modules.get(module), name, None), Handler):
                return handler
    raise UserError(f"The host knows no request `{method}`.")
