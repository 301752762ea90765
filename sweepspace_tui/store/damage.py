"""Detects a damaged database, keeps a copy, and recovers its rows. All of it blocks."""

import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from sweepspace_tui.core.renaming import replace

CHECKED_BYTES = 8 * 1024 * 1024
"""A larger file is checked only once a statement has failed, so that opening stays quick."""


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def suspect(path: Path) -> None:
    with suppress(OSError):
        _mark(path).touch()


def is_sound(database: sqlite3.Connection, path: Path) -> bool:
    suspected = _mark(path).exists()
    if not suspected and path.stat().st_size > CHECKED_BYTES:
        return True
    check = "integrity_check" if suspected else "quick_check"
    if database.execute(f"PRAGMA {check}(1)").fetchone()[0] != "ok":
        return False
    _mark(path).unlink(missing_ok=True)
    return True


def set_aside(path: Path, create: Callable[[Path], object]) -> str:
    """Keeps a copy, and replaces the file with its readable rows. Returns a notice."""
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    kept, fresh = (path.with_name(f"{path.name}.{word}-{stamp}") for word in ("damaged", "new"))
    log = path.with_name(f"{path.name}-wal")
    try:
        shutil.copy2(path, kept)
        with suppress(FileNotFoundError):
            shutil.copy2(log, f"{kept}-wal")
        create(fresh)
        whole = _copy_rows(path, fresh)
        for beside in (log, path.with_name(f"{path.name}-shm")):
            beside.unlink(missing_ok=True)
        replace(fresh, path)
    except BaseException:
        fresh.unlink(missing_ok=True)
        raise
    _mark(path).unlink(missing_ok=True)
    saved = "all of its records" if whole else "the records that could be read"
    return (
        f"{path.name} was damaged. It is kept as {kept}, and Sweepspace goes on with {saved}. "
        "Your files, branches and worktrees are untouched."
    )


def _copy_rows(damaged: Path, fresh: Path) -> bool:
    """False if anything was left behind."""
    whole = True
    with closing(sqlite3.connect(damaged)) as old, closing(sqlite3.connect(fresh)) as new, new:
        # The counters come last. They keep the ids of lost rows from being used again.
        listed = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name LIKE 'sqlite%'"
        tables = [name for (name,) in new.execute(listed)]
        for table in tables:
            try:
                rows = old.execute(f"SELECT * FROM {table} NOT INDEXED")
                columns = ", ".join(f'"{column[0]}"' for column in rows.description)
                marks = ", ".join("?" * len(rows.description))
                new.execute(f"DELETE FROM {table}")
                new.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
                    raise
                whole = False
        if "task_steps" in tables:
            _drop_lost_steps(new)
        while orphans := new.execute("PRAGMA foreign_key_check").fetchall():
            for table, row, *_ in orphans:
                new.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
    return whole


def _drop_lost_steps(database: sqlite3.Connection) -> None:
    """Deletes steps whose run was lost, and unlinks their whispers. No foreign key does so."""
    database.execute("DELETE FROM task_steps WHERE run_id NOT IN (SELECT id FROM runs)")
    database.execute(
        "UPDATE task_whispers SET step_id = NULL WHERE step_id NOT IN (SELECT id FROM task_steps)"
    )


def _mark(path: Path) -> Path:
    return path.with_name(f"{path.name}.suspect")
