"""Finds a bubblewrap that works."""

import asyncio
import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.text import one_line
from sweepspace_tui.system import processes
from sweepspace_tui.system.environment import without_keys
from sweepspace_tui.system.programs import find_program

ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
    "--new-session",
)
READ_ONLY_SYSTEM = ("--ro-bind", "/", "/", "--dev", "/dev")
_BRIEFLY = (*ISOLATION, *READ_ONLY_SYSTEM, "--proc", "/proc", "--die-with-parent")
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Unavailable:
    reason: str
    """Completes "Not confined: ..."."""
    fix: str = ""


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    nsenter: str
    path: str
    """The PATH, without the folders that a bot can write."""

    async def ask_git(self, folder: Path, *arguments: str) -> list[str]:
        """Runs git confined, as a bot may have written the repository. Splits its output at NUL."""
        git = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", *arguments]
        argv = [self.program, *_BRIEFLY, "--unshare-net", "--chdir", str(folder), *git]
        environment = {**without_keys(os.environ), "PATH": self.path}
        done = await processes.run(argv, env=environment, timeout=_PATIENCE_SECONDS)
        return [os.fsdecode(answer) for answer in done.stdout.split(b"\0") if answer]

    async def can_mount(self, arguments: Sequence[str]) -> bool:
        argv = [self.program, *_BRIEFLY, *arguments, "/bin/sh", "-c", ":"]
        return not (await processes.run(argv, cwd=Path("/"), timeout=_PATIENCE_SECONDS)).code


async def find_bubblewrap(untrusted: Sequence[Path] = ()) -> Bubblewrap | Unavailable:
    """Finds bubblewrap and tries it, since some systems install it and forbid what it needs.

    A copy inside an `untrusted` folder, such as a project's virtual environment, is skipped.
    """
    if (system := await asyncio.to_thread(platform.system)) != "Linux":
        return Unavailable(f"{system.replace('Darwin', 'macOS')} has no bubblewrap")
    path = os.pathsep.join(
        entry
        for entry in os.get_exec_path()
        if os.path.isabs(entry) and not any(map(Path(entry).is_relative_to, untrusted))
    )
    if not (found := await asyncio.to_thread(find_program, "bwrap", path)):
        return Unavailable("bubblewrap is not installed", "Install the `bubblewrap` package.")
    if not (nsenter := await asyncio.to_thread(find_program, "nsenter", path)):
        return Unavailable("nsenter is not installed", "Install the `util-linux` package.")
    return await _try(found[0], nsenter[0], path)


async def _try(program: str, nsenter: str, path: str) -> Bubblewrap | Unavailable:
    try:
        done = await processes.run(
            [program, *_BRIEFLY, "/bin/sh", "-c", ":"], cwd=Path("/"), timeout=_PATIENCE_SECONDS
        )
    except OSError as error:
        return Unavailable(f"bubblewrap cannot start ({error.strerror or 'it did not answer'})")
    if done.code == 0:
        return Bubblewrap(program, nsenter, path)
    return Unavailable(
        f"bubblewrap cannot start ({one_line(done.stderr.decode(errors='replace'))})",
        "Allow it user namespaces. On Ubuntu, load AppArmor's `bwrap-userns-restrict` profile.",
    )
