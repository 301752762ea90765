"""The map on disk. It can be deleted at any time, and several processes may use it at once.

A version is one content of one path. The project and its worktrees are checkouts that point at
versions, so they share all that is the same in them.
"""

import hashlib
import itertools
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sweepspace_tui.codemap.languages import FOLDER
from sweepspace_tui.codemap.model import Definition
from sweepspace_tui.codemap.sources import SourceFile, is_test
from sweepspace_tui.codemap.words import search_rows
from sweepspace_tui.system.private_folders import make_private

COLUMNS = ", ".join(f"d.{name}" for name in Definition._fields)
"""Selects a `Definition` from `definitions d`."""

_BUSY_SECONDS = 60
# The search tables keep no text, so a row is deleted by giving its words again.
_WORDS = "fts5(name, owner, path, body, content='', tokenize='porter unicode61')"
_SCHEMA = (
    "TABLE checkouts (id INTEGER PRIMARY KEY AUTOINCREMENT, folder BLOB UNIQUE)",
    """TABLE files (checkout INTEGER, path TEXT, stamp INTEGER, version INTEGER,
        PRIMARY KEY (checkout, path)) WITHOUT ROWID""",
    "INDEX files_by_version ON files (version, checkout)",
    """TABLE versions (id INTEGER PRIMARY KEY, path TEXT, digest BLOB, skipped TEXT,
        symbols INTEGER, language TEXT, UNIQUE (path, digest))""",
    "TABLE contents (version INTEGER PRIMARY KEY, links TEXT, text TEXT)",
    """TABLE definitions (id INTEGER PRIMARY KEY, version INTEGER, symbol TEXT,
        name TEXT COLLATE NOCASE, kind TEXT, line INTEGER, end_line INTEGER, first_line INTEGER,
        depth INTEGER)""",
    "INDEX definitions_by_version ON definitions (version)",
    "INDEX definitions_by_name ON definitions (name)",
    f"VIRTUAL TABLE source_words USING {_WORDS}",
    f"VIRTUAL TABLE test_words USING {_WORDS}",
    "VIRTUAL TABLE source_terms USING fts5vocab(source_words, row)",
)
_SHAPED_BY = (
    "blocks",
    "cache",
    "embedded",
    "extract",
    "headings",
    "languages",
    "python_outline",
    "sources",
    "words",
)


