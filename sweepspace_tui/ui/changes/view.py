"""The checkout's uncommitted work, with who changed each file."""

from collections.abc import Collection
from dataclasses import replace

from textual.app import ComposeResult
from textual.content import Content

from sweepspace_tui.context import excerpts
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.git.diffs import Diff, FileDiff
from sweepspace_tui.git.listing import listing
from sweepspace_tui.plugins.changes.changes import Changes, UncommittedFile, suggested_message
from sweepspace_tui.plugins.undo.records import RestoreResult
from sweepspace_tui.services import Services
from sweepspace_tui.terminal.pane import Pane
from sweepspace_tui.ui.board.change_view import ChangeView
from sweepspace_tui.ui.kit.commands import Command, key_of, with_keys
from sweepspace_tui.ui.kit.dialog import show
from sweepspace_tui.ui.kit.form import TextForm
from sweepspace_tui.ui.kit.frames import set_title
from sweepspace_tui.ui.kit.picker import PickerItem, choose
from sweepspace_tui.ui.kit.text import MUTED
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import attempt, flow
from sweepspace_tui.ui.undo.dialog import turn_choice, undo

_REFRESH_SECONDS = 2.0
_EVERYONE, _NOBODY = "\0all", "\0nobody"
_ONE_HUNK = ("added", "deleted")
_STAGED = {"all": "staged", "part": "part staged"}


class ChangesView(View):
    KEYS = [
        Command("a", "Show only one agent's files", "by_agent", "Agent"),
        Command("t", "Show only one turn's files", "by_turn", "Turn"),
        Command("s", "Stage or unstage this file", "stage", "Stage"),
        Command("c", "Commit", "commit", "Commit"),
        Command("r", "Revert this hunk", "revert_hunk", "Revert"),
        Command("u", "Undo a turn or a revert", "undo", "Undo"),
        Command("R", "Revert this file", "revert"),
        Command("+", "Stage this hunk", "stage_hunk"),
        Command("A", "Stage or unstage all the files shown", "stage_all"),
    ]

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._changes, self._checkpoints = services.changes, services.checkpoints
        self._diff = _CheckoutDiff(services)

    def compose(self) -> ComposeResult:
        yield self._diff

    def on_mount(self) -> None:
        self.set_interval(_REFRESH_SECONDS, self._refresh_if_shown)
        self.on_keys_changed()

    def on_keys_changed(self) -> None:
        """In a narrow window, the diff's own keys fill the row of hints."""
        keys = ((key_of(f"changes.{it.action}"), it.hint) for it in self.KEYS if it.hint)
        hints = (
            Content.assemble((key, "bold $primary"), (f" {hint}", MUTED)) for key, hint in keys
        )
        set_title(self._diff.front, "Diff", Content("  ").join(hints))

    def entered(self) -> None:
        self.screen.set_focus(self._diff.front)
        self._diff.reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in ("by_agent", "by_turn", "undo") or bool(self._diff.shown)

    @flow
    async def action_by_agent(self) -> None:
        changes = self._diff.everything
        names = sorted({who for it in changes for who in (*it.by, *it.maybe)})
        titles = {_EVERYONE: "Everyone", _NOBODY: "No agent", **{it: it for it in names}}
        choices = [
            PickerItem(who, one_line(title), count(len(_of(who, changes)), "file"))
            for who, title in titles.items()
        ]
        if who := await choose(self, "Whose changes?", choices):
            self._diff.narrow("" if who == _EVERYONE else titles[who], who=who)

    @flow
    async def action_by_turn(self) -> None:
        turns = [it for it in await self._checkpoints.all() if it.key and not it.folder]
        choices = [PickerItem(0, "All turns"), *(turn_choice(it, named=True) for it in turns)]
        if (chosen := await choose(self, "Which turn's changes?", choices)) == 0:
            self._diff.narrow("")
        elif chosen:
            review = await self._checkpoints.review(chosen)
            own = (it for it in review.files if it.ticked or it.path in review.unsure)
            turn = review.checkpoint
            self._diff.narrow(f"{turn.who}: {turn.title}", paths={it.path for it in own})

    @flow
    async def action_stage(self) -> None:
        await self._stage([self._diff.chosen()])

    @flow
    async def action_stage_all(self) -> None:
        await self._stage(list(self._diff.shown.values()))

    @flow
    async def action_stage_hunk(self) -> None:
        change = self._diff.chosen()
        if change.file.status in _ONE_HUNK:
            await self._stage([change])
        else:
            await attempt(self._changes.stage_hunk(change.file, *self._diff.place()))
            self._diff.reload()

    @flow
    async def action_revert(self) -> None:
        self._reverted(await attempt(self._changes.revert(self._diff.chosen().file)))

    @flow
    async def action_revert_hunk(self) -> None:
        file = self._diff.chosen().file
        if file.status in _ONE_HUNK:
            self._reverted(await attempt(self._changes.revert(file)))
        else:
            self._reverted(await attempt(self._changes.revert_hunk(file, *self._diff.place())))

    @flow
    async def action_undo(self) -> None:
        await undo(self, self._checkpoints, None)
        self._diff.reload()

    @flow
    async def action_commit(self) -> None:
        _, everything = await self._changes.read()
        staged, shown = [it for it in everything if it.staged], list(self._diff.shown.values())
        paths, left_out = ([], []) if staged else await self._changes.committable(shown)
        changes = staged or [it for it in shown if it.file.path not in left_out]
        if not changes:
            raise UserError(_left_out(left_out))
        title = f"Commit {count(len(changes), 'staged file' if staged else 'file')}"
        if agents := list(dict.fromkeys(who for it in changes for who in it.by)):
            title += f", with work by {listing(agents, 3)}"
        title += ", without hooks"
        form = _CommitForm(title, suggested_message(changes), self._changes, paths)
        if commit := await show(self, form):
            self.notify(f"Committed {commit[:7]}. {_left_out(left_out)}".strip(), markup=False)
            self._diff.reload()

    async def _stage(self, changes: list[UncommittedFile]) -> None:
        if left_out := await attempt(self._changes.toggle_staged(changes)):
            self.notify(_left_out(left_out), severity="warning", markup=False)
        self._diff.reload()

    def _reverted(self, result: RestoreResult) -> None:
        self._diff.reload()
        if result.clashes:
            raise UserError(result.clash_lines)
        way_back = with_keys("{changes.undo} takes that back.")
        self.notify(f"Reverted in {listing(result.restored)}. {way_back}", markup=False)

    def _refresh_if_shown(self) -> None:
        if self.display and self.screen.is_active:
            self._diff.reload()


