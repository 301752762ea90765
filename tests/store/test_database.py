import asyncio
import sqlite3
from contextlib import closing

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.store.database import _MIGRATIONS, Database
from sweepspace_tui.store.preferences import Preferences


@pytest.mark.parametrize("kind", ["project", "shared"])
def test_migrations_are_numbered_with_no_gap_or_repeat(kind):
    numbers = sorted(int(file.name[:3]) for file in (_MIGRATIONS / kind).glob("*.sql"))
    assert numbers == list(range(1, len(numbers) + 1))


async def test_a_newer_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "project.db"
    with closing(sqlite3.connect(path)) as newer:
        newer.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(UserError, match="newer Sweepspace"):
        await Database.open(path, "project")
    assert path.read_bytes() == before


async def test_a_damaged_database_is_named_and_kept(tmp_path):
    path = tmp_path / "project.db"
    path.write_bytes(b"not a database, but somebody's work" * 100)
    database = await Database.open(path, "project")
    assert await database.rows("SELECT * FROM tasks") == []
    await database.close()
    [kept] = tmp_path.glob("*damaged*")
    assert str(kept) in database.repair
    assert kept.read_bytes() == b"not a database, but somebody's work" * 100


async def test_hosts_that_start_together_share_one_database(tmp_path):
    opened = await asyncio.gather(*(Database.open(tmp_path / "s.db", "shared") for _ in range(6)))
    await Preferences(opened[0]).set("answer", {"yes": True})
    assert await Preferences(opened[5]).get("answer") == {"yes": True}
    for database in opened:
        await database.close()


async def test_a_host_that_takes_the_lock_just_after_the_migration_is_no_damage(
    tmp_path, monkeypatch
):
    path, connect = tmp_path / "s.db", sqlite3.connect

    class Overtaken(sqlite3.Connection):
        def execute(self, sql, *values):
            with closing(connect(path, isolation_level=None)) as other:
                if "journal_mode" in sql:
                    other.execute("BEGIN IMMEDIATE")
                return super().execute(sql, *values)

    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Overtaken))
    await (await Database.open(path, "shared")).close()
    with closing(connect(path)) as migrated:
        assert migrated.execute("PRAGMA user_version").fetchone()[0] > 0


async def test_a_failed_transaction_leaves_nothing(shared_database):
    with pytest.raises(ZeroDivisionError):
        async with shared_database.transaction() as changes:
            await Preferences(changes).set("half", 1)
            raise ZeroDivisionError
    assert await Preferences(shared_database).get("half") is None
