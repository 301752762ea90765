"""The copy of the project, and a record of how each file stood when the host last knew it."""

import hashlib
import json
import os
import stat
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from sweepspace_tui.sandbox.portable import LARGEST_FILE

from .constants import HOME, PROJECT

_RECORD = Path(HOME, ".sweepspace-copy.json")
_GIT = ("git", "-c", "user.name=Sweepspace", "-c", "user.email=sweepspace@localhost")


def survey(litter: list[str]) -> dict[str, Any]:
    """The stored record, and `now`: each file's current kind and digest by its name."""
    record: dict[str, Any] = {"known": {}, "returns": False, "held": []}
    with suppress(OSError, ValueError):
        record = json.loads(_RECORD.read_bytes())
    os.makedirs(PROJECT, exist_ok=True)
    _git("init", "-q")
    listed = _git("ls-files", "-zco", "--exclude-standard", *(f"-x{it}" for it in litter))
    names = {*os.fsdecode(listed).split("\0")[:-1], *record["known"]}
    return record | {"now": {name: mark for name in names if (mark := _mark(name))}}


def remember(known: dict[str, str], returns: bool, held: list[str]) -> None:
    draft = _RECORD.with_suffix(".new")
    draft.write_text(json.dumps({"known": known, "returns": returns, "held": held}))
    draft.replace(_RECORD)


def commit() -> None:
    """Commits the copy, so that `git diff` shows the bot its own work."""
    _git("add", "-A")
    _git("commit", "-q", "--no-verify", "-m", "The project as this turn began")


def _mark(name: str) -> str:
    file = Path(PROJECT, name)
    try:
        status = file.lstat()
        if stat.S_ISLNK(status.st_mode):
            kind, content = "link", os.fsencode(os.readlink(file))
        elif not stat.S_ISREG(status.st_mode):
            return "other" if name.endswith("/") else ""
        elif status.st_size > LARGEST_FILE:
            return "other"
        else:
            kind, content = "executable" if status.st_mode & 0o100 else "file", file.read_bytes()
    except PermissionError:
        return "other"
    except OSError:
        return ""
    return f"{kind} {hashlib.sha256(content).hexdigest()[:24]}"


def _git(*arguments: str) -> bytes:
    return subprocess.run([*_GIT, *arguments], cwd=PROJECT, input=b"", capture_output=True).stdout


REQUESTS = (survey, remember, commit)
