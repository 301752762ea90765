"""Gives toolchains caches that a confined command can write.

A cache that the user has is mounted as an overlay: commands read it where it is, and their writes
go to a layer of ours. Any other cache is moved to a folder of ours by its variable.
"""

import os
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from string import Template

from sweepspace_tui.system import paths
from sweepspace_tui.system.locks import is_locked, try_lock
from sweepspace_tui.system.paths import real
from sweepspace_tui.system.removal import remove_tree

_DEFAULTS = {"XDG_CACHE_HOME": "~/.cache", "XDG_DATA_HOME": "~/.local/share"}
_LAYER_OWNER = "folder"


@dataclass(frozen=True)
class CacheRow:
    """A row of `caches.toml`."""

    variable: str
    ours: str
    usual: str = ""
    option: str = ""
    program: str = ""
    holds_programs: bool = False
    holds_more: bool = False


@cache
def _table() -> list[CacheRow]:
    text = resources.files(__package__).joinpath("caches.toml").read_text("utf-8")
    return [CacheRow(name, **row) for name, row in tomllib.loads(text).items()]


class Caches:
    """The caches of one sandbox. Blocks."""

    def __init__(self, environment: Mapping[str, str], own: Path, private: Sequence[Path]) -> None:
        """`own` holds the moved caches. No overlay may hold one of `private`, or lie in one."""
        self.own = own
        self._folders: dict[tuple[Path, ...], dict[CacheRow, str]] = {}
        self._users: dict[CacheRow, Path | None] = {}
        known = {**_DEFAULTS, **{name: value for name, value in environment.items() if value}}
        for row in _table():
            if row.program and not shutil.which(row.program, path=known.get("PATH")):
                continue
            named = "" if row.option else known.get(row.variable) or known.get(row.variable.upper())
            text = os.path.expanduser(named or Template(row.usual).safe_substitute(known))
            known.setdefault(row.variable, text)
            self._users[row] = Path(text) if os.path.isabs(text) and not row.holds_more else None
        self.places = [path for path in self._users.values() if path and path.is_dir()]
        self.programs = [
            path
            for row, path in self._users.items()
            if row.holds_programs and path and path.is_dir() and not paths.is_too_broad(path)
        ]
        """The user's caches that are read in place even where they cannot be overlaid."""
        found = {
            folder
            for folder in map(real, self.places)
            if not any(each.is_relative_to(folder) for each in (*private, real(Path.home())))
            and not any(map(folder.is_relative_to, private))
        }
        self.overlays = sorted(folder for folder in found if found.isdisjoint(folder.parents))
        """The user's caches that can be overlaid."""

    def applied(self, environment: Mapping[str, str], overlaid: Sequence[Path]) -> dict[str, str]:
        """The environment in which each toolchain writes to an overlay or to our own folder."""
        if (key := tuple(overlaid)) not in self._folders:
            self._folders[key] = {row: self._folder_of(row, overlaid) for row in self._users}
        ours = {}
        for row, value in self._folders[key].items():
            if row.option:
                value = f"{environment.get(row.variable, '')} {row.option}{value}".lstrip()
            ours[row.variable] = value
        replaced = {name.upper() for name in ours}
        kept = {name: value for name, value in environment.items() if name.upper() not in replaced}
        # The cache is another mount than the project, so links into it cannot be made.
        return {"UV_LINK_MODE": "copy", **kept, **ours}

    def _folder_of(self, row: CacheRow, overlaid: Sequence[Path]) -> str:
        users = self._users[row]
        stays = users and (users in self.programs or any(map(real(users).is_relative_to, overlaid)))
        return str(users if stays else self.own / row.ours)


def caches_dir(root: Path) -> Path:
    """One for each project, so that a bot in one cannot poison the packages of another."""
    return paths.app_dir() / "caches" / paths.project_key(root)


def claim_layer(root: Path, folder: Path) -> tuple[Path, int | None]:
    """Where commands in `folder` write to overlays, and its lock. None if another holds that.

    Also removes the layers of folders that are gone.
    """
    layers = paths.private_dir(caches_dir(root).with_suffix(".layers"))
    for owner in layers.glob(f"*/{_LAYER_OWNER}"):
        with suppress(OSError):
            if not (os.path.exists(owner.read_bytes()) or is_locked(owner.with_name("lock"))):
                remove_tree(owner.parent)
    layer = paths.private_dir(layers / paths.project_key(folder))
    if (lock := try_lock(layer / "lock")) is not None:
        (layer / _LAYER_OWNER).write_bytes(os.fsencode(folder))
    return layer, lock
