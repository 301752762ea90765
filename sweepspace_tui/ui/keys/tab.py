"""The Keys tab."""

from collections.abc import Sequence
from itertools import groupby

from textual.content import Content

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.keys.capture import KeyCapture
from sweepspace_tui.ui.keys.key_file import EXAMPLE, MOST_KEYS
from sweepspace_tui.ui.keys.keymap import KeyAction, Keys
from sweepspace_tui.ui.keys.spelling import key_label
from sweepspace_tui.ui.keys.user_keys import UserKeys
from sweepspace_tui.ui.kit.base_app import window_of
from sweepspace_tui.ui.kit.commands import Command, keymap
from sweepspace_tui.ui.kit.dialog import ask_until_taken, confirm, show
from sweepspace_tui.ui.kit.file_editor import edit_file
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.settings.list_tab import ListTab, column, problem_text

_PREFIX = "prefix"
_TITLE_WIDTH, _KEYS_WIDTH = 46, 18
_MOST_PROBLEMS = 50


class KeysTab(ListTab[str]):
    """A row stands for an action by its name, for the prefix, or for a problem by its text."""

    KEYS = [
        Command("enter", "Change this key", "change", "Change"),
        Command("a", "Give this action another key too", "add", "Add"),
        Command("x delete", "Leave this action without a key", "remove", "No key"),
        Command("r", "Put this key back to its default", "reset", "Default"),
        Command("/", "Find an action or a key", "find", "Find"),
        Command("e", "Edit keys.yaml", "edit_file", "keys.yaml"),
    ]
    OPEN_ACTIONS = ("change", "edit_file")
    DEFAULT_CSS = """
    KeysTab > OptionList, KeysTab > OptionList:focus { height: 1fr; max-height: 100%; }
    KeysTab > #detail { height: 4; }
    """

    @property
    def _user_keys(self) -> UserKeys:
        return window_of(self).user_keys

    @property
    def _action(self) -> KeyAction | None:
        return keymap().actions.get(self.current or "")

    async def look(self) -> None:
        await self._user_keys.learn_all()

    def on_keys_changed(self) -> None:
        if self.is_on_screen:
            self.redraw()

    def rows(self) -> Sequence[tuple[Content, str | None]]:
        in_force = keymap()
        problems = list(map(problem_text, self._user_keys.problems()))[:_MOST_PROBLEMS]
        rows: list[tuple[Content, str | None]] = [(" " + text, text.plain) for text in problems]
        rows.append((_row("The prefix, in a pane", tuple(in_force.prefixes), False), _PREFIX))
        for group, actions in groupby(in_force.actions.values(), lambda action: action.group):
            rows += [(Content(" "), None), (Content.styled(f" {group.title}", "bold"), None)]
            for action in actions:
                keys = in_force.keys(action.name)
                rows.append((_row(f"  {action.title}", keys, keys != action.defaults), action.name))
        return rows

    def detail(self, item: str | None) -> Content:
        if item == _PREFIX:
            return Content.styled("In a pane, every other key belongs to the program.", MUTED)
        if (action := self._action) is None:
            return Content.styled(item or "", "$error")
        about = f"{action.name} in {short_path(self._user_keys.file.path)}"
        return Content.styled(f"{about}\nDefault: {_labels(action.defaults)}", MUTED)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        chosen, is_prefix = self._action, self.current == _PREFIX
        offered = {
            "change": chosen or is_prefix,
            "add": chosen,
            "remove": chosen and keymap().keys(chosen.name) != chosen.kept,
            "reset": is_prefix or (chosen and chosen.name in keymap().overrides),
            "page_detail": False,
        }
        return bool(offered.get(action, True))

    @flow
    async def action_change(self) -> None:
        if action := self._action:
            await self._capture(action, ())
            return
        now = " ".join(keymap().prefixes)
        title = "The prefix: type one or more keys by name, such as ctrl+b f12"

        async def take(typed: str) -> None:
            await self._set_prefix(typed.replace(",", " ").split() or None)

        await ask_until_taken(self, title, now, "Empty for the default", take)

    @flow
    async def action_add(self) -> None:
        if action := self._action:
            if len(keys := keymap().keys(action.name)) >= MOST_KEYS:
                raise UserError(f"An action takes at most {MOST_KEYS} keys.")
            await self._capture(action, keys)

    @flow
    async def action_remove(self) -> None:
        if action := self._action:
            await self._give(action, ())

    @flow
    async def action_reset(self) -> None:
        if action := self._action:
            await self._give(action, action.defaults)
        else:
            await self._set_prefix(None)

    @flow
    async def action_find(self) -> None:
        in_force = keymap()
        choices = [
            PickerItem(name, f"{action.group.name}: {action.title}", _labels(in_force.keys(name)))
            for name, action in in_force.actions.items()
        ]
        if name := await choose(self, "Find an action or a key", choices):
            self.redraw(name)

    @flow
    async def action_edit_file(self) -> None:
        await edit_file(self, self._user_keys.file.path, EXAMPLE)
        await self._user_keys.read(force=True)

    async def _set_prefix(self, keys: list[str] | None) -> None:
        try:
            await attempt(window_of(self).settings.change({("keys", "prefix"): keys}))
        except FileProblem as problem:
            raise UserError(f"Not saved: {problem.cause}") from None
        await self._user_keys.read()

    async def _capture(self, action: KeyAction, kept: Keys) -> None:
        def objection(key: str) -> str:
            try:
                keymap().changes_for(action.name, (*kept, key))
            except UserError as error:
                return str(error)
            return ""

        if key := await show(self, KeyCapture(action.title, objection)):
            await self._give(action, tuple(dict.fromkeys((*kept, key))))

    async def _give(self, action: KeyAction, keys: Keys) -> None:
        in_force = keymap()
        changes = in_force.changes_for(action.name, keys)
        losses = [
            f"{other.group.title}: “{other.title}” would go from "
            f"{_labels(in_force.keys(other.name))} to {_labels(changes[other.name])}."
            for other in map(in_force.actions.__getitem__, changes)
            if other.name != action.name
        ]
        if not losses or await confirm(self, "That key is in use", "\n".join(losses), "Take it"):
            await attempt(self._user_keys.change(changes))


def _labels(keys: Keys) -> str:
    return " ".join(map(key_label, keys)) or "no key"


def _row(title: str, keys: Keys, changed: bool) -> Content:
    shown = Content.styled(f"{_labels(keys):{_KEYS_WIDTH}}", "bold $primary" if keys else MUTED)
    return Content.assemble(
        " ", column(title, _TITLE_WIDTH), " ", shown, (" changed" * changed, "$accent")
    )
