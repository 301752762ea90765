"""Every command by name: those that work here first, then those of the other views."""

import asyncio
from collections.abc import Sequence
from typing import Generic, TypeVar

from sweepspace_tui.ui.keys.keymap import KeyAction
from sweepspace_tui.ui.keys.spelling import key_label
from sweepspace_tui.ui.kit.commands import Offer, classes_of, key_of, keymap, load_all, offers
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from sweepspace_tui.ui.kit.view import View

T = TypeVar("T")


class Palette(Picker[Offer | KeyAction | T], Generic[T]):
    COMING = "Looking in the other views…"

    def __init__(self, here: Sequence[Offer], more: Sequence[PickerItem[T]]) -> None:
        choices: list[PickerItem[Offer | KeyAction | T]] = [
            PickerItem(offer, offer.command.title, offer.command.key_label)
            for offer in here
            if offer.command.action != "palette"
        ]
        choices += [PickerItem(each.value, each.label, each.detail) for each in more]
        super().__init__("Commands", choices)
        self._here = {offer.command.name for offer in here}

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


def run_in(view: View, action: KeyAction) -> None:
    """Runs an action of a view just shown. For one that acts on a selection, names its key."""
    view.reveal(classes_of(action.group.name))
    offer = next((each for each in offers(view.screen) if each.command.name == action.name), None)
    if offer is None:
        view.notify(f"“{action.title}” does not apply just now.")
    elif action.is_among(action.group.direct):
        offer.run()
    else:
        view.notify(f"{action.title}: press {key_of(action.name)} here.")
