"""Saves every file of a project, whatever git makes of it. All of it blocks."""

import os
import re
import stat
import time
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from sweepspace_tui.plugins.undo.store import MAX_FILE_BYTES, ContentStore, FileVersion, link_key
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.system.removal import is_real_folder, long_path

MAX_FILES = 300_000
MAX_COPIED_BYTES = 2 * 1024**3
MAX_FOLDER_FILES = 2_000
MAX_FOLDER_BYTES = 256 * 1024**2
"""How much of one generated folder is copied. The rest of it is linked."""
MAX_IGNORED_FILES = 20_000
MAX_IGNORED_BYTES = 1024**3
"""The same for another ignored folder, which may hold data that no tool can make again."""

LATEST = "latest"
"""The name of the newest whole snapshot."""

_GENERATED = re.compile(
    r"node_modules|\.?venv|\.tox|\.nox|__pycache__|.*\.egg-info|\.(\w+[_-])?cache|\.gradle|\.git"
)
_MARKERS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})
_SETTLED_NS = 2_000_000_000
"""A file changed this recently could change again within the same tick of its clock."""


class VersionChange(NamedTuple):
    path: str
    old: FileVersion | None
    new: FileVersion | None


@dataclass
class ProjectSnapshot:
    versions: dict[str, FileVersion] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)
    """What was there, but was not looked at. A folder ends in a slash."""
    generated: set[str] = field(default_factory=set)
    """Folders that look like a tool's. That decides how they are saved and listed, not whether."""
    ignored: set[str] = field(default_factory=set)
    """The folders that git ignores."""
    stamps: dict[str, str] = field(default_factory=dict)
    """What each copied file's status was, so that the next snapshot need not read it."""

    @classmethod
    def load(cls, store: ContentStore, name: str) -> Self | None:
        if (saved := store.read_document(name)) is None:
            return None
        versions = {path: FileVersion(*each) for path, each in saved["versions"].items()}
        sets = (set(saved[name]) for name in ("left_out", "generated", "ignored"))
        return cls(versions, next(sets), next(sets), next(sets), saved["stamps"])

    def save(self, store: ContentStore, name: str = "") -> str:
        """Returns the name of its document."""
        name = name or os.urandom(8).hex()
        fields = {key: list(it) if isinstance(it, set) else it for key, it in vars(self).items()}
        store.write_document(name, fields)
        return name

    def leaves_out(self, path: str) -> bool:
        return path in self.left_out or bool(folder_among(path, self.left_out))

    def with_files(self, files: Mapping[str, FileVersion | None]) -> Self:
        """A copy in which these files have these versions. None is no file."""
        if not files:
            return self
        versions, stamps = dict(self.versions), dict(self.stamps)
        for path, version in files.items():
            stamps.pop(path, None)
            versions.pop(path, None)
            versions |= {path: version} if version else {}
        return replace(self, versions=versions, stamps=stamps, left_out=self.left_out - set(files))

    def where_same_as(self, other: "ProjectSnapshot") -> Self:
        """A copy that leaves out each file on which the two differ."""
        differing = {path for path, _ in self.versions.items() ^ other.versions.items()}
        rest = self.with_files(dict.fromkeys(differing))
        return replace(rest, left_out=self.left_out | other.left_out | differing)

    def changes_to(self, later: "ProjectSnapshot") -> list[VersionChange]:
        old, new = self.versions, later.versions
        paths = sorted({path for path, _ in old.items() ^ new.items()})
        return [
            VersionChange(path, old.get(path), new.get(path))
            for path in paths
            # What was not looked at must not seem new, or undo would delete it.
            if path in old or not self.leaves_out(path)
        ]


def folders_above(path: str) -> Iterator[str]:
    """Outermost first, each with its slash."""
    at = 0
    while at := path.find("/", at) + 1:
        yield path[:at]


def folder_among(path: str, folders: Collection[str]) -> str:
    """The outermost of `folders` that holds `path`. Empty if none does."""
    return next((each for each in folders_above(path) if each in folders), "") if folders else ""


def repository_of(path: str) -> str:
    """The `.git/` of a nested repository that is or holds `path`. Empty if there is none."""
    above, found, _ = f"{path}/".partition("/.git/")
    return found and above + found


def path_of(root: Path, name: str) -> Path:
    return Path(long_path(root / name))


def status_of(root: Path, name: str) -> os.stat_result | None:
    """None where the project has nothing of that name. Raises `OSError`."""
    path = path_of(root, name)
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        if is_real_folder(path.parent):
            raise
        return None
    return status if is_real_folder(path.parent) else None


def stamp_of(status: os.stat_result, *, if_settled: bool = False) -> str:
    """Differs once the file has changed. With `if_settled`, empty while that is not yet sure."""
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    if if_settled and changed >= time.time_ns() - _SETTLED_NS:
        return ""
    return f"{link_key(status)}-{status.st_ctime_ns}"


