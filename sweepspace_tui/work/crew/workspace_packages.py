"""The packages of a pnpm, npm, Yarn or Bun workspace that their siblings import as a build."""

import asyncio
import json
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from sweepspace_tui.git.command import Git, as_input
from sweepspace_tui.work.crew.recipes import read_manifest, table_at

# Git misreads an exclusion when all the other pathspecs share a folder, so one is at the top.
_FILES = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", "package.json")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ENTRY_POINTS = ("main", "module", "exports", "types", "bin")
_NOT_SOURCE = ("**/test/**", "**/tests/**", "**/__tests__/**", "**/*.test.*", "**/*.spec.*")


@dataclass(frozen=True)
class WorkspacePackage:
    folder: str
    """From the top of the worktree."""
    changed: int
    """When its source, or that of a sibling that it needs, last changed."""
    built: int
    """When an entry point was last written. 0 if there is none."""
    outputs: frozenset[str]
    """The package's own files and folders that are, or hold, an entry point."""


async def package_folders(git: Git) -> list[str]:
    """The workspace's packages, with "" for its top. Empty if it is no workspace."""
    patterns = await asyncio.to_thread(_patterns, git.folder)
    return list(map(posixpath.dirname, await git.fields(*_FILES, *patterns))) if patterns else []


async def built_packages(git: Git) -> list[WorkspacePackage]:
    """Each comes after those that it needs. A build is an entry point that git ignores."""
    top = git.folder
    folders = await package_folders(git)
    manifests = await asyncio.to_thread(
        lambda: {it: read_manifest(top / it / "package.json", json.loads) for it in folders}
    )
    named = {str(manifest.get("name")): it for it, manifest in manifests.items() if it}
    needs = {
        it: [named[name] for key in _DEPENDENCIES for name in table_at(data, key) if name in named]
        for it, data in manifests.items()
    }
    order: dict[str, None] = {}
    seen: set[str] = set()

    def visit(folder: str) -> None:
        if folder not in seen:
            seen.add(folder)
            for needed in needs[folder]:
                visit(needed)
            order[folder] = None

    for needed in needs.values():
        for folder in needed:
            visit(folder)
    entries = {it: _entry_points(it, manifests[it]) for it in order}
    if not any(entries.values()):
        return []
    asked = as_input(name for names in entries.values() for name in names)
    ignored = set(await git.fields("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1, 128)))
    sources = await git.fields(
        *_FILES,
        *(f":(literal){it}" for it in order),
        *(f":(glob,exclude){it}" for it in _NOT_SOURCE),
    )

    def dated() -> list[WorkspacePackage]:
        changed = dict.fromkeys(order, 0)
        for name in sources:
            parent = posixpath.dirname(name)
            # A folder's time shows a removal, but a package's own moves with each build.
            time = _newest(top, [name] if parent in changed else [name, parent])
            while parent and parent not in changed:
                parent = posixpath.dirname(parent)
            changed[parent] = max(changed.get(parent, 0), time)
        packages = []
        for it in order:
            changed[it] = max(changed[each] for each in (it, *needs[it]))
            if outputs := ignored.intersection(entries[it]):
                inner = (
                    name.removeprefix(f"{it}/") for name in outputs if name.startswith(f"{it}/")
                )
                tops = frozenset(f"{it}/{name.partition('/')[0]}" for name in inner if name)
                packages.append(WorkspacePackage(it, changed[it], _newest(top, outputs), tops))
        return packages

    return await asyncio.to_thread(dated)


def _patterns(top: Path) -> list[str]:
    """Pathspecs for the manifests of the workspace's packages."""
    listed = read_manifest(top / "package.json", json.loads).get("workspaces")
    with suppress(yaml.YAMLError):
        listed = read_manifest(top / "pnpm-workspace.yaml", yaml.safe_load) or listed
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    return [
        f":(glob{',exclude' * it.startswith('!')}){pattern}"
        for it in (map(str, listed) if isinstance(listed, list) else ())
        if _is_inside(pattern := posixpath.normpath(f"{it.removeprefix('!')}/package.json"))
    ]


def _entry_points(folder: str, manifest: dict[str, Any]) -> list[str]:
    """None for a package that cannot be built. For `dist/*.js`, the folder stands in."""
    if "build" not in table_at(manifest, "scripts"):
        return []
    names = _strings([manifest.get(key) for key in _ENTRY_POINTS])
    paths = (posixpath.normpath(f"{folder}/{name}") for name in names)
    plain = (f"{posixpath.dirname(it.partition('*')[0])}/" if "*" in it else it for it in paths)
    return list(filter(_is_inside, plain))


def _is_inside(path: str) -> bool:
    return not path.startswith(("/", "..")) and "\0" not in path


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _newest(top: Path, names: Iterable[str]) -> int:
    times = [0]
    for name in names:
        with suppress(OSError):
            times.append((top / name).lstat().st_mtime_ns)
    return max(times)
