"""Tells the tests in a change from the rest of it."""

import asyncio
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sweepspace_tui.checks.commands import words_in
from sweepspace_tui.git.diffs import Diff, FileDiff
from sweepspace_tui.git.listing import plain_path
from sweepspace_tui.git.trees import with_entries
from sweepspace_tui.work.evidence.results import own_name
from sweepspace_tui.work.evidence.table import table

SOURCE_BYTES = 4 * 1024 * 1024
MOST_RENAMED = 200

_RUN_BY = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile",)}


@dataclass(frozen=True)
class TestsAlone:
    commit: str
    """The base, with the change's tests and manifests. No branch has it."""
    files: list[str]
    """The files in which tests changed."""


def changes_code(diff: Diff) -> bool:
    """Whether it changes more than tests, manifests and prose."""
    rows = table()
    kinds = (rows.tests, rows.manifests, rows.prose)
    return any(not any(kind.search(it.path) for kind in kinds) for it in diff.files)


async def tests_alone(diff: Diff) -> TestsAlone:
    repository, rows = diff.repository, table()
    fields = await repository.git.fields(
        "diff-tree", "-r", "-z", "--no-renames", diff.old, diff.new
    )
    modified = {it.path: it for it in diff.files if it.status == "modified"}
    entries, files = [], []
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, status = details.split()
        if rows.tests.search(path):
            files += [] if status == "D" else [path]
        elif path in modified and (text := await _with_new_inline_tests(diff, modified[path])):
            blob = await repository.git.text("hash-object", "-w", "--stdin", stdin=text)
            files.append(path)
        elif status == "D" or not (rows.manifests.search(path) or _setting(path)):
            continue
        entries.append(f"{mode} {blob}\t{path}")
    tree = await with_entries(repository.git, diff.old, entries)
    return TestsAlone(await repository.write_commit(tree, [diff.old], "The tests alone"), files)


async def command_flags(diff: Diff, configured: Sequence[str]) -> list[str]:
    """Flags each file in which the change alters what the test command runs."""
    named = words_in(configured)
    named |= {file for word in named for file in _RUN_BY.get(word, ())}
    flags = []
    for file in diff.files:
        if part := _setting(file.path) or _setting(file.old_path):
            old, new = [part.findall(it.replace("\r", "")) for it in await _sides(diff, file)]
            changed = "".join(old).split() != "".join(new).split()
            # A new package brings its own test script.
            changed &= not (file.status == "added" and table().manifests.search(file.path))
        else:
            changed = file.old_path in named and not any(
                _count(table().defines, text) for text in await _sides(diff, file)
            )
        if changed:
            flags.append(f"{plain_path(file.path)}: changes the test command")
    return flags


async def weakening_flags(diff: Diff) -> list[str]:
    """Finds deleted and skipped tests in the text, for a suite that does not name its tests."""
    rows, skips, lost = table(), {}, {}
    for file in filter(_may_hold_tests, diff.files):
        old, new = await _sides(diff, file)
        lost[file.old_path] = _count(rows.defines, old) - _count(rows.defines, new)
        skips[file.path] = _count(rows.skips, new) - _count(rows.skips, old) if old else 0
    # What one file loses and another gains has only moved.
    return [
        f"{plain_path(path)}: {what} a test"
        for what, counts in (("skips", skips), ("deletes", lost))
        if sum(counts.values()) > 0
        for path, n in counts.items()
        if n > 0
    ]


async def not_renamed(diff: Diff, gone: list[str], new: list[str]) -> list[str]:
    """Those of the tests that are `gone` whose code is not that of a `new` one."""
    if not (gone and new):
        return gone
    sides = [await _sides(diff, file) for file in filter(_may_hold_tests, diff.files)]

    def bodies(tests: list[str], side: int) -> dict[str, set[str]]:
        text = "\n".join(it[side] for it in sides)
        names = list(dict.fromkeys(map(own_name, tests)))[:MOST_RENAMED]
        return {name: _bodies(name, text) for name in names if name}

    before = await asyncio.to_thread(bodies, gone, 0)
    after = set[str]().union(*(await asyncio.to_thread(bodies, new, 1)).values())
    return [test for test in gone if after.isdisjoint(before.get(own_name(test), ()))]


def _bodies(name: str, text: str) -> set[str]:
    """The indented block below each line that has the name, without its white space."""
    head = rf"(?m)^([ \t]*)(?=\S).*(?<!\w){re.escape(name)}(?!\w).*\n"
    block = r"((?:(?:\1[ \t{)].*|\r?)\n)+)"
    return {"".join(it[2].split()) for it in re.finditer(head + block, text + "\n")} - {""}


def _may_hold_tests(file: FileDiff) -> bool:
    rows = table()
    return bool(rows.tests.search(file.old_path)) or posixpath.splitext(file.path)[1] in rows.inline


def _count(pattern: re.Pattern[str], text: str) -> int:
    return sum(1 for line in text.splitlines() if pattern.search(line))


def _setting(path: str) -> re.Pattern[str] | None:
    name, settings = posixpath.basename(path), table().settings
    return next((part for file, part in settings.items() if re.fullmatch(file, name)), None)


async def _sides(diff: Diff, file: FileDiff) -> tuple[str, str]:
    """The file's text before and after."""

    async def side(old: bool) -> str:
        if (
            file.status == ("added" if old else "deleted")
            or file.binary
            or "submodule" in file.kind
        ):
            return ""
        return (await diff.blob(file, SOURCE_BYTES, old=old)).decode(errors="surrogateescape")

    return await side(old=True), await side(old=False)


async def _with_new_inline_tests(diff: Diff, file: FileDiff) -> bytes:
    """The old source with the new tests at its end. Empty if those have not changed."""
    start = table().inline.get(posixpath.splitext(file.path)[1])
    if not start:
        return b""
    old, new = await _sides(diff, file)
    before, after = start.search(old), start.search(new)
    if not after or max(len(old), len(new)) > SOURCE_BYTES // 4:
        return b""
    source, tests = old[: before.start()] if before else f"{old}\n", new[after.start() :]
    return b"" if source + tests == old else (source + tests).encode(errors="surrogateescape")
