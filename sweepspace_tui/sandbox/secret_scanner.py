"""Finds the files with secret names and the repositories in a folder, before each command."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from sweepspace_tui.core.secrets import has_secret_name
from sweepspace_tui.system.removal import LISTINGS_KEEP, is_link

_INSTALLED = frozenset({".git", "node_modules", "site-packages", "__pycache__"})
_SETTLED_NS = 2_000_000_000
"""A folder changed this recently could change again within the same tick of its clock."""


@dataclass
class ScanResult:
    secrets: list[Path] = field(default_factory=list)
    checkouts: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    changed_ns: int
    folders: list[str]
    secrets: list[str]
    is_checkout: bool


class SecretScanner:
    """Walks folders, and lists again only those that have changed. Blocks."""

    def __init__(self) -> None:
        self._listings: dict[tuple[str, int], Listing] = {}

    def of(self, top: Path, *, deep: bool = True, root: str | None = None) -> ScanResult:
        """Scans `top`. Paths are judged relative to `root`, which is `top` unless given."""
        inside = len(str(top) if root is None else root)
        findings, pending = ScanResult(), [str(top)]
        while pending:
            folder = pending.pop()
            try:
                listing = self._listing(folder, inside)
            except OSError:
                continue
            if listing.secrets:
                findings.secrets += map(Path, listing.secrets)
            if listing.is_checkout:
                findings.checkouts.append(Path(folder))
            if deep:
                pending += listing.folders
        return findings

    def _listing(self, folder: str, inside: int) -> Listing:
        changed_ns = os.stat(folder).st_ctime_ns
        known = self._listings.get((folder, inside))
        if known and known.changed_ns == changed_ns:
            return known
        with os.scandir(folder) as found:
            entries = list(found)
        listing = Listing(
            changed_ns,
            [
                e.path
                for e in entries
                if e.is_dir(follow_symlinks=False) and not is_link(e) and e.name not in _INSTALLED
            ],
            [e.path for e in entries if has_secret_name(e.path[inside:]) and not os.path.isdir(e)],
            any(entry.name == ".git" for entry in entries),
        )
        if LISTINGS_KEEP and time.time_ns() - changed_ns > _SETTLED_NS:
            self._listings[folder, inside] = listing
        return listing
