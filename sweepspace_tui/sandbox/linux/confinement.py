"""Turns a command's needs into the script that starts it in bubblewrap."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from sweepspace_tui.core.actions import Needs, ShellLaunch
from sweepspace_tui.sandbox.launch import shell_script
from sweepspace_tui.sandbox.linux import repositories
from sweepspace_tui.sandbox.linux.bubblewrap import ISOLATION, Bubblewrap
from sweepspace_tui.sandbox.linux.layout import Layout
from sweepspace_tui.sandbox.linux.mounts import MountKind, Mounts
from sweepspace_tui.sandbox.linux.network import PROXY_PORT, RunNetwork
from sweepspace_tui.sandbox.linux.state import SandboxState
from sweepspace_tui.sandbox.linux.supervised import supervised
from sweepspace_tui.sandbox.network.requests import Command
from sweepspace_tui.sandbox.network.variables import with_proxy
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system.paths import real

_GIT = """#!/bin/sh
case $1 in status|diff|log|show|add|commit|config|rev-parse|ls-files) exec {git} "$@"; esac
here=$(command -p readlink -f "$0")
exec {python} -IS "${{here%/*}}/git_guard.py" {git} "${{here%/*}}/read-only" "$@"
"""
_SSH_TUNNEL = f"""exec 3<>/dev/tcp/127.0.0.1/{PROXY_PORT} || exit
host=$1; [[ $host = *:* ]] && host=[$host]
printf 'CONNECT %s HTTP/1.1\\r\\nHost: %s\\r\\n\\r\\n' "$host:$2" "$host:$2" >&3
read -r _ status _ <&3
while read -r line <&3 && [ ${{#line}} -gt 1 ]; do :; done
[ "$status" = 200 ] || {{ cat <&3 >&2; exit 1; }}
cat <&0 >&3 2>/dev/null &
exec cat <&3
"""
# The user's own settings come first, so a `ProxyJump` or `ProxyCommand` of theirs still holds.
_SSH = "Host *\n  ProxyCommand bash {} %h %p\n"


@cache
def _git_guard() -> bytes:
    return Path(__file__).with_name("git_guard.py").read_bytes()


@asynccontextmanager
async def open_confinement(
    bubblewrap: Bubblewrap,
    spec: SandboxSpec,
    scratch: Path,
    tell: Callable[[str], None],
    network: RunNetwork,
) -> AsyncIterator["LinuxConfinement"]:
    state = await asyncio.to_thread(SandboxState, bubblewrap, spec, scratch)
    try:
        await asyncio.gather(
            state.read_repository(), state.try_overlays(), state.try_discarding_writes()
        )
        yield LinuxConfinement(state, network)
    finally:
        state.release_layer()
        if spec.owner:
            await state.finish_moves()
            await state.remember_blanks()
            for note in await asyncio.to_thread(state.kept.close):
                tell(note)


@dataclass(frozen=True)
class LinuxConfinement:
    state: SandboxState
    network: RunNetwork

    async def wrap(
        self, environment: Mapping[str, str], needs: Needs, files: Path, command: Command
    ) -> ShellLaunch:
        await self.state.finish_moves()
        self.state.has_run = True
        layout = Layout(self.state, needs, files)
        await asyncio.gather(layout.arrange(), self.network.prepare())
        supervisor = self.network.supervisor(command, files, layout.forbidden)
        bubblewrap = [*self.network.enter, self.state.bubblewrap.program, *ISOLATION]

        def write() -> ShellLaunch:
            self._lead_to_the_proxy(layout.mounts)
            inside = self._environment(environment, layout, needs)
            start = supervised(files, supervisor, bubblewrap)
            return shell_script(files, inside, partial(self._start, layout, start))

        return await asyncio.to_thread(write)

    def _lead_to_the_proxy(self, mounts: Mounts) -> None:
        """For the programs that no variable sends there: ssh, and clients of databases."""
        for path, stand_in in list(self.network.database_sockets.items()):
            if not mounts.over(path.parent).is_real:
                mounts.set(path, MountKind.READ, stand_in)
        with suppress(OSError):
            settings = real("/etc/ssh/ssh_config")
            earlier = settings.read_bytes()
            script = mounts.file_with(_SSH_TUNNEL.encode())
            mounts.set(script, MountKind.READ)
            ours = _SSH.format(shlex.quote(str(script)).replace("%", "%%"))
            mounts.replace(settings, os.fsencode(ours) + earlier)

    def _environment(
        self, outside: Mapping[str, str], layout: Layout, needs: Needs
    ) -> dict[str, str]:
        inside = self.state.caches.applied(outside, layout.overlaid)
        inside = with_proxy(inside, f"http://127.0.0.1:{PROXY_PORT}")
        inside |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), "/tmp")
        if self.state.read_only and not self.state.discarded:
            # Where warnings are errors, pytest ends in a traceback if it cannot write its cache.
            options = inside.get("PYTEST_ADDOPTS", "")
            inside["PYTEST_ADDOPTS"] = f"{options} -o cache_dir=/tmp/.pytest"
        inside["PATH"] = self._with_git_guard(inside.get("PATH", os.defpath), layout)
        if needs.credentials:
            # Git's credential cache listens in the user's own cache folder.
            inside["XDG_CACHE_HOME"] = outside.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        earlier = inside.get(repositories.SETTINGS_VARIABLE, "")
        inside[repositories.SETTINGS_VARIABLE] = f"{earlier} {repositories.SETTINGS_VALUE}".strip()
        return inside

    def _with_git_guard(self, path: str, layout: Layout) -> str:
        """The PATH on which `git` is `git_guard.py`."""
        git, mounts, state = shutil.which("git", path=path), layout.mounts, self.state
        if state.read_only or not (git and state.repository):
            return path
        listed = b"".join(os.fsencode(each) + b"\0" for each in mounts.read_only_in(state.folder))
        text = _GIT.format(git=shlex.quote(git), python=shlex.quote(str(real(sys.executable))))
        files = {"git": os.fsencode(text), "git_guard.py": _git_guard(), "read-only": listed}
        folder = mounts.folder_with(files)
        mounts.set(folder, MountKind.READ)
        mounts.reveal(real(sys.base_prefix))
        return f"{folder}:{path}"

    def _start(self, layout: Layout, start: str, shell: str) -> list[str]:
        """The lines that start bubblewrap. A path that has gone by then gets no mount.

        The arguments are built from the end, since `sh` has only one list.
        """
        lines = [f'set -- --chdir "$PWD" -- {shell} "$@"']
        for path, arguments in reversed(layout.mounts.steps()):
            guard = f"[ -e {shlex.quote(str(path))} ] && " if path else ""
            lines.append(f'{guard}set -- {shlex.join(arguments)} "$@"')
        return [*lines, start]
