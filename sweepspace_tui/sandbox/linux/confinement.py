"""Turns a command's needs into the script that starts it in bubblewrap."""

import asyncio
import os
import re
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from functools import cache, partial
from pathlib import Path

from sweepspace_tui.core.actions import Needs, ShellLaunch
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.launch import shell_script
from sweepspace_tui.sandbox.linux import repositories
from sweepspace_tui.sandbox.linux.bubblewrap import ISOLATION, Bubblewrap
from sweepspace_tui.sandbox.linux.kept_files import TOO_MUCH_TEMPORARY
from sweepspace_tui.sandbox.linux.layout import Layout
from sweepspace_tui.sandbox.linux.mounts import Mount, MountKind, Mounts
from sweepspace_tui.sandbox.linux.network import PROXY_PORT, RunNetwork
from sweepspace_tui.sandbox.linux.running import RunningCommand
from sweepspace_tui.sandbox.linux.state import SandboxState
from sweepspace_tui.sandbox.linux.supervised import supervised
from sweepspace_tui.sandbox.linux.views import AS_IN_THE_VIEW, View, Views
from sweepspace_tui.sandbox.network.requests import NetworkCommand
from sweepspace_tui.sandbox.network.variables import with_proxy
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system.paths import real
from sweepspace_tui.system.private_folders import new_folder

_LOOK_SECONDS = 1.0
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
        async with aclosing(LinuxConfinement(state, network)) as confinement:
            yield confinement
    finally:
        state.release_layer()
        if spec.owner:
            await state.finish_moves()
            await state.remember_blanks()
            for note in await asyncio.to_thread(state.kept.close):
                tell(note)


class LinuxConfinement:
    def __init__(self, state: SandboxState, network: RunNetwork) -> None:
        self.state, self.network = state, network
        self._views = Views([*network.enter, state.bubblewrap.program])
        self._program = real(state.bubblewrap.program)
        self._commands: list[RunningCommand] = []
        self._usual, self._path = Needs(), state.spec.users_environment().get("PATH", os.defpath)
        """What the next command is likely to get."""
        self._expects_command = state.spec.expects_commands
        self._turn = asyncio.Lock()
        self._watching = asyncio.create_task(self._watch())

    async def aclose(self) -> None:
        async with self._turn:
            await cancel_all(self._watching)
            await asyncio.to_thread(self._views.close)

    async def wrap(
        self, environment: Mapping[str, str], needs: Needs, files: Path, command: NetworkCommand
    ) -> ShellLaunch:
        await self.state.finish_moves()
        self.state.has_run = True
        async with self._turn:
            if self.state.discarded and self._views.latest and self._views.latest.commands:
                # Its overlay would show the worktree's files as an earlier command found them.
                self._views.retire()
            layout, inside, view = await self._prepare(environment, needs, files)
            self.state.latest = layout.mounts
            self._usual, self._expects_command = Needs(folders=needs.folders), True
            self._path = environment.get("PATH", os.defpath)
            running = await self.network.supervise(command, files, layout.forbidden)
            view.commands.append(running)
            self._commands.append(running)
        bubblewrap = [*self.network.enter, view.enter, str(self._program)]
        start = supervised(files, [*bubblewrap, *ISOLATION, *AS_IN_THE_VIEW])
        return await asyncio.to_thread(shell_script, files, inside, partial(_start, inside, start))

    async def _prepare(
        self, environment: Mapping[str, str], needs: Needs, files: Path
    ) -> tuple[Layout, dict[str, str], View]:
        """The layout is found anew for each command, and decides whether the last view will do."""
        layout = Layout(self.state, needs, files)
        await self.network.prepare()
        await layout.arrange()

        def complete() -> dict[str, str]:
            # It starts in the view, so it must be there, and no command may replace it.
            if layout.mounts.over(self._program) != Mount(MountKind.READ):
                layout.mounts.set(self._program, MountKind.READ)
            self._lead_to_the_proxy(layout.mounts)
            return self._environment(environment, layout, needs)

        inside = await asyncio.to_thread(complete)
        return layout, inside, await self._views.of(layout.mounts, needs)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            with suppress(OSError, UserError):
                await self._limit_temporary_files()
                async with self._turn:
                    await self._prepare_next()

    async def _limit_temporary_files(self) -> None:
        self._commands = [each for each in self._commands if not each.ended.is_set()]
        if not self._commands:
            return
        if await asyncio.to_thread(self.state.kept.has_outgrown_limit):
            await asyncio.gather(*(each.end_with(TOO_MUCH_TEMPORARY) for each in self._commands))

    async def _prepare_next(self) -> None:
        """Makes the next command's mounts while its model thinks, if it will need new ones."""
        view = self._views.latest
        # An overlay remembers what a command has looked for, and misses it if it is added later.
        if view and view.has_overlays and any(each.has_finished for each in view.commands):
            self._views.retire()
        # First, since the kernel logs a warning for each layer that two overlays write.
        await self._views.close_unused()
        if self._expects_command and not self._views.latest:
            self._expects_command = False
            files = await asyncio.to_thread(new_folder, self.state.scratch)
            await self._prepare({"PATH": self._path}, self._usual, files)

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


def _start(environment: Mapping[str, str], start: str, shell: str) -> list[str]:
    """The script's last lines. Bubblewrap itself loads no library that a variable names."""
    lines = [f'set -- --chdir "$PWD" -- {shell} "$@"']
    for name in filter(re.compile(r"LD_[A-Z_]+").fullmatch, environment):
        lines.append(f'set -- --setenv {name} "${name}" "$@"; unset {name}')
    return [*lines, start]
