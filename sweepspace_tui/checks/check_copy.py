"""The copy of the project that checks run on. Only files that differ are sent to it."""

import asyncio
import json
import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from sweepspace_tui.checks.commands import INSTALL_SECONDS, CheckStep
from sweepspace_tui.checks.environment import CheckEnvironment
from sweepspace_tui.checks.results import TIMED_OUT, CheckResult, Rewrite
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible, without_escapes
from sweepspace_tui.sandbox.copy_folder import CopiedFile, FileStamp
from sweepspace_tui.sandbox.files import Files, digest_of

_BATCH_BYTES = 16 * 1024 * 1024
_SIGNALLED = range(129, 160)
# Trunk, pre-commit and version plug-ins need a repository.
_REPOSITORY = CheckStep(
    "git init -q -b main --template= && git add -Af . && git -c user.name=Sweepspace "
    "-c user.email=sweepspace@localhost -c commit.gpgSign=false -c core.hooksPath=.git/none "
    "-c gc.auto=0 -c maintenance.auto=false commit -qm Copy"
)


class InstallFailed(UserError):
    def __init__(self, results: list[CheckResult]) -> None:
        super().__init__(f"The install step {results[-1].told(2000)}")
        self.results = results


class _ManifestEntry(NamedTuple):
    digest: str
    kind: str
    size: int
    written: int

    def matches(self, stamp: FileStamp | None) -> bool:
        return bool(stamp) if self.kind == "link" else stamp == (self.size, self.written * 10**9)


class CheckCopy:
    def __init__(self, environment: CheckEnvironment) -> None:
        self.environment = environment
        self._folder = environment.folder
        self.installed_now: list[CheckResult] = []
        """Empty if the install came from the cache."""
        self._entries: dict[str, _ManifestEntry] = {}
        self._manifest = b""
        self._maybe_altered: Collection[str] | None = None
        self._prefix = re.compile(rf"(?<![\w.-]){re.escape(environment.folder.path)}[/\\]")

    async def install(self, commands: Sequence[str], files: Files) -> None:
        """Copies `files` into an empty environment and installs. Raises `InstallFailed`."""
        await self.environment.reset(with_pip=bool(commands))
        self._entries, self._maybe_altered, self.installed_now = {}, None, []
        # An image keeps only whole seconds, and what the install rewrites must still stand out.
        await self._sync(files, int(time.time()) - 60)
        await self._run(_REPOSITORY, INSTALL_SECONDS)
        for command in commands:
            self.installed_now.append(await self._run(CheckStep(command), INSTALL_SECONDS))
            if self.installed_now[-1].code:
                raise InstallFailed(self.installed_now)
        await self._write_manifest()
        await self.environment.keep_install()

    async def reload(self) -> None:
        """Reads the manifest, which another process may have changed."""
        if (self.environment.is_shared or not self._manifest) and (
            manifest := await self.environment.read_manifest()
        ) != self._manifest:
            rows = await asyncio.to_thread(json.loads, manifest)
            self._manifest, self._entries = (
                manifest,
                {name: _ManifestEntry(*row) for name, row in rows.items()},
            )

    async def check(
        self,
        files: Files,
        steps: Sequence[CheckStep],
        watched: Collection[str] = (),
        *,
        quick: bool = False,
    ) -> tuple[list[CheckResult], list[Rewrite]]:
        """Runs the steps on `files`. Returns their results and their changes to `watched` files.

        A `quick` check assumes that the last quick one changed only the files that it watched.
        """
        maybe_altered = (
            {*self._maybe_altered, *watched} if quick and self._maybe_altered is not None else None
        )
        await self._sync(files, int(time.time()), maybe_altered)
        self._maybe_altered = watched if quick else None
        results = [await self._run(step, step.seconds) for step in steps]
        rewrites = await self._rewrites(files, watched, results)
        # A failure must describe the file as it is now, and a formatter may have mended it.
        rewritten = {each.path for each in rewrites}
        outdated = [
            at
            for at, step in enumerate(steps)
            if results[at].code
            and (step.path in rewritten if step.path else rewritten and at + 1 < len(steps))
        ]
        for at in outdated:
            results[at] = await self._run(steps[at], steps[at].seconds)
        return results, await self._rewrites(files, watched, results) if outdated else rewrites

    async def _rewrites(
        self, files: Files, watched: Collection[str], results: Sequence[CheckResult]
    ) -> list[Rewrite]:
        names = [
            n for n in sorted(watched) if n in self._entries and self._entries[n].kind != "link"
        ]
        rewrites: list[Rewrite] = []
        # A command that was ended may have left half a file.
        if any(result.code == TIMED_OUT or result.code in _SIGNALLED for result in results):
            return rewrites
        for name, stamp in (await self._folder.stamps(names)).items():
            after = None if self._entries[name].matches(stamp) else await self._folder.get(name)
            # `format < file > file` leaves nothing, and that is no formatting.
            if after and digest_of(after) != self._entries[name].digest:
                with suppress(OSError):
                    before = await asyncio.to_thread(files[name].read)
                    # If it has been edited again meanwhile, that edit stands.
                    if digest_of(before) == self._entries[name].digest:
                        rewrites.append(Rewrite(name, before, after))
        return rewrites

    async def _run(self, step: CheckStep, seconds: int) -> CheckResult:
        started = time.monotonic()
        done = await self.environment.run(step.script, seconds)
        text = without_escapes(done.output).replace("\r\n", "\n")
        # A model that saw the copy's path would try to edit it.
        text = visible(self._prefix.sub("", text.replace("\r", "\n")))
        code = TIMED_OUT if done.code is None else done.code
        return CheckResult(step, code, text, time.monotonic() - started)

    async def _sync(self, files: Files, now: int, maybe_altered: set[str] | None = None) -> None:
        if gone := sorted(self._entries.keys() - files.keys()):
            await self._folder.remove(gone)
            for name in gone:
                del self._entries[name]
        names = list(
            self._entries if maybe_altered is None else maybe_altered & self._entries.keys()
        )
        stamps = await self._folder.stamps(names)
        altered = {name for name in names if not self._entries[name].matches(stamps.get(name))}
        batches = self._batches(files, altered, now)
        sent = False
        while copied := await asyncio.to_thread(lambda: next(batches, None)):
            # The manifest goes first, so that after a crash no file in the copy is unknown.
            if self.environment.is_shared:
                await self._write_manifest()
            await self._folder.put(copied)
            sent = True
        if gone and not sent and self.environment.is_shared:
            await self._write_manifest()

    def _batches(self, files: Files, altered: set[str], now: int) -> Iterator[list[CopiedFile]]:
        copied, size = [], 0
        for name, file in files.items():
            entry = self._entries.get(name)
            if (
                entry
                and name not in altered
                and (entry.digest, entry.kind) == (file.digest, file.kind)
            ):
                continue
            with suppress(FileNotFoundError):
                content = file.read()
                # Tools cache by size and whole seconds, so two versions never share a second.
                written = max(now, entry.written + 1) if entry else now
                self._entries[name] = _ManifestEntry(
                    digest_of(content), file.kind, len(content), written
                )
                copied.append(CopiedFile(name, file.kind, content, written))
                size += len(content)
            if size > _BATCH_BYTES:
                yield copied
                copied, size = [], 0
        if copied:
            yield copied

    async def _write_manifest(self) -> None:
        self._manifest = (await asyncio.to_thread(json.dumps, self._entries)).encode()
        await self.environment.write_manifest(self._manifest)
