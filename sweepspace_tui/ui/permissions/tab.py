"""The rules in force and the remembered answers, in one list."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from sweepspace_tui.core.text import one_line
from sweepspace_tui.policy.answers import AnswersChanged, Remembered
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.rule_removal import remove_rule
from sweepspace_tui.rules.written import Rule
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.dialog import confirm
from sweepspace_tui.ui.kit.file_editor import edit_file
from sweepspace_tui.ui.kit.work import attempt, flow, listen
from sweepspace_tui.ui.permissions.try_command import VERDICTS, TryCommandDialog

_LOOK_AGAIN_SECONDS = 1.0
_BELOW = "\n" + " " * 11
_EXAMPLE = """\
# `when` takes bot, intent, host and text. `do` is allow, ask or block.
# - when: {intent: file, text: ~/notes}
#   do: allow
# - when: {intent: shell, text: terraform}
#   do: block
"""

Item = Rule | Remembered
Row = tuple[Content, Item | None]


class Permissions(HasCommands, Vertical):
    KEYS = [
        Command("x delete", "Revoke this answer or rule", "revoke", "Revoke"),
        Command("t", "Try a command against the rules", "try", "Try a command"),
        Command("e", "Edit your rules.yaml", "edit", "Edit rules"),
    ]
    DEFAULT_CSS = """
    Permissions { padding: 0 1; }
    Permissions > OptionList {
        height: 1fr; max-height: 100%; background: transparent;
        & > .option-list--option-disabled { color: $text-muted; }
    }
    """

    def __init__(self, gatekeeper: Gatekeeper) -> None:
        super().__init__()
        self._gatekeeper = gatekeeper
        self._list = OptionList(Option("\nReading…", disabled=True), compact=True)
        self._rows: list[Row] = []

    def compose(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        listen(self, self._gatekeeper.events, AnswersChanged, lambda _: self._read())
        self.set_interval(_LOOK_AGAIN_SECONDS, self._read_if_in_sight)

    async def on_show(self) -> None:
        await self._read()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "revoke" or self._chosen is not None

    def action_try(self) -> None:
        chosen = self._chosen
        bots = (chosen.bot,) if isinstance(chosen, Remembered) else chosen and chosen.bots
        self.app.push_screen(TryCommandDialog(self._gatekeeper, bots[0] if bots else "forge"))

    @flow
    async def action_edit(self) -> None:
        await edit_file(self, self._gatekeeper.rulebook.user_file, _EXAMPLE)
        await self._read()

    @flow
    async def action_revoke(self) -> None:
        chosen = self._chosen
        if isinstance(chosen, Remembered):
            await attempt(self._gatekeeper.answers.revoke(chosen))
            self.notify(f"{one_line(chosen.who)} will ask again.")
        elif chosen:
            text = f"{chosen.do}: {chosen.when}\n\nThis deletes it from {chosen.path}."
            if await confirm(self, "Revoke this rule?", text, "Revoke"):
                await attempt(asyncio.to_thread(remove_rule, chosen))
                await self._read()

    @property
    def _chosen(self) -> Item | None:
        at = self._list.highlighted
        return self._rows[at][1] if self._rows and at is not None else None

    async def _read_if_in_sight(self) -> None:
        if self.is_on_screen:
            await self._read()

    async def _read(self) -> None:
        rulebook = self._gatekeeper.rulebook
        answers, rules = await self._gatekeeper.answers.all(), (await rulebook.in_force()).rules
        rows = [
            *_answer_rows(answers),
            *_rule_rows("Your rules", rulebook.user_file, rules),
            *_rule_rows("This project's rules", rulebook.project_file, rules),
        ]
        if rows != self._rows:
            before, self._rows = self._list.highlighted or 0, rows
            self._list.set_options(Option(text, disabled=item is None) for text, item in rows)
            choosable = [index for index, (_, item) in enumerate(rows) if item]
            self._list.highlighted = min(choosable, key=lambda i: abs(i - before), default=None)
            self.refresh_bindings()


def _heading(title: str, remark: str) -> Row:
    return Content.assemble("\n", (title, "bold $foreground"), "  ", one_line(remark)), None


def _answer_rows(answers: Sequence[Remembered]) -> Iterator[Row]:
    yield _heading("Remembered answers", "in this project")
    for answer in answers:
        label = one_line(answer.allowance.label)
        yield Content.assemble("  ", (one_line(answer.who), "bold"), f" may {label}"), answer
    if not answers:
        yield Content("  None. Always allow, on a card, adds one."), None


def _rule_rows(title: str, file: Path, rules: Sequence[Rule]) -> Iterator[Row]:
    yield _heading(title, short_path(file))
    own = [rule for rule in rules if rule.path == str(file)]
    for rule in own:
        verdict, colour = VERDICTS[rule.do]
        remark = ("", "")
        if rule.ignored:
            verdict, colour = "- allow", "$text-muted"
            remark = (f"{_BELOW}Ignored: a project can only make bots stricter.", "$warning")
        elif rule.problem:
            cause = one_line(rule.problem.cause)
            remark = (f"{_BELOW}Broken, so this asks until it is mended.{_BELOW}{cause}", "$error")
        line = (f"  line {rule.line}" if rule.line else "", "$text-muted")
        yield Content.assemble((f"  {verdict:9}", colour), one_line(rule.when), line, remark), rule
    if not own:
        yield Content("  None. Save rules in that file, and they apply at once."), None
