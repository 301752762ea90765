"""Declares operations, finds them by name, and turns their results into JSON values."""

import dataclasses
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from pydantic import BaseModel, ConfigDict, validate_call

from sweepspace_tui.core.background import preload
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.workspace import Workspace

Function = TypeVar("Function", bound=Callable[..., Awaitable[object]])


@dataclasses.dataclass(frozen=True)
class Operation:
    checked: Callable[..., Awaitable[object]]
    needs_services: bool
    agents_may: bool
    only_waits: bool

    async def run(self, workspace: Workspace, params: Mapping[str, object]) -> Any:
        """Returns a JSON value. Raises pydantic's `ValidationError` for a wrong parameter."""
        subject = await workspace.services() if self.needs_services else workspace
        return to_json(await self.checked(subject, **params))


@dataclass_transform(frozen_default=True)
class Result:
    """Each subclass is a frozen dataclass, and its fields are the keys of the JSON."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True)(cls)

    @classmethod
    def of(cls, source: object, /, **given: object) -> Self:
        """Copies each field that is not `given` from the attribute of `source` with its name."""
        copied = cls.__dataclass_fields__.keys() - given.keys()
        return cls(**{name: getattr(source, name) for name in copied}, **given)


_SCALARS = (str, int, type(None), float)

OPERATIONS: dict[str, Operation] = {}


def operation(
    name: str, *, agents_may: bool = False, only_waits: bool = False
) -> Callable[[Function], Function]:
    """Registers `async def f(workspace, *, ...)`, or `f(services, *, ...)` if it needs those.

    `task.merge` must be in `operations/task.py`. A result is made of `Result`s, lists and
    scalars. One that `only_waits` is cancelled when its caller hangs up; others run to their end.
    """

    def register(function: Function) -> Function:
        checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
        needs_services = "services" in function.__annotations__
        OPERATIONS[name] = Operation(checked, needs_services, agents_may, only_waits)
        return function

    return register


async def find_operation(name: str) -> Operation:
    """Imports the operation's module the first time that it is needed."""
    if name not in OPERATIONS and (parts := re.fullmatch(r"([a-z]+)\.[a-z_]+", name)):
        module = f"{__package__}.operations.{parts[1]}"
        try:
            await preload(module)
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
    if name not in OPERATIONS:
        raise UserError(f"The host knows no request `{name}`.")
    return OPERATIONS[name]


def to_json(value: object) -> Any:
    """Drops a field's trailing underscore, so that a key can be a keyword such as `from`."""
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, (list, tuple)):
        return list(map(to_json, value))
    if dataclasses.is_dataclass(value):
        return {
            name.removesuffix("_"): item if isinstance(item, _SCALARS) else to_json(item)
            for name, item in vars(value).items()
        }
    if isinstance(value, BaseModel):
        return value.model_dump()
    raise TypeError(f"A {type(value).__name__} cannot be part of a result.")
