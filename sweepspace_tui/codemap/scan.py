"""Lists the files that belong on the map, each with a stamp that changes when it does."""

import os
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from sweepspace_tui.codemap.languages import by_name, is_mapped, language_of
from sweepspace_tui.codemap.manifests import is_manifest
from sweepspace_tui.codemap.model import MAX_FILES, UNSETTLED
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.ignore import IgnoreFile
from sweepspace_tui.core.secrets import has_secret_name
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.system.programs import ask_git
from sweepspace_tui.system.removal import LISTINGS_KEEP, is_link

MAX_TEXT_FILES = 1000
"""With more files in no known language than this, a folder holds data."""

_SETTLING_NS = 2_000_000_000
_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__"})
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")

Rules = tuple[tuple[str, IgnoreFile], ...]
"""Ignore files with the folder that each applies to, innermost first."""


@dataclass
class Scan:
    stamps: dict[str, int] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)
    """Data, documents and the like, which are not mapped."""
    manifests: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    unread: list[str] = field(default_factory=list)
    """What cannot be listed or looked at, or has a name that cannot be shown."""


@dataclass(slots=True)
class _FolderListing:
    stamp: int
    inherited: Rules
    rules: Rules
    ignore_text: str | None = None
    folders: list[str] = field(default_factory=list)
    files: list[tuple[str, os.DirEntry[str]]] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    manifests: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


class FileScanner:
    """Lists a folder's files. It caches listings, so an unchanged entry costs one `stat`."""

    def __init__(self, folder: Path) -> None:
        self._base = os.path.join(folder, "")
        self._listings: dict[str, _FolderListing] = {}
        self._exclude_files = _exclude_files(folder)
        self._excludes = ""
        self._outer_rules: Rules = ()
        self._now = 0

    def scan(self) -> Scan:
        self._now = time.time_ns()
        excludes = "\n".join(map(_read, self._exclude_files))
        if excludes != self._excludes:
            self._excludes, self._outer_rules = excludes, (("", IgnoreFile(excludes)),)
        scan = Scan()
        listings = {}
        waiting = [("", self._outer_rules)]
        while waiting:
            folder, rules = waiting.pop()
            try:
                listing = listings[folder] = self._listing(folder, rules)
            except FileNotFoundError:
                continue
            except OSError:
                scan.skipped["unreadable"] += 1
                scan.unread.append(folder or "./")
                continue
            for name in listing.folders:
                waiting.append((name, listing.rules))
            if listing.files:
                self._stamp_all(listing.files, scan)
                if len(scan.stamps) > MAX_FILES:
                    raise UserError(
                        f"{self._base} holds over {MAX_FILES:,} source files, more than the map "
                        "takes. Open a folder inside it, or list some folders in .gitignore."
                    )
            scan.others += listing.others
            scan.manifests += listing.manifests
            if listing.skipped:
                scan.skipped.update(listing.skipped)
                scan.unread += listing.unread
        self._listings = listings
        return scan

    def _stamp(self, status: os.stat_result) -> int:
        changed, written = status.st_ctime_ns, status.st_mtime_ns
        if self._now - changed < _SETTLING_NS or abs(self._now - written) < _SETTLING_NS:
            return UNSETTLED
        return hash((changed, written, status.st_size))

    def _stamp_all(self, files: list[tuple[str, os.DirEntry[str]]], scan: Scan) -> None:
        for path, entry in files:
            try:
                status = os.lstat(entry.path) if LISTINGS_KEEP else entry.stat()
            except FileNotFoundError:
                continue
            except OSError:
                scan.unread.append(path)
            else:
                scan.stamps[path] = self._stamp(status)

    def _listing(self, folder: str, inherited: Rules) -> _FolderListing:
        place = self._base + folder
        stamp = self._stamp(os.stat(place)) if LISTINGS_KEEP else UNSETTLED
        old = self._listings.get(folder)
        if old and old.inherited is not inherited:
            old = None
        if (
            old
            and old.stamp == stamp != UNSETTLED
            and (old.ignore_text is None or old.ignore_text == _read(place + ".gitignore"))
        ):
            return old
        with os.scandir(place) as found:
            entries = {entry.name: entry for entry in found}
        listing = _FolderListing(stamp, inherited, inherited)
        if folder and _is_foreign(entries):
            return listing
        if ".gitignore" in entries:
            listing.ignore_text = _read(place + ".gitignore")
            same = old and old.ignore_text == listing.ignore_text
            listing.rules = (
                old.rules
                if old and same
                else ((folder, IgnoreFile(listing.ignore_text)), *inherited)
            )
        for name, entry in entries.items():
            _sort_into(listing, folder + name, entry)
        if len(listing.files) > MAX_TEXT_FILES:
            _leave_out_text(listing)
        return listing


def _sort_into(listing: _FolderListing, path: str, entry: os.DirEntry[str]) -> None:
    name = entry.name
    is_folder = entry.is_dir(follow_symlinks=False)
    if is_folder:
        path += "/"
    if name in _NEVER_ENTERED or _is_ignored(path, listing.rules):
        return
    if is_link(entry):
        listing.skipped.append("linked")
    elif has_secret_name(path):
        # A folder called `prod.env` is no secret, but all that is in `.ssh` is.
        if is_folder and not has_secret_name(path + "file"):
            listing.folders.append(path)
        else:
            listing.skipped.append("secret")
    elif _UNPRINTABLE.search(name) or not (is_folder or entry.is_file()):
        listing.skipped.append("unreadable")
        if is_folder or entry.is_file():
            listing.unread.append(_UNPRINTABLE.sub("?", path))
    elif is_folder:
        listing.folders.append(path)
    else:
        if is_manifest(name):
            listing.manifests.append(path)
        # Rules, bots and their notes are about the project, and would outrank its code.
        if is_mapped(name) and not path.startswith(".sweepspace/"):
            listing.files.append((path, entry))
        else:
            listing.others.append(path)


def _leave_out_text(listing: _FolderListing) -> None:
    text = {path for path, _ in listing.files if language_of(path) is by_name()["Text"]}
    if len(text) > MAX_TEXT_FILES:
        listing.others += text
        listing.files = [file for file in listing.files if file[0] not in text]


def _is_foreign(entries: dict[str, os.DirEntry[str]]) -> bool:
    """Whether a folder is a Python environment, a build cache or another worktree."""
    if "pyvenv.cfg" in entries or "CACHEDIR.TAG" in entries or "conda-meta" in entries:
        return True
    return ".git" in entries and "/worktrees/" in _read(entries[".git"].path)


def _is_ignored(path: str, rules: Rules) -> bool:
    for folder, file in rules:
        verdict = file.ignores(path[len(folder) :])
        if verdict is not None:
            return verdict
    return False


def _read(path: str) -> str:
    return read_small_or_empty(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _exclude_files(folder: Path) -> list[str]:
    """The user's own ignore file and the repository's, weakest first."""
    if not (folder / ".git").exists():
        return []
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    personal = ask_git(folder, "config", "--path", "core.excludesFile") or f"{config}/git/ignore"
    own = ask_git(folder, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    return [str(folder / personal), str(folder / own)]
