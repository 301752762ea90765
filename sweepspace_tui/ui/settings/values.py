"""Rows that each show and change one value of settings.yaml."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from textual.content import Content

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.text import one_line
from sweepspace_tui.sessions.headless.spending import dollars
from sweepspace_tui.store.settings import Settings, SettingsFile
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import ask_until_taken
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.settings.list_tab import ListTab, column
from sweepspace_tui.work.bots.bot import BRAINS

_AMOUNT = re.compile(r"\$? *(\d{1,3}(?:,\d{3}){1,4}(?:\.\d+)?|\d{0,15}\.?\d{1,15}) *([km]?)")
_FACTORS = {"": 1, "k": 10**3, "m": 10**6}
_LABEL_WIDTH = 30


@dataclass(frozen=True)
class SettingRow:
    key: str
    """As in `budgets.run_usd`."""
    label: str
    kind: Literal["dollars", "number", "switch", "text", "brain"]
    about: str

    @property
    def location(self) -> tuple[str, ...]:
        return tuple(self.key.split("."))

    def of(self, settings: Settings) -> Any:
        return functools.reduce(getattr, self.location, settings)

    def shown(self, settings: Settings) -> str:
        value = self.of(settings)
        if value is None:
            return "Automatic"
        if self.kind == "switch":
            return "Yes" if value else "No"
        if self.kind == "dollars":
            return dollars(value)
        if self.kind == "brain":
            return BRAINS[value]
        return f"{value:,}" if self.kind == "number" else one_line(value)


def amount(typed: str) -> int | float:
    found = _AMOUNT.fullmatch(typed.lower())
    if not found:
        raise UserError(f"`{one_line(typed)}` is not an amount. Write it as 2.5, 500,000 or 2M.")
    number = Decimal(found[1].replace(",", "")) * _FACTORS[found[2]]
    return int(number) if number == int(number) else float(number)


class ValueList(ListTab[SettingRow]):
    KEYS = [
        Command("enter e", "Change this setting", "change_value", "Change"),
        Command("x delete", "Put this setting back to its default", "reset_value", "Default"),
    ]
    OPEN_ACTIONS = ("change_value",)
    DEFAULT_CSS = """
    ValueList > _Rows, ValueList > _Rows:focus { max-height: 75%; }
    """

    def __init__(self, settings: SettingsFile, groups: Mapping[str, Sequence[SettingRow]]) -> None:
        super().__init__()
        self._settings, self._groups = settings, groups

    async def look(self) -> None:
        await self._settings.reload()

    def rows(self) -> Sequence[tuple[Content, SettingRow | None]]:
        now, usual = self._settings.current, Settings()
        rows: list[tuple[Content, SettingRow | None]] = []
        for title, values in self._groups.items():
            rows.append((Content.styled(f" {title}", "bold $foreground"), None))
            for value in values:
                note = f"  default {value.shown(usual)}" * (value.of(now) != value.of(usual))
                label = column(value.label, _LABEL_WIDTH)
                rows.append(
                    (Content.assemble("   ", label, value.shown(now), (note, MUTED)), value)
                )
        return rows

    def detail(self, item: SettingRow | None) -> Content:
        return Content.assemble(item.about, (f"  {item.key}", MUTED)) if item else Content()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "reset_value":
            value = self.current
            return value is not None and value.of(self._settings.current) != value.of(Settings())
        return True

    @flow
    async def action_change_value(self) -> None:
        if not (value := self.current):
            return
        if self._settings.problem:
            raise self._settings.problem
        now = value.of(self._settings.current)
        if value.kind == "switch":
            await self._save(value, not now)
        elif value.kind == "brain":
            choices = [
                PickerItem(name, title) for name, title in {"": "Automatic", **BRAINS}.items()
            ]
            if (name := await choose(self, value.label, choices)) is not None:
                await self._save(value, name or None)
        else:
            shown = "" if now is None else value.shown(self._settings.current)

            async def take(typed: str) -> None:
                if typed != shown:
                    is_amount = typed and value.kind != "text"
                    await self._save(value, amount(typed) if is_amount else typed or None)

            await ask_until_taken(self, value.label, shown, "Empty for the default", take)

    @flow
    async def action_reset_value(self) -> None:
        if value := self.current:
            await self._save(value, None)

    async def _save(self, value: SettingRow, new: object) -> None:
        try:
            await attempt(self._settings.change({value.location: new}))
        except FileProblem as problem:
            raise UserError(f"Not saved: {problem.cause}") from None
        self.redraw()
