"""Keeps a copy of the `.venv` that pip made, from before any test could change it.

The install still runs for each commit, and so builds the project itself again. It only finds the
dependencies in place. Other installers link from a cache, or start from nothing in any case.
"""

import asyncio
import re
import shutil
from pathlib import Path

from sweepspace_tui.git.repository import Repository
from sweepspace_tui.system.removal import is_real_folder, remove_tree

_MAY_NAME_DEPENDENCIES = re.compile(
    r"(?i)\.(txt|in|pip|cfg|toml|lock|whl)$|\bsetup\.py$|requirements|constraints"
)


async def install_inputs(repository: Repository, commit: str, installs: list[str]) -> str:
    """Equal for two commits that have the same dependencies."""
    entries = await repository.git.fields("ls-tree", "-r", "-z", commit)
    return "\n".join([*installs, *filter(_MAY_NAME_DEPENDENCIES.search, entries)])


class KeptEnvironment:
    """Each method does nothing if `inputs` is empty."""

    def __init__(self, folder: Path) -> None:
        self._used, self._copy = folder / ".venv", folder.with_name(f"{folder.name}_venv")
        self._inputs = ""

    async def restore(self, inputs: str) -> None:
        if inputs and inputs == self._inputs:
            await asyncio.to_thread(_copy, self._copy, self._used)

    async def keep(self, inputs: str) -> None:
        if inputs and inputs != self._inputs:
            self._inputs = ""
            if await asyncio.to_thread(_copy, self._used, self._copy):
                self._inputs = inputs


def _copy(source: Path, target: Path) -> bool:
    """Leaves a whole copy, or none."""
    remove_tree(target)
    try:
        return is_real_folder(source) and bool(shutil.copytree(source, target, symlinks=True))
    except OSError:
        remove_tree(target)
        return False
