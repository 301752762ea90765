"""Every command by name: those that work here first, then those of the other views."""

import asyncio
from collections.abc import Sequence
from typing import Generic, TypeVar

from sweepspace_tui.ui.keys.keymap import KeyAction
from sweepspace_tui.ui.keys.spelling import key_label
from sweepspace_tui.ui.kit.commands import (
    BoundCommand,
    available_commands,
    classes_of,
    key_of,
    keymap,
    load_all,
)
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.kit.view import View

T = TypeVar("T")


class Palette(Picker[BoundCommand | KeyAction | T], Generic[T]):
    COMING = "Looking in the other views…"

    def __init__(self, here: Sequence[BoundCommand], more: Sequence[PickerItem[T]]) -> None:
        choices: list[PickerItem[BoundCommand | KeyAction | T]] = [
            PickerItem(bound, bound.command.title, bound.command.key_label)
            for bound in here
            if bound.command.action != "palette"
        ]
        choices += [PickerItem(each.value, each.label, each.detail) for each in more]
        super().__init__("Commands", choices)
        self._here = {bound.command.name for bound in here}

    def on_screen_resume(self) -> None:
        self._loading = self.run_worker(self._add_the_rest())

    async def action_choose(self) -> None:
        if not await self.highlighted():
            await self._loading.wait()
        await super().action_choose()

    async def _add_the_rest(self) -> None:
        await asyncio.to_thread(load_all)
        in_force = keymap()
        rest = [each for each in in_force.actions.values() if each.name not in self._here]
        self._here |= {each.name for each in rest}
        choices = list(self.choices)
        for action in rest:
            if action.group.view:
                keys = map(key_label, in_force.keys(action.name)[:1])
                choices.append(
                    PickerItem(action, action.title, " · ".join([*keys, action.group.title]))
                )
        await self.offer(choices)


async def run_in(view: View, action: KeyAction) -> None:
    """Runs an action of a view just shown. For one that acts on a selection, names its key."""
    await view.reveal(classes_of(action.group.name))
    here = available_commands(view.screen)
    bound = next((each for each in here if each.command.name == action.name), None)
    if bound is None:
        view.notify(f"“{action.title}” does not apply just now.")
    elif action.is_among(action.group.direct):
        bound.run()
    else:
        view.notify(f"{action.title}: press {key_of(action.name)} here.")
