"""The map's tools, as agents see them."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Protocol, TypeVar

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, model_validator

from sweepspace_tui.codemap.model import EVERYTHING, MAX_NAME, MAX_QUERY, SOURCE, MapAnswer, Need
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Tool, TypedTool

INSTRUCTIONS = (
    "This project has a code map that is always up to date, in the `sweep` tools. Use it before "
    "grep or reading whole files, as it costs far fewer tokens: `search` finds code by plain "
    "words or a name, `outline` lists what a file defines, `read` gives one function or class, "
    "`refs` shows who uses a name or imports a file, and `overview` shows the main files of a "
    "project you do not know. Use your own tools to edit, and for files that are not code."
)

Meter = Callable[[str, MapAnswer], Awaitable[None]]
"""Is told each tool's name and all that it sent, refusals too."""


class Ask(Protocol):
    async def __call__(self, question: str, need: Need, **arguments: Any) -> Any: ...


def _within(low: int, high: int) -> AfterValidator:
    """Clamps a number to the range, which saves the model a second call."""
    return AfterValidator(lambda number: max(low, min(number, high)))


def _text(description: str, *names: str, limit: int = MAX_NAME, **more: Any) -> Any:
    """A text argument that also accepts the names that models use for their own tools."""
    aliases = AliasChoices(*names)
    return Field(description=description, validation_alias=aliases, max_length=limit, **more)


_PATH = ("path", "file", "file_path", "filePath", "folder")
_SYMBOL = ("name", "symbol", "function")
Offset = Annotated[int, _within(0, 1_000_000), Field(description="To go on, as a reply tells you")]


def _lean(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        field.pop("maxLength", None)
        if not field.get("default"):
            field.pop("default", None)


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
    path: str = _text("A folder to look into; leave out for the whole project", *_PATH, default="")
    budget: Annotated[int, _within(200, 8000)] = Field(1000, description="Tokens to spend")


class _Search(_Arguments):
    query: str = _text(
        "Plain words, or a name", "query", "pattern", *_SYMBOL, limit=MAX_QUERY, min_length=1
    )
    path: str = _text("Only in this folder or file", *_PATH, default="")
    limit: Annotated[int, _within(1, 100)] = 10
    offset: Offset = 0


class _Outline(_Arguments):
    path: str = _text("The file", *_PATH, min_length=1)
    offset: Offset = 0

    def need(self) -> Need:
        return Need(only=self.path)


class _Read(_Arguments):
    path: str = _text("The file; leave out if you do not know it", *_PATH, default="")
    symbol: str = _text("`name` or `Class.method`", "symbol", *_SYMBOL, default="")
    line: int = Field(0, description="In place of symbol: the definition that holds this line")
    offset: Offset = 0

    def need(self) -> Need:
        if not (self.path or self.symbol):
            raise UserError("Give `symbol`, such as `Cart.total`, and `path` if you know it.")
        return Need(only=self.path)


class _Refs(_Arguments):
    name: str = _text("`name` or `Class.method`", *_SYMBOL, "query", "target", default="")
    path: str = _text("A file; with name, the one that defines it", *_PATH, default="")
    offset: Offset = 0

    def need(self) -> Need:
        if not (self.path or self.name):
            raise UserError("Give `name` to find its uses, or `path` to find a file's importers.")
        return EVERYTHING


A = TypeVar("A", bound=_Arguments)

_TOOLS: tuple[tuple[str, type[_Arguments], str], ...] = (
    (
        "overview",
        _Overview,
        "The project's folders and most important files, with their main definitions. Start here "
        "in a project you do not know.",
    ),
    (
        "search",
        _Search,
        "Find the functions and classes for a task, by plain words (`retry failed upload`) or by "
        "name (`Cart.total`). Not a regex. Gives `path:lines kind symbol`, best first; pass path "
        "and symbol to read. Try this before grep.",
    ),
    (
        "outline",
        _Outline,
        "List a source file's definitions, with signatures and line numbers, or a Markdown "
        "file's headings. Much cheaper than reading the file.",
    ),
    (
        "read",
        _Read,
        "Get the exact source of one function, method, class or Markdown section, in place of "
        "reading its whole file. An ambiguous name lists the candidates.",
    ),
    (
        "refs",
        _Refs,
        "With name: each line of code that uses it, and the function it is in (matched by name, "
        "not by type). With only path: which files import that file, and which it imports. Check "
        "this before you change or remove something.",
    ),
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
