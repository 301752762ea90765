"""Which files import which, and which matter most because of it."""

import functools
import json
from collections import Counter
from pathlib import Path

from sweepspace_tui.codemap.cache import Cache
from sweepspace_tui.codemap.imports import Links, Project
from sweepspace_tui.codemap.languages import Language, by_name
from sweepspace_tui.codemap.manifests import Manifests, read_manifests
from sweepspace_tui.codemap.scan import Scan
from sweepspace_tui.codemap.sources import is_test

_DAMPING = 0.5
_ROUNDS = 12


class Graph:
    def __init__(self) -> None:
        self._resolved: dict[str, list[str]] = {}
        self._project = Project({}, Manifests())
        self._digests: dict[str, bytes] = {}
        self._seen: object = None

    def update(self, cache: Cache, checkout: int, folder: Path, scan: Scan) -> None:
        manifests = read_manifests(folder, scan.manifests)
        state = (manifests, cache.sql.total_changes, cache.value("PRAGMA data_version"))
        if state == self._seen:
            return
        rows = cache.sql.execute(
            """SELECT f.path, version, digest, language FROM files f JOIN versions v
               ON v.id = f.version WHERE checkout = ? AND skipped = ''""",
            (checkout,),
        ).fetchall()
        old = self._project.files
        links = {
            path: old[path] if self._digests.get(path) == digest else _links(cache, version, name)
            for path, version, digest, name in rows
        }
        self._digests = {path: digest for path, _, digest, _ in rows}
        changed = [path for path in links if links[path] != old.get(path)]
        # Most edits move nothing that other files' imports lead to.
        moved = (
            manifests != self._project.manifests
            or links.keys() != old.keys()
            or any(links[path].offers != old[path].offers for path in changed)
        )
        if moved or changed:
            self._project = Project(links, manifests)
            for path in list(self._resolved) if moved else changed:
                self._resolved.pop(path, None)
            for derived in ("imports", "imported_by", "popularity"):
                vars(self).pop(derived, None)
        self._seen = state

    def language(self, path: str) -> Language:
        return self._project.files[path].language

    def resolve(self, path: str, written: str) -> list[str]:
        """Where one import in a file leads."""
        return self._project.resolve(path, [written])

    def _imports_of(self, path: str) -> list[str]:
        if path not in self._resolved:
            self._resolved[path] = self._project.resolve(path)
        return self._resolved[path]

    @functools.cached_property
    def imports(self) -> dict[str, list[str]]:
        return {path: self._imports_of(path) for path in self._project.files}

    @functools.cached_property
    def popularity(self) -> Counter[str]:
        """How many source files import each file. Tests are left out, to save time."""
        source = (path for path in self._project.files if not is_test(path))
        return Counter(target for path in source for target in self._imports_of(path))

    @functools.cached_property
    def imported_by(self) -> dict[str, list[str]]:
        """The files that import each file, source before tests."""
        users: dict[str, list[str]] = {path: [] for path in self.imports}
        for path in sorted(self.imports, key=lambda path: (is_test(path), path)):
            for target in self.imports[path]:
                users[target].append(path)
        return users

    def ranks(self) -> dict[str, float]:
        """PageRank, in which a test's vote counts for little. The average file has about 1."""
        votes = {path: 0.2 if is_test(path) else 1.0 for path in self.imports}
        ranks = votes
        for _ in range(_ROUNDS):
            before, ranks = ranks, dict(votes)
            for path, targets in self.imports.items():
                for target in targets:
                    ranks[target] += _DAMPING * before[path] / len(targets)
        return ranks


def _links(cache: Cache, version: int, language_name: str) -> Links:
    language = by_name()[language_name]
    row = cache.sql.execute("SELECT links FROM contents WHERE version = ?", (version,)).fetchone()
    package, imports, mentions = json.loads(row[0])
    declares = []
    if language.implicit:
        query = "SELECT DISTINCT symbol FROM definitions WHERE version = ? AND depth = 0"
        declares = [name for (name,) in cache.sql.execute(query, (version,)) if "." not in name]
    return Links(language, package, imports, mentions, declares)
