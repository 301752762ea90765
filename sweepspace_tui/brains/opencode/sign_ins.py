"""Copies the user's OpenCode sign-ins into a run's database. All of it blocks.

OpenCode 2 keeps them in the database that also holds its sessions. A run cannot share that one:
the user's own OpenCode resumes any session that it finds cut off there, without our gate.

OpenCode refreshes an OAuth token whenever it finds it close to expiry. So a run's copy claims to
last for ever, except while that run has the turn to refresh it (see `renewal.py`).
"""

import json
import os
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from sweepspace_tui.brains.opencode.config import opencode_folder

_COLUMNS = "id, integration_id, label, value, active, time_created, time_updated"
_BUSY_SECONDS = 30
_NEVER_MS = 10**14
DUE_SECONDS = 360
"""A minute before the user's own OpenCode would refresh, so that it does not race with a run."""


class SignIns:
    def __init__(self, database: Path) -> None:
        self.database = database
        self._users = _users_database()
        self._kinds: dict[str, str] = {}
        self._tokens: dict[str, tuple[str, dict[str, Any]]] = {}
        """By id: an OAuth sign-in as last seen in the user's database, and as given to the run."""
        self._syncing = threading.Lock()

    @property
    def has_tokens(self) -> bool:
        return bool(self._tokens)

    def kind(self, provider: str) -> str:
        """`oauth`, `key` or `external` for a provider with a saved sign-in, and else empty."""
        return self._kinds.get(provider, "")

    def copy_to_run(self) -> None:
        """Call it once the run's OpenCode has made its database."""
        with closing(_connect(self.database)) as ours, ours:
            ours.execute("DELETE FROM credential")
            for key, provider, label, value, active, *times in users_sign_ins():
                given = json.loads(value)
                if active or provider not in self._kinds:
                    self._kinds[provider] = given["type"]
                if given["type"] == "oauth":
                    given["expires"] = _NEVER_MS
                    self._tokens[key] = value, given
                ours.execute(
                    f"INSERT INTO credential ({_COLUMNS}) VALUES (?,?,?,?,?,?,?)",
                    (key, provider, label, json.dumps(given), active, *times),
                )

    def sync_tokens(self, *, may_refresh: bool = False) -> list[str]:
        """Gives the user what the run has refreshed, and the run the user's newest tokens.

        Returns the ids of those that are due. With `may_refresh`, the run sees them as expired.
        """
        if not self._tokens:
            return []
        with (
            self._syncing,
            closing(_connect(self.database)) as ours,
            closing(_connect(self._users)) as users,
        ):
            return [key for key in self._tokens if self._sync(key, ours, users, may_refresh)]

    def _sync(
        self, key: str, ours: sqlite3.Connection, users: sqlite3.Connection, may_refresh: bool
    ) -> bool:
        seen, given = self._tokens[key]
        held = _value(ours, key)
        if held and json.loads(held) != given:
            _replace(users, key, seen, held)
        if not (held and (newest := _value(users, key))):
            return False
        token = json.loads(newest)
        due = bool(token.get("expires", _NEVER_MS) / 1000 < time.time() + DUE_SECONDS)
        token["expires"] = 0 if due and may_refresh else _NEVER_MS
        if token == json.loads(held) or _replace(ours, key, held, json.dumps(token)):
            self._tokens[key] = newest, token
        return due


def users_sign_ins() -> list[tuple[str, str, str, str, int, int, int]]:
    if (database := _users_database()).is_file():
        with closing(_connect(database)) as users:
            if _has_table(users, "session_v2"):
                return users.execute(f"SELECT {_COLUMNS} FROM credential").fetchall()
    # OpenCode 1 keeps a file. Only its keys are copied, since they never need a refresh.
    file = _users_data() / "auth.json"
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


def _users_data() -> Path:
    return opencode_folder("XDG_DATA_HOME", ".local/share")


def _users_database() -> Path:
    return _users_data() / os.environ.get("OPENCODE_DB", "opencode.db")


def _value(database: sqlite3.Connection, key: str) -> str:
    rows = database.execute("SELECT value FROM credential WHERE id = ?", (key,)).fetchall()
    return rows[0][0] if rows else ""


def _replace(database: sqlite3.Connection, key: str, old: str, new: str) -> bool:
    """Changes nothing, and returns False, if somebody else has changed the value since."""
    with database:
        changed = database.execute(
            "UPDATE credential SET value = ?, time_updated = ? WHERE id = ? AND value = ?",
            (new, int(time.time() * 1000), key, old),
        )
    return bool(changed.rowcount)


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=_BUSY_SECONDS)


def _has_table(database: sqlite3.Connection, name: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone())
