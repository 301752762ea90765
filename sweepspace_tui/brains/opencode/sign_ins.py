"""Copies the user's OpenCode sign-ins into a run's database. All of it blocks.

OpenCode 2 keeps them in the database that also holds its sessions. A run cannot share that one:
the user's own OpenCode resumes any session that it finds cut off there, without our gate.
"""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sweepspace_tui.brains.opencode.config import opencode_folder

_COLUMNS = "id, integration_id, label, value, active, time_created, time_updated"
_BUSY_SECONDS = 30


class SignIns:
    def __init__(self, database: Path) -> None:
        self.database = database
        self._users_data = opencode_folder("XDG_DATA_HOME", ".local/share")
        self._users = self._users_data / os.environ.get("OPENCODE_DB", "opencode.db")
        self._copied: dict[str, str] = {}

    def copy_to_run(self) -> None:
        """Call it once the run's OpenCode has made its database."""
        rows = self._users_rows()
        with closing(_connect(self.database)) as ours, ours:
            ours.execute("DELETE FROM credential")
            ours.executemany(f"INSERT INTO credential ({_COLUMNS}) VALUES (?,?,?,?,?,?,?)", rows)
        self._copied = {row[0]: row[3] for row in rows if json.loads(row[3])["type"] == "oauth"}

    def sync_tokens(self) -> None:
        """Copies a refreshed OAuth token to the other database, where the old one is void."""
        if not self._copied:
            return
        with closing(_connect(self.database)) as ours, closing(_connect(self._users)) as users:
            for key, copied in self._copied.items():
                for source, target in ((users, ours), (ours, users)):
                    row = source.execute(
                        "SELECT value, time_updated FROM credential WHERE id = ? AND value != ?",
                        (key, copied),
                    ).fetchone()
                    if row:
                        with target:
                            target.execute(
                                "UPDATE credential SET value = ?, time_updated = ?"
                                " WHERE id = ? AND value = ?",
                                (*row, key, copied),
                            )
                        self._copied[key] = row[0]
                        break

    def _users_rows(self) -> list[tuple[str, str, str, str, int, int, int]]:
        if self._users.is_file():
            with closing(_connect(self._users)) as users:
                if _has_table(users, "session_v2"):
                    return users.execute(f"SELECT {_COLUMNS} FROM credential").fetchall()
        # OpenCode 1 keeps a file. Only its keys are copied, since they never need a refresh.
        file = self._users_data / "auth.json"
        saved = json.loads(file.read_bytes()) if file.is_file() else {}
        return [
            (f"cred_{name}", name, "API key", json.dumps(entry | {"type": "key"}), 1, 0, 0)
            for name, entry in saved.items()
            if entry.get("type") == "api"
        ]


def delete_sign_ins(database: Path) -> None:
    if database.is_file():
        with closing(_connect(database)) as ours:
            if _has_table(ours, "credential"):
                ours.executescript("PRAGMA secure_delete = ON; DELETE FROM credential")
                # Closing empties the log only if OpenCode has already let go of it.
                ours.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=_BUSY_SECONDS)


def _has_table(database: sqlite3.Connection, name: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone())