def cache_file(folder: Path) -> Path:
    """The cache's path. It holds a hash of the code that fills it, so releases share none."""
    files = [*(FOLDER / f"{name}.py" for name in _SHAPED_BY), FOLDER / "languages.toml"]
    files += sorted(FOLDER.glob("queries/*.scm"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return folder / f"map-{digest.hexdigest()[:12]}.db"


def discard(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):
            file.unlink()


class Cache:
    def __init__(self, file: Path) -> None:
        make_private(file.parent)
        discard(old for old in file.parent.glob("map-*.db*") if not old.name.startswith(file.name))
        self._file = file
        self.sql = sqlite3.connect(
            file, isolation_level=None, timeout=_BUSY_SECONDS, cached_statements=16
        )
        try:
            self._identity = file.stat().st_ino
            self._prepare()
        except BaseException:
            self.sql.close()
            raise

    def _prepare(self) -> None:
        self.sql.execute("PRAGMA page_size = 16384")
        for attempts_left in reversed(range(100)):
            try:
                self.sql.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # SQLite does not wait for this one lock when two processes start together.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                    raise
                time.sleep(0.05)
        for setting in ("synchronous = NORMAL", "cache_size = -16000", "wal_autocheckpoint = 1250"):
            self.sql.execute(f"PRAGMA {setting}")
        if not self.value("PRAGMA user_version"):
            with self._writing():
                if not self.value("PRAGMA user_version"):
                    for statement in _SCHEMA:
                        self.sql.execute(f"CREATE {statement}")
                    # Merging segments four at a time rewrites a cold index several times over.
                    for table in ("source_words", "test_words"):
                        self._insert(f"{table} ({table}, rank)", [("automerge", 15)])
                    self.sql.execute("PRAGMA user_version = 1")

    def close(self) -> None:
        self.sql.close()

    def is_in_place(self) -> bool:
        try:
            return self._file.stat().st_ino == self._identity
        except OSError:
            return False

    def value(self, query: str, *values: object) -> int:
        row = self.sql.execute(query, values).fetchone()
        return int(row[0] or 0) if row else 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Opens a read transaction, which other processes' writes do not change."""
        self.sql.execute("BEGIN")
        with self.sql:
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self.sql.execute("BEGIN IMMEDIATE")
        with self.sql:
            yield

    def checkout(self, folder: Path) -> int:
        """The folder's id. Checkouts whose folders are gone are forgotten."""
        name = os.fsencode(folder)
        known = dict(self.sql.execute("SELECT folder, id FROM checkouts"))
        for other, number in known.items():
            if not os.path.isdir(other):
                paths = self.sql.execute("SELECT path FROM files WHERE checkout = ?", (number,))
                self.remove(number, [path for (path,) in paths])
                self.sql.execute("DELETE FROM checkouts WHERE id = ?", (number,))
        if name not in known:
            self.sql.execute("INSERT OR IGNORE INTO checkouts (folder) VALUES (?)", (name,))
        return self.value("SELECT id FROM checkouts WHERE folder = ?", name)

    def digests(self, paths: Sequence[str]) -> set[tuple[str, bytes]]:
        marks = ",".join("?" * len(paths))
        query = f"SELECT path, digest FROM versions WHERE path IN ({marks})"
        return set(self.sql.execute(query, paths))

    def text(self, version: int) -> str:
        query = "SELECT text FROM contents WHERE version = ?"
        return str(self.sql.execute(query, (version,)).fetchone()[0])

    def definitions(self, version: int) -> list[Definition]:
        """A file's definitions in order, starting with the one that stands for the file itself."""
        query = f"SELECT {COLUMNS} FROM definitions d WHERE version = ? ORDER BY id"
        return list(map(Definition._make, self.sql.execute(query, (version,))))

    def store(self, checkout: int, sources: Sequence[SourceFile]) -> list[SourceFile]:
        """Stores the sources. Returns those whose version another process dropped meanwhile."""
        rows: dict[str, list[Sequence[object]]] = {}
        lost = []
        with self._writing():
            paths = [source.path for source in sources]
            marks = ",".join("?" * len(paths))
            query = f"SELECT path, digest, id FROM versions WHERE path IN ({marks})"
            versions = {(path, digest): id for path, digest, id in self.sql.execute(query, paths)}
            version_ids = itertools.count(self.value("SELECT max(id) FROM versions") + 1)
            definition_ids = itertools.count(self.value("SELECT max(id) FROM definitions") + 1)
            for source in sources:
                version = versions.pop((source.path, source.digest), None)
                if version is None and source.text is None and not source.skipped:
                    lost.append(source)
                    continue
                if version is None:
                    version = next(version_ids)
                    _add_rows(rows, source, version, definition_ids)
                rows.setdefault("files", []).append((checkout, source.path, source.stamp, version))
            for table, values in rows.items():
                self._insert(table, values)
            self._drop_unused(versions.values())
        return lost

    def remove(self, checkout: int, paths: Sequence[str]) -> None:
        with self._writing():
            versions = []
            for path in paths:
                where = "FROM files WHERE checkout = ? AND path = ?"
                versions.append(self.value(f"SELECT version {where}", checkout, path))
                self.sql.execute(f"DELETE {where}", (checkout, path))
            self._drop_unused(versions)

    def _insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        verb = "REPLACE" if table == "files" else "INSERT"
        self.sql.executemany(f"{verb} INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)

    def _drop_unused(self, versions: Iterable[int]) -> None:
        for version in versions:
            row = self.sql.execute("SELECT path, skipped FROM versions WHERE id = ?", (version,))
            path, skipped = row.fetchone() or (None, None)
            if not path or self.value("SELECT 1 FROM files WHERE version = ?", version):
                continue
            if not skipped:
                first = self.value("SELECT min(id) FROM definitions WHERE version = ?", version)
                words = search_rows(path, self.text(version), self.definitions(version))
                table = _words_table(path)
                self._insert(
                    f"{table} ({table}, rowid, name, owner, path, body)",
                    [("delete", number, *row) for number, row in enumerate(words, first)],
                )
            self.sql.execute("DELETE FROM definitions WHERE version = ?", (version,))
            self.sql.execute("DELETE FROM contents WHERE version = ?", (version,))
            self.sql.execute("DELETE FROM versions WHERE id = ?", (version,))


def _words_table(path: str) -> str:
    return "test_words" if is_test(path) else "source_words"


def _add_rows(
    rows: dict[str, list[Sequence[object]]], source: SourceFile, version: int, ids: Iterator[int]
) -> None:
    symbols = max(0, len(source.definitions) - 1)
    rows.setdefault("versions", []).append(
        (version, source.path, source.digest, source.skipped, symbols, source.language)
    )
    if source.skipped:
        return
    rows.setdefault("contents", []).append((version, source.links, source.text))
    definitions = rows.setdefault("definitions", [])
    words = rows.setdefault(f"{_words_table(source.path)} (rowid, name, owner, path, body)", [])
    for definition, row, number in zip(source.definitions, source.rows, ids, strict=False):
        definitions.append((number, version, *definition))
        words.append((number, *row))
