"""SQLite databases with numbered migrations."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, Self, TypeVar

import aiosqlite

from sweepspace_tui.core.errors import UserError, disk_is_full, is_full
from sweepspace_tui.store import damage
from sweepspace_tui.store.rows import from_row, storable

Kind = Literal["project", "shared"]
Values = Sequence[object]
T = TypeVar("T")

_MIGRATIONS = Path(__file__).parent / "migrations"
_BUSY_SECONDS = 30
_MACHINE_FAULTS = (
    sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PERM,
)  # fmt: skip


class Database:
    """Each statement is its own transaction, on disk before the call returns.

    Trouble with the file or its disk is a `UserError`.
    """

    def __init__(self, connection: aiosqlite.Connection, path: Path, repair: str = "") -> None:
        self.repair = repair
        """What to tell the user, if the file was damaged."""
        self._connection = connection
        self._path = path
        self._turn = asyncio.Lock()

    @classmethod
    async def open(cls, path: Path, kind: Kind) -> Self:
        with _in_words(path):
            repair = await asyncio.to_thread(_prepare, path, kind)
            connection = await aiosqlite.connect(path, isolation_level=None, timeout=_BUSY_SECONDS)
            connection.row_factory = sqlite3.Row
            await connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
        return cls(connection, path, repair)

    async def close(self) -> None:
        await self._connection.close()

    async def rows(self, sql: str, values: Values = ()) -> list[sqlite3.Row]:
        with _in_words(self._path):
            async with self._turn:
                return list(await self._connection.execute_fetchall(sql, values))

    async def row(self, sql: str, values: Values = ()) -> sqlite3.Row | None:
        return next(iter(await self.rows(sql, values)), None)

    async def execute(self, sql: str, values: Values = ()) -> int:
        """Returns the id of the row that an INSERT made."""
        with _in_words(self._path):
            async with self._turn, self._connection.execute(sql, values) as cursor:
                return cursor.lastrowid or 0

    async def select(self, kind: type[T], sql: str, values: Values = ()) -> list[T]:
        """Each row as a dataclass of that kind."""
        return [from_row(kind, row) for row in await self.rows(sql, values)]

    async def insert(self, table: str, /, *, replace: bool = False, **values: object) -> int:
        """Returns the row's id. With `replace`, it takes the place of a row with its key."""
        verb, marks = "REPLACE" if replace else "INSERT", ", ".join("?" * len(values))
        sql = f"{verb} INTO {table} ({', '.join(values)}) VALUES ({marks})"
        return await self.execute(sql, list(map(storable, values.values())))

    async def update(self, table: str, row_id: int, /, **values: object) -> None:
        sql = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in values)} WHERE id = ?"
        await self.execute(sql, [*map(storable, values.values()), row_id])

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator["Database"]:
        """All or nothing. Inside the block, use only the database that it yields."""
        with _in_words(self._path):
            async with self._turn:
                try:
                    await self._connection.execute("BEGIN IMMEDIATE")
                    yield Database(self._connection, self._path)
                    await self._connection.commit()
                except BaseException:
                    await asyncio.shield(self._connection.rollback())
                    raise


@contextmanager
def _in_words(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if damage.is_damage(error):
            damage.suspect(path)
            raise UserError(
                f"{path} is damaged. Run `sweepspace stop` and start again: the file is then kept, "
                "and Sweepspace goes on with what can be read."
            ) from error
        if code not in _MACHINE_FAULTS:
            raise
        if code == sqlite3.SQLITE_FULL or is_full(path.parent):
            raise UserError(disk_is_full(path)) from error
        raise UserError(
            f"{path} cannot be used ({error}). Check that you may write there, and that no other "
            "program holds the file."
        ) from error


def _prepare(path: Path, kind: Kind) -> str:
    """Returns what to tell the user about a repair."""
    try:
        if _migrate(path, kind):
            return ""
    except sqlite3.Error as error:
        if not damage.is_damage(error):
            raise
    return damage.set_aside(path, lambda fresh: _migrate(fresh, kind))


def _migrate(path: Path, kind: Kind) -> bool:
    """Applies the missing migrations. False, with nothing changed, if the file is damaged."""
    scripts = {int(file.name[:3]): file for file in (_MIGRATIONS / kind).glob("*.sql")}
    latest = max(scripts, default=0)
    # Closing a file drops this process's locks on it, so one that exists is not opened.
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    with closing(sqlite3.connect(path, isolation_level=None, timeout=_BUSY_SECONDS)) as database:
        # Hosts share one database, so the version is read under the write lock.
        database.execute("BEGIN IMMEDIATE")
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > latest:
            raise UserError(
                f"{path} was written by a newer Sweepspace (format {version}; this one reads up "
                f"to {latest}). Nothing was changed. Upgrade Sweepspace to open it."
            )
        if not damage.is_sound(database, path):
            return False
        for number in sorted(number for number in scripts if number > version):
            for statement in _statements(scripts[number].read_text(encoding="utf-8")):
                database.execute(statement)
            database.execute(f"PRAGMA user_version = {number}")
        database.execute("COMMIT")
        # This one does not wait for the lock. The host that holds it comes here next.
        with suppress(sqlite3.OperationalError):
            database.execute("PRAGMA journal_mode = WAL")
    return True


def _statements(script: str) -> list[str]:
    """Splits a script, since `executescript` would commit first and give up the lock."""
    statements = [""]
    for line in script.splitlines(keepends=True):
        statements[-1] += line
        if sqlite3.complete_statement(statements[-1]):
            statements.append("")
    return statements
