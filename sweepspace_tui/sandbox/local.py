"""The shell of one run: each allowed command gets a script that starts it once, confined."""

import asyncio
import itertools
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from sweepspace_tui.core.actions import Needs, ShellLaunch
from sweepspace_tui.sandbox.linux import repositories
from sweepspace_tui.sandbox.linux.bubblewrap import (
    ISOLATION,
    Bubblewrap,
    Unavailable,
    find_bubblewrap,
)
from sweepspace_tui.sandbox.linux.caches import Caches, caches_dir, claim_layer
from sweepspace_tui.sandbox.linux.kept_files import KeptFiles, kept_dir, remove_expired
from sweepspace_tui.sandbox.linux.layout import Layout, Site, shells_dir
from sweepspace_tui.sandbox.linux.mounts import Kind, real
from sweepspace_tui.sandbox.worktree_environment import for_folder
from sweepspace_tui.system import paths
from sweepspace_tui.system.environment import without_keys
from sweepspace_tui.system.marks import AGENT_MARK, OWNER_MARK
from sweepspace_tui.system.removal import remove_tree

# The script starts itself again with nothing inherited, and no value shows in a process list.
_PROLOGUE = f"""#!/bin/sh
[ "$1" = --clean ] || exec /usr/bin/env -i {OWNER_MARK}="${OWNER_MARK}" /bin/sh "$0" --clean "$@"
shift
command -p rm -f -- "$0"
"""
_GIT = """#!/bin/sh
case $1 in status|diff|log|show|add|commit|config|rev-parse|ls-files) exec {git} "$@"; esac
exec {guard} "$@"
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
        users = _users_environment(self._path)
        environment = without_keys(users, keep=needs.variables, credentials=needs.credentials)
        environment[AGENT_MARK] = "1"
        environment = await asyncio.to_thread(for_folder, environment, self._root, self._folder)
        if sys.platform == "win32":
            return ShellLaunch(None, environment)
        workshop = self._scratch / f"command-{next(self._numbers)}"
        await asyncio.to_thread(workshop.mkdir)
        site, layout = self._place, None
        if isinstance(site, Site) and (site.read_only or not needs.machine):
            await site.finish_moves()
            layout = Layout(site, needs, users, workshop)
            await layout.arrange()
            environment = await asyncio.to_thread(_inside, environment, site, layout, needs)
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
    root: Path,
    folder: Path,
    *,
    read_only: bool,
    path: str | None = None,
    owner: str = "",
    tell: Callable[[str], None] = lambda _: None,
) -> AsyncIterator[RunShell]:
    """`root` is the user's checkout, `folder` the run's own, and `path` its commands' PATH.

    The temporary files of an `owner` are kept for its next shell in this folder. At the end,
    `tell` gets what the user should know about kept files, to follow the owner's name.
    """
    found = await find_bubblewrap(untrusted=(root, folder))
    shells = await asyncio.to_thread(paths.private_dir, shells_dir() / paths.project_key(root))
    scratch = Path(await asyncio.to_thread(tempfile.mkdtemp, dir=shells))
    async with AsyncExitStack() as closing:
        closing.push_async_callback(lambda: asyncio.shield(asyncio.to_thread(_remove, scratch)))
        if isinstance(found, Unavailable):
            yield RunShell(scratch, found, path, root, folder)
            return
        name = owner if folder == root else f"{owner}-{folder.name}"
        kept = KeptFiles(kept_dir(root) / name if owner else scratch)

        def new_site(bubblewrap: Bubblewrap) -> Site:
            own = paths.private_dir(scratch / "caches" if read_only else caches_dir(root))
            caches = Caches(_users_environment(path), own, (root, folder, paths.app_dir()))
            layer, lock = claim_layer(root, folder)
            if lock is not None:
                closing.callback(os.close, lock)
            # Two mounts must not write one layer, so a second shell only reads it.
            layers = [layer, scratch / "layer"] if read_only or lock is None else [layer]
            return Site(bubblewrap, root, folder, read_only, kept, caches, layers)

        async def report() -> None:
            await site.finish_moves()
            for note in await asyncio.to_thread(kept.close):
                tell(note)

        site = await asyncio.to_thread(new_site, found)
        await asyncio.gather(
            site.look_round(), site.try_overlays(scratch), site.try_discarding_writes(scratch)
        )
        if owner:
            closing.push_async_callback(report)
        yield RunShell(scratch, site, path, root, folder)


def remove_leftovers(root: Path) -> None:
    """What the runs of a host that crashed left behind, and kept files past their time. Blocks."""
    _remove(shells_dir() / paths.project_key(root))
    remove_expired(root)


def _users_environment(path: str | None) -> dict[str, str]:
    users = {**os.environ, **({"PATH": path} if path else {})}
    users.pop(OWNER_MARK, None)
    return users


def _remove(scratch: Path) -> None:
    # What cannot go now goes when the next host starts.
    with suppress(OSError):
        remove_tree(scratch)


def _inside(
    environment: Mapping[str, str], site: Site, layout: Layout, needs: Needs
) -> dict[str, str]:
    inside = site.caches.applied(environment, layout.overlaid)
    inside |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), "/tmp")
    if site.read_only and not site.discarded:
        # Where warnings are errors, pytest ends in a traceback if it cannot write its cache.
        inside["PYTEST_ADDOPTS"] = f"{inside.get('PYTEST_ADDOPTS', '')} -o cache_dir=/tmp/.pytest"
    inside["PATH"] = _with_git_guard(inside.get("PATH", os.defpath), site, layout)
    if needs.credentials:
        # Git's credential cache listens in the user's own cache folder.
        inside["XDG_CACHE_HOME"] = environment.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    earlier = inside.get(repositories.SETTINGS_VARIABLE, "")
    inside[repositories.SETTINGS_VARIABLE] = f"{earlier} {repositories.SETTINGS_VALUE}".strip()
    return inside


def _with_git_guard(path: str, site: Site, layout: Layout) -> str:
    """The PATH on which `git` is `git_guard.py`."""
    git, mounts = shutil.which("git", path=path), layout.mounts
    if site.read_only or not (git and site.repository):
        return path
    (folder := mounts.new_stand_in()).mkdir()
    listed = b"".join(os.fsencode(each) + b"\0" for each in mounts.read_only_in(site.folder))
    (folder / "read-only").write_bytes(listed)
    script = shutil.copy(Path(repositories.__file__).with_name("git_guard.py"), folder)
    guard = [str(real(sys.executable)), "-IS", str(script), git, str(folder / "read-only")]
    text = _GIT.format(git=shlex.quote(git), guard=shlex.join(guard))
    (folder / "git").write_bytes(os.fsencode(text))
    (folder / "git").chmod(0o700)
    mounts.set(folder, Kind.READ)
    mounts.reveal(real(sys.base_prefix))
    return f"{folder}:{path}"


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