class _CheckoutDiff(ChangeView):
    DEFAULT_CSS = "_CheckoutDiff.-wide > TabIndex.framed.-textual-compact { width: 30%; }"
    NOTHING = "Nothing is uncommitted. Edits by you, agents and bots show here."

    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services
        self.everything: list[UncommittedFile] = []
        self.shown: dict[str, UncommittedFile] = {}
        self._who, self._reloads, self._retitled = _EVERYONE, 0, False
        self._paths: Collection[str] | None = None

    def reload(self) -> None:
        self._reloads += 1
        self.update(self._reloads, ())

    def narrow(
        self, title: str, who: str = _EVERYONE, paths: Collection[str] | None = None
    ) -> None:
        self.files_title = f"Files · {title}" if title else "Files"
        self._who, self._paths, self._retitled = who, paths, True
        self.reload()

    def chosen(self) -> UncommittedFile:
        if not (self._file and self._file in self._files[self._at : self._at + 1]):
            raise UserError("This file is still being read. Try again.")
        return replace(self.shown[self._file.path], file=self._file)

    def place(self) -> tuple[str, int]:
        """The sign and the number of the line at the cursor."""
        line = self._patch.line
        return (line.sign, line.number) if line else ("", 0)

    async def load(self) -> Diff:
        diff, self.everything = await self._services.changes.read()
        changes = _of(self._who, self.everything)
        if self._paths is not None:
            changes = [it for it in changes if any(path in self._paths for path in it.paths)]
        self.NOTHING = _CheckoutDiff.NOTHING
        if self.everything:
            self.NOTHING = with_keys(
                "None of these is uncommitted. {changes.by_agent} shows others."
            )
        shown, narrowed = self.shown, replace(diff, files=[it.file for it in changes])
        self.shown = {it.file.path: it for it in changes}
        if narrowed == self.diff and (self.shown != shown or self._retitled):
            self._list_files()
        self._retitled = False
        return narrowed

    def note(self, file: FileDiff) -> Content:
        if not (change := self.shown.get(file.path)):
            return Content()
        return Content.assemble(
            *((f"  {one_line(who)}", "$secondary") for who in change.by),
            *((f"  {one_line(who)}?", MUTED) for who in change.maybe),
            (f"  {_STAGED[change.staged]}" if change.staged else "", "$success"),
        )

    def summary(self, file: FileDiff) -> str:
        change, said = self.shown.get(file.path), [file.summary]
        for who in change.by if change else ():
            said.append(
                f"by a command of {who}" if change and who in change.inferred else f"by {who}"
            )
        said += (f"maybe by {who}" for who in (change.maybe if change else ()))
        return ", ".join(said)

    async def changes_shown(self) -> excerpts.Excerpt:
        if not (self.diff and self.shown):
            raise UserError("Nothing has changed here yet.")
        diff, files = self.diff, {path: it.file for path, it in self.shown.items()}
        paths = [path for path, file in files.items() if not await diff.is_secret(file)]
        return await excerpts.of_paths(
            "The uncommitted changes", paths, lambda path: diff.patch(files[path])
        )

    async def send(self, text: str) -> None:
        """Puts the comment at the prompt of the file's agent. Asks which, unless that is plain."""
        workspace = self._services.workspace
        panes = [it for it in workspace.panes.all() if it.agent and it.pid]
        change = self.shown.get(self._file.path) if self._file else None
        edits = [it for it in (change.edits if change else ()) if it.edit.source != "unsure"]
        keys = {it.key for it in edits if self._who in (_EVERYONE, it.who)}
        drivers = ((it, workspace.agents.driver_of(it.id)) for it in panes)
        authors = [pane for pane, driver in drivers if driver and driver.owner.key in keys]
        bots = self._services.bots
        choices: list[PickerItem[Pane | str]] = [
            PickerItem(name, bot.title, "a bot, which starts on it at once")
            for name, bot in bots.library.bots.items()
            if not keys.isdisjoint(bots.records.run_ids(name))
        ]
        choices += (PickerItem(it, it.title) for it in authors or panes)
        if not choices:
            raise UserError("No agent is running. Start one in a pane, and comment again.")
        is_plain = len(authors) == len(choices) == 1
        chosen = authors[0] if is_plain else await choose(self, "For which agent?", choices)
        if isinstance(chosen, str):
            await attempt(bots.send(chosen, text))
            self.notify(f"Sent to {bots.library.bots[chosen].title}.", markup=False)
        elif chosen:
            chosen.prefill(text)
            self.notify(f"It is at {chosen.title}'s prompt. Enter there sends it.", markup=False)


class _CommitForm(TextForm):
    KEYS = [Command("ctrl+s", "Commit", "save", "Commit", priority=True)]
    DEFAULT_CSS = "_CommitForm TextArea { height: 10; }"

    def __init__(self, title: str, message: str, changes: Changes, paths: list[str]) -> None:
        super().__init__(title, message, numbered=False)
        self._changes, self._paths = changes, paths

    async def store(self) -> str:
        return await attempt(self._changes.commit(self.typed, self._paths))


def _of(who: str, changes: list[UncommittedFile]) -> list[UncommittedFile]:
    if who == _NOBODY:
        return [it for it in changes if not it.by]
    return [it for it in changes if who in (_EVERYONE, *it.by, *it.maybe)]


def _left_out(paths: list[str]) -> str:
    return f"Left out of git, as it may hold secrets: {listing(paths, 5)}." if paths else ""
