"""The shell of one run: each allowed command gets a script that starts it once, confined."""

import asyncio
import itertools
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sweepspace_tui.core.actions import Needs, ShellLaunch
from sweepspace_tui.system import paths
from sweepspace_tui.system.confinement import repositories
from sweepspace_tui.system.confinement.bubblewrap import ISOLATION, Unavailable, find_bubblewrap
from sweepspace_tui.system.confinement.environment import with_own_folders, without_keys
from sweepspace_tui.system.confinement.layout import Layout, Site, shells_dir
from sweepspace_tui.system.confinement.worktree_environment import for_folder
from sweepspace_tui.system.marks import AGENT_MARK, OWNER_MARK
from sweepspace_tui.system.removal import remove_tree

# The script starts itself again with nothing inherited, and no value shows in a process list.
_PROLOGUE = f"""#!/bin/sh
[ "$1" = --clean ] || exec /usr/bin/env -i {OWNER_MARK}="${OWNER_MARK}" /bin/sh "$0" --clean "$@"
shift
command -p rm -f -- "$0"
"""


class RunShell:
    def __init__(
        self, scratch: Path, place: Site | Unavailable, path: str | None, root: Path, folder: Path
    ) -> None:
        self._root = root
        self._folder = folder
        self._scratch = scratch
        self._place = place
        self._path = path
        self._numbers = itertools.count(1)

    @property
    def unconfined(self) -> str:
        """Why commands are not confined. Empty if they are."""
        return self._place.reason if isinstance(self._place, Unavailable) else ""

    async def launch(self, needs: Needs) -> ShellLaunch:
        users = {**os.environ, **({"PATH": self._path} if self._path else {})}
        users.pop(OWNER_MARK, None)
        environment = without_keys(users, keep=needs.variables, credentials=needs.credentials)
        environment[AGENT_MARK] = "1"
        environment = await asyncio.to_thread(for_folder, environment, self._root, self._folder)
        if sys.platform == "win32":
            return ShellLaunch(None, environment)
        workshop = self._scratch / str(next(self._numbers))
        await asyncio.to_thread(workshop.mkdir)
        site, layout = self._place, None
        if isinstance(site, Site) and (site.read_only or not needs.machine):
            layout = Layout(site, needs, users, workshop)
            await layout.arrange()
            environment = await asyncio.to_thread(_inside, environment, site, needs)
        program = await asyncio.to_thread(self._write_script, workshop, environment, layout)
        return ShellLaunch(str(program), environment)

    def _write_script(
        self, workshop: Path, environment: Mapping[str, str], layout: Layout | None
    ) -> Path:
        lines = [
            f"export {name}={shlex.quote(value)}"
            for name, value in environment.items()
            if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name not in ("PWD", "OLDPWD")
        ]
        shell = shutil.which("bash", path=os.defpath) or shutil.which("bash") or "/bin/sh"
        if layout and isinstance(self._place, Site):
            lines += _confined(self._place.bubblewrap.program, shell, layout)
        else:
            lines.append(f'exec {shlex.quote(shell)} "$@"')
        # Brains tell how to call a shell from its name.
        program = workshop / "bash"
        program.write_bytes(os.fsencode(_PROLOGUE + "\n".join(lines) + "\n"))
        program.chmod(0o700)
        return program


@asynccontextmanager
async def open_shell(
    root: Path, folder: Path, *, read_only: bool, path: str | None = None
) -> AsyncIterator[RunShell]:
    """`root` is the user's checkout, `folder` the run's own, and `path` its commands' PATH."""
    found = await find_bubblewrap(untrusted=(root, folder))
    scratch = await asyncio.to_thread(_new_scratch, root)
    try:
        if isinstance(found, Unavailable):
            yield RunShell(scratch, found, path, root, folder)
        else:
            caches = Path("/tmp/.caches") if read_only else _caches_dir(root)
            site = Site(found, root, folder, read_only, scratch / "tmp", caches)
            await site.look_round()
            yield RunShell(scratch, site, path, root, folder)
    finally:
        await asyncio.shield(asyncio.to_thread(_remove, scratch))


def remove_leftovers(root: Path) -> None:
    """What the runs of a host that crashed left behind. Blocks."""
    _remove(shells_dir() / paths.project_key(root))


def _caches_dir(root: Path) -> Path:
    """One for each project, so that a bot in one cannot poison the packages of another."""
    return paths.app_dir() / "caches" / paths.project_key(root)


def _new_scratch(root: Path) -> Path:
    paths.private_dir(_caches_dir(root))
    scratch = Path(tempfile.mkdtemp(dir=paths.private_dir(shells_dir() / paths.project_key(root))))
    (scratch / "tmp").mkdir()
    return scratch


def _remove(scratch: Path) -> None:
    # What cannot go now goes when the next host starts.
    with suppress(OSError):
        remove_tree(scratch)


def _inside(environment: Mapping[str, str], site: Site, needs: Needs) -> dict[str, str]:
    inside = with_own_folders(environment, site.caches)
    if needs.credentials:
        # Git's credential cache listens in the user's own cache folder.
        inside["XDG_CACHE_HOME"] = environment.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    earlier = inside.get(repositories.SETTINGS_VARIABLE, "")
    inside[repositories.SETTINGS_VARIABLE] = f"{earlier} {repositories.SETTINGS_VALUE}".strip()
    return inside


def _confined(bubblewrap: str, shell: str, layout: Layout) -> list[str]:
    """Built from the end, since `sh` has only one list. A path that has gone gets no mount."""
    lines = [f'set -- --chdir "$PWD" -- {shlex.quote(shell)} "$@"']
    for path, arguments in reversed(layout.mounts.steps()):
        guard = f"[ -e {shlex.quote(str(path))} ] && " if path else ""
        lines.append(f'{guard}set -- {shlex.join(arguments)} "$@"')
    start = f'{shlex.join([bubblewrap, *ISOLATION])} "$@"'
    if not layout.forbidden:
        return [*lines, f"exec {start}"]
    tidy = f"command -p rm -rf -- {shlex.join(map(str, layout.forbidden))}"
    return [*lines, f"trap {shlex.quote(tidy)} EXIT", "trap 'exit 143' HUP INT TERM", start]
