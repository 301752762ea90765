"""Asks whether to merge, and how."""

from sweepspace_tui.core.text import count
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.git.merging import Method
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import TextDialog


class MergeDialog(TextDialog[Method]):
    KEYS = [
        Command("y", "Merge", "choose('merge')", "Merge"),
        Command("s", "Squash into one commit", "choose('squash')", "Squash", name="squash"),
        Command(
            "r", "Rebase its commits onto the base", "choose('rebase')", "Rebase", name="rebase"
        ),
        Command("n", "No", "cancel", name="no"),
    ]

    def __init__(self, base: str, text: str, can_rebase: bool) -> None:
        text += "\nYour uncommitted work stays as it is."
        if not can_rebase:
            text += " The branch holds a merge, so it cannot be rebased."
        super().__init__(f"Merge into {base}?", text)
        self._can_rebase = can_rebase

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._can_rebase or parameters != (Method.REBASE,)

    def action_choose(self, method: str) -> None:
        self.answer(Method(method))


def extent(branch: str | None, diff: Diff | None) -> str:
    files = diff.files if diff else []
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{branch} changes {count(len(files), 'file')} (+{added:,} -{removed:,})."
