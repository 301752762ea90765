"""The Budgets tab."""

from textual.content import Content

from sweepspace_tui.core.text import one_line
from sweepspace_tui.sessions.headless.spending import Spending, dollars, short_count
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.ui.settings.values import SettingRow, ValueList

_ACCOUNTS_SHOWN = 4
_RUN = "A run is one message, or one step of a task. A bot's own file can set another."
_DAY = "For each bot, and for the crew as a whole, in all projects, until local midnight."
_TASK = "From a hand-over or a Continue until the task next rests."
_TOKENS = "Tokens hold where no cost is reported, as on a subscription."
_GROUPS = {
    "Each bot, and the crew": [
        SettingRow("budgets.run_usd", "Dollars a run", "dollars", _RUN),
        SettingRow("budgets.run_tokens", "Tokens a run", "number", f"{_RUN} {_TOKENS}"),
        SettingRow("budgets.day_usd", "Dollars a day", "dollars", _DAY),
        SettingRow("budgets.day_tokens", "Tokens a day", "number", f"{_DAY} {_TOKENS}"),
    ],
    "Tasks on the Board": [
        SettingRow("crew.task_usd", "Dollars a task", "dollars", _TASK),
        SettingRow("crew.task_tokens", "Tokens a task", "number", f"{_TASK} {_TOKENS}"),
        SettingRow("crew.at_once", "Tasks at once", "number", "From 1 to 16. The others wait."),
    ],
}


class BudgetsTab(ValueList):
    def __init__(self, settings: SettingsFile, spending: Spending) -> None:
        super().__init__(settings, _GROUPS)
        self._spending = spending
        self._today: list[tuple[str, int, float]] = []

    async def look(self) -> None:
        await super().look()
        self._today = await self._spending.all_today()

    def heading(self) -> Content:
        if not self._today:
            return Content("Nothing is spent today. Agents in panes are not counted.")
        tokens, usd = sum(row[1] for row in self._today), sum(row[2] for row in self._today)
        each = [f"{one_line(row[0])} {_spent(row[1], row[2])}" for row in self._today]
        more = ["…"] * (len(each) > _ACCOUNTS_SHOWN)
        total = (f"Spent today: {_spent(tokens, usd)} tokens", "bold $foreground")
        return Content.assemble(total, "\n", ", ".join(each[:_ACCOUNTS_SHOWN] + more))


def _spent(tokens: int, usd: float) -> str:
    return f"{dollars(usd)} · {short_count(tokens)}"
