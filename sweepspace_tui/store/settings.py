"""`settings.yaml` in the app folder."""

import asyncio
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.events import Event, Events, Notice
from sweepspace_tui.store.file_cache import FileCache
from sweepspace_tui.store.user_files import load
from sweepspace_tui.store.user_models import AnyCase, OneOrMany, UserModel


def _prefix_key(key: str) -> str:
    key = key.replace(" ", "").replace("backslash", "\\")
    # Ctrl+H, I, J and M are the same bytes as Backspace, Tab and Enter.
    if not re.fullmatch(r"ctrl\+([a-gkln-z\\\]]|space)|f([1-9]|1[0-2])", key):
        raise ValueError(f"`{key}` cannot be a prefix. Use one such as ctrl+b, ctrl+\\ or f12")
    return key


class KeySettings(UserModel):
    prefix: OneOrMany[Annotated[str, AnyCase, AfterValidator(_prefix_key)]] = Field(
        default=["ctrl+\\", "f12"], min_length=1
    )


Dollars = Annotated[float, Field(gt=0, le=1_000_000)]
Tokens = Annotated[int, Field(gt=0, le=10**12)]


class Budgets(UserModel):
    run_usd: Dollars = 2
    day_usd: Dollars = 10
    run_tokens: Tokens = 2_000_000
    day_tokens: Tokens = 10_000_000


class BrainChoice(UserModel):
    name: Annotated[Literal["claude-code", "opencode"], AnyCase] | None = None
    model: str | None = None


class CheckChoices(UserModel):
    docker: bool = True
    panes: bool = False


class CrewModels(UserModel):
    scout: str | None = None
    forge: str | None = None
    warden: str | None = None


class CrewChoices(UserModel):
    at_once: int = Field(default=3, ge=1, le=16)
    task_usd: Dollars = 5
    task_tokens: Tokens = 5_000_000
    models: CrewModels = Field(default_factory=CrewModels)


class Notifications(UserModel):
    desktop: bool = True
    command: str | None = None
    # For `default_factory=list`, pydantic compiles Python's tokenizer, which takes 10 ms.
    urls: OneOrMany[str] = Field(default=[])
    details: bool = False


class Settings(UserModel):
    theme: Annotated[str, AnyCase] = "dark"
    brain: BrainChoice = Field(default_factory=BrainChoice)
    keys: KeySettings = Field(default_factory=KeySettings)
    budgets: Budgets = Field(default_factory=Budgets)
    checks: CheckChoices = Field(default_factory=CheckChoices)
    crew: CrewChoices = Field(default_factory=CrewChoices)
    notify: Notifications = Field(default_factory=Notifications)


@dataclass(frozen=True)
class SettingsChanged(Event):
    pass


def _defaults() -> Settings:
    """The defaults, unvalidated, since building the validators would delay the first frame."""
    return Settings.model_construct(
        brain=BrainChoice.model_construct(),
        keys=KeySettings.model_construct(),
        budgets=Budgets.model_construct(),
        checks=CheckChoices.model_construct(),
        notify=Notifications.model_construct(),
        crew=CrewChoices.model_construct(models=CrewModels.model_construct()),
    )


class SettingsFile:
    """The last settings that could be read. A broken file is reported, and left alone."""

    def __init__(self, path: Path, events: Events) -> None:
        self.path = path
        self.current = _defaults()
        self.problem: FileProblem | None = None
        self._events = events
        self._cache = FileCache[Settings | FileProblem]()
        self._turn = asyncio.Lock()

    async def change(self, values: Mapping[tuple[str, ...], object]) -> None:
        """Saves such as `{("budgets", "run_usd"): 3}`. None resets. Raises `FileProblem`."""
        from sweepspace_tui.store import yaml_edits

        def changed(text: str) -> str:
            for location, value in values.items():
                text = yaml_edits.with_value(text, location, value)
            return text

        async with self._turn:
            await asyncio.to_thread(yaml_edits.edit, self.path, Settings, changed)
            self._cache.clear()
        await self.reload()

    async def reload(self) -> None:
        """Updates `current` if the file has changed."""
        async with self._turn:
            found = await asyncio.to_thread(self._cache.get, self.path, _read)
        if isinstance(found, Settings):
            if found != self.current or self.problem:
                self.current, self.problem = found, None
                self._events.emit(SettingsChanged())
        elif found is not self.problem:
            self.problem = found
            where = f", line {found.line}" if found.line else ""
            advice = "The last good settings stay in force."
            self._events.emit(Notice(f"{self.path.name}{where}: {found.cause} {advice}", "error"))


def _read(path: Path) -> Settings | FileProblem:
    try:
        return load(path, Settings) if os.path.exists(path) else _defaults()
    except FileProblem as problem:
        return problem
