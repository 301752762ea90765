"""The layout of the Linux backend, as the lists of paths that MXC takes.

MXC shows nothing that is not listed, and the deepest listed path decides. It cannot put one file in
place of another, so what is blank on Linux cannot be opened here.
"""

import os
from pathlib import Path

from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.sandbox.linux.layout import Layout
from sweepspace_tui.sandbox.linux.mounts import MountKind
from sweepspace_tui.sandbox.public_settings import has_sign_in
from sweepspace_tui.sandbox.visibility import expand
from sweepspace_tui.system.paths import real

_SYSTEM = ("$SYSTEMROOT", "$PROGRAMFILES", "$PROGRAMFILES(X86)", "$PROGRAMW6432", "$PROGRAMDATA")
_MOVED_BY = {
    ".gitconfig": "GIT_CONFIG_GLOBAL",
    ".npmrc": "NPM_CONFIG_USERCONFIG",
    "pip.ini": "PIP_CONFIG_FILE",
    "uv.toml": "UV_CONFIG_FILE",
    ".condarc": "CONDARC",
}
"""The variable that sends a tool to the copy of its settings that has no sign-in."""


class WindowsLayout(Layout):
    def lists(self) -> tuple[dict[str, list[str]], dict[str, str]]:
        """MXC's `filesystem`, and the variables that go with it. Blocks."""
        mounts, variables = self.mounts, {}
        settings = {real(path): path.name for path in self._state.visibility.settings}
        gits = [each.common_dir for each in self._secrets if each]
        write, read, denied = list[Path](), list[Path](), list[Path]()
        for path, mount in mounts.items():
            if mount.is_real:
                (read if mount.kind is MountKind.READ else write).append(path)
            elif (mount.stand_in and any(map(path.is_relative_to, gits))) or (
                path in settings and not has_sign_in(settings[path], read_small_or_empty(path))
            ):
                read.append(path)
            else:
                if mount.stand_in and (variable := _MOVED_BY.get(settings.get(path, ""))):
                    variables[variable] = str(mount.stand_in)
                    read.append(mount.stand_in)
                if mounts.over(path.parent).is_real and path != path.parent:
                    denied.append(path)
        named = {"readwritePaths": write, "readonlyPaths": read, "deniedPaths": denied}
        return {
            name: [str(path) for path in sorted(paths) if os.path.exists(path)]
            for name, paths in named.items()
        }, variables

    def _hide_the_machine(self) -> None:
        state = self._state
        shown = [*expand(_SYSTEM, self._environment), *state.visibility.toolchains()]
        for path in (*map(real, shown), *self._opened, state.root, state.folder):
            self.mounts.set(Path(path.anchor), MountKind.HIDDEN)
        for path in expand(_SYSTEM, self._environment):
            self.mounts.reveal(real(path))
        self.mounts.set(state.kept.place("tmp"), MountKind.WRITE)

    def _is_secret(self, path: Path, tracked: set[Path]) -> bool:
        # Git takes a tracked file that it cannot look at for deleted, and would commit that.
        return path not in tracked and super()._is_secret(path, tracked)

    def _cover_sockets(self) -> None:
        """Services listen on named pipes here, which a container cannot open."""