def save_file(root: Path, name: str, store: ContentStore) -> FileVersion | None:
    """Saves one file as it is now. Raises `OSError`."""
    status = status_of(root, name)
    return store.save(str(path_of(root, name)), status) if status else None


def take_snapshot(
    root: Path, store: ContentStore, ignored: set[str], earlier: ProjectSnapshot, *, ends: bool
) -> ProjectSnapshot:
    """`earlier` spares reading unchanged files. With `ends`, it is the start of the same turn."""
    store.prepare()
    snapshot = ProjectSnapshot(ignored=ignored)
    found = _list_files(root, snapshot)
    held, settled = store.keys(), time.time_ns() - _SETTLED_NS
    files, sizes, total = Counter[str](), Counter[str](), 0
    # Large files last, so that they do not use up the room of many small ones.
    for name, status, folder in sorted(found, key=lambda each: each[1].st_size >> 20):
        key, known, size = link_key(status), earlier.versions.get(name), status.st_size
        copy = size <= MAX_FILE_BYTES and total + size <= MAX_COPIED_BYTES
        if folder in snapshot.generated:
            copy &= files[folder] < MAX_FOLDER_FILES and sizes[folder] + size <= MAX_FOLDER_BYTES
        elif folder:
            # Only small files cost more by their number than by their size.
            copy &= files[folder] < MAX_IGNORED_FILES or size >= 1 << 20
            copy &= sizes[folder] + size <= MAX_IGNORED_BYTES
        if ends and known:
            # Saved the other way, an unchanged file would look changed.
            copy = known.key != key and (copy or not known.is_hard_link)
        if copy:
            files[folder] += 1
            sizes[folder] += size
            total += size
        stamp = stamp_of(status)
        version: FileVersion | None
        if known and known.key in held and earlier.stamps.get(name) == stamp:
            version = known
        elif not copy and stat.S_ISREG(status.st_mode) and (ends or key in held):
            version = FileVersion(status.st_mode, key)
        else:
            try:
                version = store.save(long_path(f"{root}/{name}"), status, copy=copy)
            except OSError:
                version = None
        if version is None:
            snapshot.left_out.add(name)
            continue
        snapshot.versions[name] = version
        if not version.is_hard_link and max(status.st_ctime_ns, status.st_mtime_ns) < settled:
            snapshot.stamps[name] = stamp
    if ends and snapshot.left_out:
        _follow_up(root, store, earlier, snapshot)
    return snapshot


def _follow_up(
    root: Path, store: ContentStore, start: ProjectSnapshot, end: ProjectSnapshot
) -> None:
    """Looks for each file of the start that the end left out, so that it does not seem deleted."""
    for name in filter(end.leaves_out, start.versions.keys() - end.versions.keys()):
        try:
            version = save_file(root, name, store)
        except OSError:
            version = start.versions[name]
        if version:
            end.versions[name] = version


def _list_files(root: Path, snapshot: ProjectSnapshot) -> list[tuple[str, os.stat_result, str]]:
    """Notes folders in `snapshot`. Returns each file with its ignored or generated folder."""
    root = Path(long_path(root))
    skipped = {str(root / ".git"), long_path(os.path.realpath(app_dir()))}
    files: list[tuple[str, os.stat_result, str]] = []
    # The project's own folders come first, in case the limit is reached.
    own, others = deque([("", "")]), deque[tuple[str, str]]()
    while own or others:
        folder, bulk = (own or others).popleft()
        try:
            if len(files) + len(snapshot.versions) >= MAX_FILES:
                raise OSError
            with os.scandir(root / folder) as listing:
                entries = {each.name: each.path for each in listing if each.path not in skipped}
        except OSError:
            if not folder:
                raise
            snapshot.left_out.add(folder)
            continue
        looks_generated = _GENERATED.fullmatch(folder[:-1].rpartition("/")[2])
        if folder and (looks_generated or not _MARKERS.isdisjoint(entries)):
            if not folder_among(folder, snapshot.generated):
                snapshot.generated.add(folder)
            bulk = bulk or folder
        for entry in sorted(entries):
            name = folder + entry
            try:
                status = os.lstat(entries[entry])
            except FileNotFoundError:
                continue
            except OSError:
                snapshot.left_out |= {name, f"{name}/"}
                continue
            if not stat.S_ISDIR(status.st_mode):
                files.append((name, status, bulk))
            elif os.name == "nt" and not is_real_folder(root / name):
                snapshot.left_out |= {name, f"{name}/"}
            else:
                snapshot.versions[name] = FileVersion(status.st_mode, "")
                inner = f"{name}/"
                within = bulk or (inner if inner in snapshot.ignored else "")
                (others if within else own).append((inner, within))
    return files
