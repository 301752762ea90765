"""Tools whose arguments pydantic checks. Apart from `tools.py`, since it is slow to import."""

import functools
import inspect
import operator
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Picture, Tool

Arguments = TypeVar("Arguments", bound=BaseModel)


class ToolArguments(BaseModel):
    """A base whose schema is built at first use, not at import."""

    model_config = ConfigDict(defer_build=True)


@dataclass(frozen=True)
class TypedTool(Generic[Arguments]):
    """A tool whose arguments are a pydantic model."""

    name: str
    description: str
    arguments: type[Arguments]
    run: Callable[[Arguments], Awaitable[str | Picture]]
    read_only: bool = True

    @property
    def input_schema(self) -> dict[str, Any]:
        return _schema(self.arguments)

    async def call(self, arguments: Mapping[str, Any]) -> str | Picture:
        try:
            parsed = self.arguments.model_validate(arguments)
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()
            )
            names = ", ".join(self.arguments.model_fields) or "no arguments"
            raise UserError(f"{faults}. `{self.name}` takes {names}. Call it again.") from None
        return await self.run(parsed)


ToolCall = Callable[[], Awaitable[Any]]


def method_tool(
    name: str,
    method: Any,
    *,
    read_only: bool,
    about: str = "",
    around: Callable[[ToolCall], Awaitable[str | Picture]] = operator.call,
) -> Tool:
    """A tool that takes a bound method's parameters. The model reads its docstring, or `about`.

    `around` is given each call to make, and returns the result.
    """

    async def run(given: BaseModel) -> str | Picture:
        return await around(functools.partial(method, **vars(given)))

    description = about or " ".join(method.__doc__.split())
    return TypedTool(name, description, _arguments_of(method.__func__), run, read_only)


@functools.cache
def _arguments_of(function: Callable[..., object]) -> type[BaseModel]:
    _, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        it.name: (it.annotation, ... if it.default is it.empty else it.default) for it in parameters
    }
    return create_model(function.__name__, __base__=ToolArguments, **fields)


@functools.lru_cache(256)
def _schema(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    # The docstring is for programmers.
    schema.pop("description", None)
    # Titles repeat the names, and every request to the model pays for them.
    for part in (schema, *schema.get("$defs", {}).values()):
        part.pop("title", None)
        for field in part.get("properties", {}).values():
            field.pop("title", None)
    return schema
