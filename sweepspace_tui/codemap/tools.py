"""The map's tools, as agents see them."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Protocol, TypeVar

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from sweepspace_tui.codemap.model import (
    CONTEXT_TOKENS,
    EVERYTHING,
    MAX_DIFF,
    MAX_NAME,
    MAX_QUERY,
    SOURCE,
    MapAnswer,
    Need,
)
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.core.typed_tools import TypedTool

# Every request to the model pays for this, and for the descriptions and arguments below.
INSTRUCTIONS = (
    "For code, use the `sweep` code map before grep or reading whole files. "
    "Start a task with `context`."
)

Meter = Callable[[str, MapAnswer], Awaitable[None]]
"""Is told each tool's name and all that it sent, refusals too."""


class Ask(Protocol):
    async def __call__(self, question: str, need: Need, **arguments: Any) -> Any: ...


def _within(low: int, high: int) -> AfterValidator:
    """Clamps a number to the range, which saves the model a second call."""
    return AfterValidator(lambda number: max(low, min(number, high)))


def _text(*names: str, limit: int = MAX_NAME, **more: Any) -> Any:
    """A text argument that also accepts the names that models use for their own tools."""
    aliases = AliasChoices(*names)
    return Field(validation_alias=aliases, max_length=limit, **more)


_PATH = ("path", "file", "file_path", "filePath", "folder")
_SYMBOL = ("name", "symbol", "function")
Offset = Annotated[int, _within(0, 1_000_000)]


def _lean(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        for key in ("minLength", "maxLength", "default"):
            field.pop(key, None)


class _Arguments(BaseModel):
    model_config = ConfigDict(
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        json_schema_extra=_lean,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        return {name: value for name, value in data.items() if value not in (None, "")}

    def need(self) -> Need:
        return SOURCE


class _Overview(_Arguments):
    path: str = _text(*_PATH, default="")
    budget: SkipJsonSchema[Annotated[int, _within(200, 8000)]] = 1000


class _Search(_Arguments):
    query: str = _text("query", "pattern", *_SYMBOL, limit=MAX_QUERY, min_length=1)
    path: str = _text(*_PATH, default="")
    limit: Annotated[int, _within(1, 100)] = 10
    offset: SkipJsonSchema[Offset] = 0


class _Outline(_Arguments):
    path: str = _text(*_PATH, min_length=1)
    offset: SkipJsonSchema[Offset] = 0

    def need(self) -> Need:
        return Need(only=self.path)


class _Read(_Arguments):
    path: str = _text(*_PATH, default="")
    symbol: str = _text("symbol", *_SYMBOL, default="")
    line: int = 0
    offset: Offset = 0

    def need(self) -> Need:
        if not (self.path or self.symbol):
            raise UserError("Give `symbol`, such as `Cart.total`, and `path` if you know it.")
        return Need(only=self.path)


class _Refs(_Arguments):
    name: str = _text(*_SYMBOL, "query", "target", default="")
    path: str = _text(*_PATH, default="")
    offset: Offset = 0

    def need(self) -> Need:
        if not (self.path or self.name):
            raise UserError("Give `name` to find its uses, or `path` to find a file's importers.")
        return EVERYTHING


class _Context(_Arguments):
    query: str = _text("query", "task", "ticket", limit=MAX_QUERY, min_length=1)
    budget: Annotated[int, _within(200, 8000)] = CONTEXT_TOKENS

    def need(self) -> Need:
        return EVERYTHING


class _Tests(_Arguments):
    path: str = _text(*_PATH, default="")
    symbol: str = _text("symbol", *_SYMBOL, default="")
    diff: str = _text("diff", "patch", limit=MAX_DIFF, default="")

    def need(self) -> Need:
        return EVERYTHING


A = TypeVar("A", bound=_Arguments)

_TOOLS: tuple[tuple[str, type[_Arguments], str], ...] = (
    ("context", _Context, "Code, callers and tests for a task. Pass it whole, title first"),
    ("overview", _Overview, "The project's main files"),
    ("search", _Search, "Find definitions by words or name, not regex"),
    ("outline", _Outline, "A file's definitions"),
    ("read", _Read, "Source of one function or Class.method"),
    ("refs", _Refs, "Uses of a name, or importers of a path"),
    ("tests", _Tests, "Test files to run; by default for uncommitted changes"),
)


def map_tools(ask: Ask, meter: Meter | None) -> list[Tool]:
    def tool(name: str, arguments: type[A], description: str) -> Tool:
        async def run(given: A) -> str:
            try:
                answer: MapAnswer = await ask(name, given.need(), **given.model_dump())
            except UserError as refusal:
                if meter:
                    await meter(name, MapAnswer(str(refusal)))
                raise
            if meter:
                await meter(name, answer)
            return answer.text

        return TypedTool(name, description, arguments, run)

    return [tool(*entry) for entry in _TOOLS]
