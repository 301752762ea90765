"""The checks of one run: after each of its tool calls, and before its work is committed."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sweepspace_tui.checks import linter_settings
from sweepspace_tui.checks.base import BaseCommit
from sweepspace_tui.checks.check_copies import CheckCopies, InstallDeclined
from sweepspace_tui.checks.check_copy import InstallFailed
from sweepspace_tui.checks.commands import CheckStep, steps_for
from sweepspace_tui.checks.config import SweepConfig
from sweepspace_tui.checks.installing import install_commands, install_key
from sweepspace_tui.checks.results import NOT_FOUND, CheckResult, Report, Rewrite, adds_nothing
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.listing import listing
from sweepspace_tui.sandbox.files import Files, FolderScanner, differing
from sweepspace_tui.sandbox.portable import without_links
from sweepspace_tui.store.user_files import write_atomically

MOST_FILES_AFTER_A_TOOL = 20

_INSTALL_BROKE = "The install works on the base, and fails with the changed dependency files."


class RunChecks:
    """Checks one run's folder with `config`, which the user trusted and the run cannot change."""

    def __init__(
        self,
        copies: CheckCopies,
        config: SweepConfig,
        folder: Path,
        base: BaseCommit,
        *,
        strict: bool,
    ) -> None:
        """`strict` is for a task: `blocked_dirs` holds, and linters keep the base's settings."""
        self.unchecked = ""
        """Why the project's commands will not run."""
        self.can_offer = False
        """Trunk could not be had, so a `sweep.yaml` is worth offering."""
        self.offered_config: Callable[[], Awaitable[SweepConfig | None]] | None = None
        """Gives the config that takes Trunk's place, once the user has agreed to it."""
        self._copies = copies
        self._config = config
        self._install = install_commands(config)
        self._source = FolderScanner(folder)
        self._source.tracked = base.names
        self._base = base
        self._strict = strict
        self._seen: Files = {}
        self._touched: set[str] = set()
        self._unreported: set[str] = set()
        self._on_base: dict[CheckStep, CheckResult] = {}
        self._failed_installs: dict[str, InstallFailed] = {}
        self._told: set[str] = set()
        self._deferred: dict[str, tuple[str, ...]] = {}
        self._turn = asyncio.Lock()

    @property
    def instructions(self) -> str:
        if self.unchecked:
            return ""
        commands = "\n".join(f"- {command}" for command in self._config.check)
        later = " The others run when you finish." if self._strict else ""
        return (
            "The project's checks run by themselves, in a separate copy. Those with a file name "
            "run after each of your edits, and a failure or a formatter's change appears in that "
            f"tool's result.{later}\n{commands}"
        )

    async def start(self, changed: Collection[str] = ()) -> None:
        """Records the folder's files. `changed` already differ from the base."""
        self._seen = await self._source.scan()
        if self._strict:
            added = await asyncio.to_thread(list, filter(self._base.lacks, self._seen))
            self._touched = {*changed, *added}

    async def install(self) -> None:
        """Installs for the base commit, so that a failure is never the run's fault."""
        try:
            files = await self._base.restored(self._seen, self._touched)
            async with self._copies.lease(self._install, files):
                pass
        except (UserError, OSError) as error:
            self.unchecked = str(error)

    async def after_tool(
        self,
        only: Collection[Path] | None = None,
        rewrote: Callable[[Path, bytes, bytes], Awaitable[None]] | None = None,
        tell_user: Callable[[str], None] | None = None,
        skip: Collection[Path] = (),
    ) -> str:
        """Checks what has changed since the last call, and returns what to tell the model.

        `only` names the files that the tool wrote, and `skip` those that other calls are writing.
        `rewrote` is told of each file that a formatter changed, with its bytes before and after.
        """
        if only is not None and not only:
            return ""
        async with self._turn:
            await self._take_up_offer()
            if self.unchecked and not (self._strict and self._config.blocked_dirs):
                return ""
            edited = await self._take_edits(only, skip)
            if not edited:
                return ""
            names = sorted(edited)
            report = await self._check(names[:MOST_FILES_AFTER_A_TOOL], whole_project=False)
            if rewrote:
                for each in report.rewrites:
                    await rewrote(self._source.folder / each.path, each.before, each.after)
            notes = [
                *report.notes,
                *(_note_on(r) for r in report.results if r.code and not r.blocks),
            ]
            if report.unchecked and not self.unchecked:
                notes.append(f"This edit was not checked. {report.unchecked}")
            elif len(names) > MOST_FILES_AFTER_A_TOOL and not self.unchecked:
                notes.append(
                    f"Only {MOST_FILES_AFTER_A_TOOL} of {len(names)} files were checked now."
                )
            news = [note for note in notes if note not in self._told]
            self._told.update(news)
            results = [*self._blocked_edits(edited), *report.results]
            report = replace(report, results=results, notes=news)
            if tell_user and report.for_user:
                tell_user(report.for_user)
            return report.for_model

    async def before_commit(self) -> Report:
        """Checks every file that differs from the base, and the whole project."""
        async with self._turn:
            await self._take_up_offer()
            await self._take_edits(None)
            base = await self._base.restored(self._seen, self._touched)
            changed = await asyncio.to_thread(differing, self._seen, base)
            report = await self._check(sorted(changed), whole_project=True)
            results = [*self._blocked_edits(changed), *report.results]
            return replace(report, results=results, loosened=await self._loosened(base, changed))

    async def _take_up_offer(self) -> None:
        if self.offered_config and (config := await self.offered_config()):
            self._config, self._install = config, install_commands(config)
            self.unchecked, self.offered_config = "", None
            await self._scan()
            await self.install()

    async def _scan(self) -> None:
        seen = await self._source.scan()
        self._unreported |= await asyncio.to_thread(differing, self._seen, seen)
        self._seen = seen
        if self._strict:
            self._touched |= self._unreported

    def _names(self, paths: Collection[Path]) -> set[str]:
        """The names in the folder of those `paths` that are in it. Blocks."""
        top, *real = (Path(os.path.realpath(path)) for path in (self._source.folder, *paths))
        return {path.relative_to(top).as_posix() for path in real if path.is_relative_to(top)}

    async def _take_edits(
        self, only: Collection[Path] | None, skip: Collection[Path] = ()
    ) -> set[str]:
        """The changed files that belong in this call's report. The others wait for theirs."""
        await self._scan()
        if only is None:
            edited = self._unreported - await asyncio.to_thread(self._names, skip)
        else:
            edited = await asyncio.to_thread(self._names, only)
            # A pane's checks start after its first edit, so they never saw that file change.
            edited &= self._unreported if self._strict else self._seen.keys()
        # In a shared folder, the other changes are other people's.
        self._unreported = self._unreported - edited if self._strict else set()
        self._touched |= edited
        if self._strict and edited:
            # A file that is back as the base has it is no longer the run's work.
            base = await self._base.restored(self._seen, edited)
            edited &= await asyncio.to_thread(differing, self._seen, base)
        return edited

    async def _check(self, names: Sequence[str], *, whole_project: bool) -> Report:
        if self.unchecked:
            return Report(unchecked=self.unchecked)
        files, kept, notes = await self._judged()
        names = [n for n in names if n in files and files[n].kind != "link" and n not in kept]
        steps = steps_for(self._config.check, names, whole_project=whole_project)
        if not steps:
            return Report(notes=notes)
        try:
            results, rewrites, where = await self._run(files, steps, names, anew=whole_project)
        except InstallDeclined as refusal:
            self.unchecked = str(refusal)
            return Report(unchecked=self.unchecked)
        except InstallFailed as failure:
            if self._strict:
                return Report(failure.results[-1:], notes=[*notes, _INSTALL_BROKE])
            return Report(unchecked=str(failure))
        except (UserError, OSError) as error:
            if whole_project:
                raise UserError(f"The checks could not run. {error}") from error
            return Report(unchecked=str(error))
        deferred: list[Rewrite] = []
        if not whole_project:
            rewrites, deferred = await asyncio.to_thread(self._defer_removals, rewrites)
        rewrites = await asyncio.to_thread(apply_rewrites, self._source.folder, rewrites)
        for rewrite in rewrites:
            self._seen[rewrite.path] = self._seen[rewrite.path].holding(rewrite.after)
        results = await self._compared(results)
        return Report(results, rewrites, where=where, notes=notes, deferred=deferred)

    def _defer_removals(self, rewrites: Sequence[Rewrite]) -> tuple[list[Rewrite], list[Rewrite]]:
        """Splits rewrites into those to apply now and removals to show the model.

        A fixer cannot tell an unused import or variable from one that the next edit uses.
        """
        now, deferred = [], []
        for rewrite in rewrites:
            if not (lost := rewrite.lost_words):
                now.append(rewrite)
            elif lost != self._deferred.get(rewrite.path):
                deferred.append(rewrite)
            self._deferred[rewrite.path] = lost
        return now, deferred

    async def _run(
        self,
        files: Files,
        steps: Sequence[CheckStep],
        watched: Sequence[str] = (),
        *,
        anew: bool = False,
    ) -> tuple[list[CheckResult], list[Rewrite], str]:
        """Runs the steps in a copy. A failed install is tried again only if `anew`."""
        key = await asyncio.to_thread(install_key, self._install, files)
        if key in self._failed_installs and not anew:
            raise self._failed_installs[key]
        try:
            async with self._copies.lease(self._install, files) as copy:
                self._failed_installs.pop(key, None)
                quick = bool(watched) and not anew
                return *await copy.check(files, steps, watched, quick=quick), copy.environment.where
        except InstallFailed as failure:
            self._failed_installs[key] = failure
            raise

    async def _compared(self, results: list[CheckResult]) -> list[CheckResult]:
        """Marks the failures that the base has too."""
        had = [
            r.step
            for r in results
            if r.code == NOT_FOUND
            or (r.code and (r.step.path is None or r.step.path in self._base.names))
        ]
        if any(step not in self._on_base for step in had):
            # Formatters go first there too, or their findings would differ.
            wanted = {step for step in had if step not in self._on_base}
            paths = {step.path for step in wanted if step.path in self._base.names}
            steps = [r.step for r in results if r.step in wanted or r.step.path in paths]
            files = await self._base.restored(self._seen, self._touched)
            with suppress(UserError, OSError):
                self._on_base |= {r.step: r for r in (await self._run(files, steps))[0]}
        return [
            replace(result, in_base=adds_nothing(result, self._on_base[result.step]))
            if result.step in had and result.step in self._on_base
            else result
            for result in results
        ]

    async def _judged(self) -> tuple[Files, list[str], list[str]]:
        """The files to check, the names taken from the base, and notes that say so."""
        if not self._strict:
            return self._seen, [], []
        base, commands = await self._base.restored(self._seen, self._touched), self._config.check
        changed = sorted(n for n in self._touched if base.get(n) != self._seen.get(n))
        kept = linter_settings.held_to_base(commands, changed)
        notes = [f"The checks use the base's version of {listing(kept)}."] if kept else []
        if loose := await self._loosened(base, changed):
            notes.append(
                f"The change alters how the checks are set up, in {listing(loose)}. "
                "That is right only if the task asks for it."
            )
        return await self._base.restored(self._seen, kept), kept, notes

    async def _loosened(self, base: Files, changed: Collection[str]) -> list[str]:
        if self.unchecked:
            return []
        commands, names = self._config.check, sorted(changed)
        return await asyncio.to_thread(linter_settings.loosened, commands, names, base, self._seen)

    def _blocked_edits(self, names: Collection[str]) -> list[CheckResult]:
        blocked = sorted(filter(self._config.blocks, names)) if self._strict else []
        text = f"sweep.yaml forbids changes to {listing(blocked)}. Put them back as they were."
        return [CheckResult(CheckStep("blocked_dirs"), 1, text, 0)] if blocked else []


def apply_rewrites(folder: Path, rewrites: Sequence[Rewrite]) -> list[Rewrite]:
    """Writes and returns the rewrites whose file is still as it was checked. Blocks."""
    is_inside, applied = without_links(folder), []
    for rewrite in rewrites:
        path = folder / rewrite.path
        plain = is_inside(rewrite.path) and path.is_file() and not path.is_symlink()
        if plain and path.read_bytes() == rewrite.before:
            write_atomically(path, rewrite.after)
            applied.append(rewrite)
    return applied


def _note_on(result: CheckResult) -> str:
    if result.could_not_run:
        return f"The check `{result.step.command}` cannot run here. That is not yours to mend."
    return f"`{result.step.shown}` failed before your change too, and you added nothing. Leave it."
