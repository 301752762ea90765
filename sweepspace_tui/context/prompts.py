"""Custom Prompts: `prompts.yaml` in the app folder, shared by all projects."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, StringConstraints

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.store import yaml_edits
from sweepspace_tui.store.user_files import Document
from sweepspace_tui.store.user_models import OneOrMany, UserModel

MAX_PROMPTS = 200
MAX_NAME = 60

DEFAULTS = """\
# Your Custom Prompts, in the order of the menu.

- name: AI Code Review
  text: Review each of the changes in detail for potential bugs
  include_changes: true
- name: Explain Code
  text: Explain what the code does.
- name: Write Documentation
  text: Please write documentation for the highlighted code.
"""

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_OnOneLine = AfterValidator(lambda text: " ".join(text.split()))


class Prompt(UserModel):
    name: Annotated[_Text, StringConstraints(max_length=MAX_NAME), _OnOneLine]
    text: _Text
    include_selected_code: bool = True
    include_changes: bool = False
    """Where no code is selected, it takes the current changes."""


@dataclass(frozen=True)
class PromptsChanged(Event):
    pass


def read_prompts(path: Path, content: bytes | None = None) -> list[Prompt]:
    """A file with nothing in it gives the defaults. Raises `FileProblem`. Blocks."""
    document = Document(path, content)
    if document.data is None:
        document = Document(path, DEFAULTS.encode())
    prompts = document.validate(OneOrMany[Prompt], document.data)
    if len(prompts) > MAX_PROMPTS:
        cause = f"there can be {MAX_PROMPTS} prompts."
        raise FileProblem(path, document.line(MAX_PROMPTS), cause)
    names = [prompt.name.casefold() for prompt in prompts]
    for at, name in enumerate(names):
        if name in names[:at]:
            cause = f"there is a prompt `{prompts[at].name}` already."
            raise FileProblem(path, document.line(at), cause)
    return prompts


class Prompts:
    """Reads and edits the prompts. Each edit rereads the file, which other windows share."""

    def __init__(self, path: Path, events: Events) -> None:
        self.path = path
        self.all: list[Prompt] = []
        """As of the last `refresh`. While the file is broken, the last that could be read."""
        self.problem: FileProblem | None = None
        self._events = events
        self._was_read = False
        self._turn = asyncio.Lock()

    async def refresh(self) -> None:
        async with self._turn:
            before = self.all, str(self.problem)
            try:
                self.all, self.problem = await asyncio.to_thread(read_prompts, self.path), None
            except FileProblem as problem:
                self.problem = problem
                if not self._was_read:
                    self.all = await asyncio.to_thread(read_prompts, self.path, b"")
            self._was_read = True
        if before != (self.all, str(self.problem)):
            self._events.emit(PromptsChanged())

    async def add(self, prompt: Prompt) -> None:
        await self._change(lambda text, now: _with_added(text, now, [prompt]))

    async def replace(self, seen: Prompt, prompt: Prompt) -> None:
        def replaced(text: str, now: list[Prompt]) -> str:
            at = _index(now, seen)
            for key, value in prompt:
                if value != getattr(seen, key):
                    text = yaml_edits.with_value(text, (at, key), value)
            return text

        await self._change(replaced)

    async def delete(self, seen: Prompt) -> None:
        def without(text: str, now: list[Prompt]) -> str:
            at = _index(now, seen)
            return yaml_edits.with_entries(text, [*range(at), *range(at + 1, len(now))])

        await self._change(without)

    async def move(self, seen: Prompt, step: int) -> None:
        def moved(text: str, now: list[Prompt]) -> str:
            at, order = _index(now, seen), list(range(len(now)))
            order.insert(max(at + step, 0), order.pop(at))
            return yaml_edits.with_entries(text, order)

        await self._change(moved)

    async def restore_defaults(self) -> None:
        """Adds the default prompts that are missing. One that was edited stays as it is."""

        def restored(text: str, now: list[Prompt]) -> str:
            names = {prompt.name.casefold() for prompt in now}
            gone = [it for it in read_prompts(self.path, b"") if it.name.casefold() not in names]
            return _with_added(text, now, gone)

        await self._change(restored)

    async def _change(self, change: Callable[[str, list[Prompt]], str]) -> None:
        def changed(text: str) -> str:
            if Document(self.path, text.encode()).data is None:
                text = f"{text.rstrip()}\n{DEFAULTS}".lstrip()
            now = read_prompts(self.path, text.encode())
            text = change(yaml_edits.with_entries(text, range(len(now))), now)
            try:
                read_prompts(self.path, text.encode())
            except FileProblem as problem:
                raise UserError(f"Not saved: {problem.cause}") from None
            return text

        try:
            async with self._turn:
                await asyncio.to_thread(yaml_edits.edit, self.path, OneOrMany[Prompt], changed)
        finally:
            await self.refresh()


def _index(prompts: list[Prompt], seen: Prompt) -> int:
    names = [prompt.name for prompt in prompts]
    if seen.name not in names:
        raise UserError(f"`{seen.name}` has been renamed or deleted meanwhile.")
    return names.index(seen.name)


def _with_added(text: str, now: list[Prompt], added: list[Prompt]) -> str:
    entries: list[int | dict[str, Any]] = [*range(len(now))]
    entries += [prompt.model_dump(exclude_defaults=True) for prompt in added]
    return yaml_edits.with_entries(text, entries)
