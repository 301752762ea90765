"""What stays the same while a sandbox is open, so that no command can change it for the next."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Hashable
from pathlib import Path

from sweepspace_tui.sandbox.hints import about_hidden_paths
from sweepspace_tui.sandbox.linux.caches import Caches, caches_dir
from sweepspace_tui.sandbox.linux.kept_files import KeptFiles, kept_dir
from sweepspace_tui.sandbox.linux.mounts import Mounts, Saved
from sweepspace_tui.sandbox.linux.repositories import GitLayout
from sweepspace_tui.sandbox.secret_scanner import SecretScanner
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.sandbox.visibility import Visibility
from sweepspace_tui.system import paths
from sweepspace_tui.system.paths import real

_MOST_NAMES_AS_ARGUMENTS = 500


class FileState(ABC):
    """The part about files, which every system's backend has."""

    def __init__(self, spec: SandboxSpec, scratch: Path, *, keeps_caches: bool = True) -> None:
        """Blocks."""
        self.spec, self.scratch = spec, scratch
        self.root, self.folder, self.read_only = spec.root, spec.folder, spec.read_only
        self.repository: GitLayout | None = None
        self.branch_folder: Path | None = None
        self.hooks: list[Path] = []
        self.discarded: Path | None = None
        """The layer that takes a read-only run's writes to a worktree, and goes when it ends."""
        self.layers: list[Path] = []
        """Where overlays are kept, from the bottom up. Empty where none can be mounted."""
        self.latest: Mounts | None = None
        """What the last command saw."""
        self.outside: tuple[object, Saved] | None = None
        """The last command's mounts for the user's files, and what they were made from."""
        self.stand_ins: dict[Hashable, Path] = {}
        """Those that earlier commands were given, by what they hold."""
        self.app_dir, self.tools_dir = paths.app_dir(), paths.tools_dir()
        self._tracked: dict[Path, tuple[object, set[Path]]] = {}
        self.scanner = SecretScanner()
        self.visibility = Visibility(spec)
        name = spec.owner if self.folder == self.root else f"{spec.owner}-{self.folder.name}"
        self.kept = KeptFiles(kept_dir(self.root) / name if spec.owner else scratch)
        own = caches_dir(self.root) if keeps_caches and not self.read_only else scratch / "caches"
        private = (self.root, self.folder, self.app_dir)
        self.caches = Caches(spec.users_environment(), paths.private_dir(own), private)

    @abstractmethod
    async def ask_git(self, folder: Path, *arguments: str) -> list[str]:
        """Git's output, split at NUL. A bot may have written the repository."""

    async def tracked(self, top: Path, files: list[Path], index: object) -> set[Path]:
        """Those that git tracks, and perhaps more. It is asked again once `index` differs."""
        known = self._tracked.get(top)
        if not known or known[0] != (files, index):
            few = len(files) <= _MOST_NAMES_AS_ARGUMENTS
            names = [str(path.relative_to(top)) for path in files if few]
            listed = await self.ask_git(top, "ls-files", "-z", "--", *names)
            known = self._tracked[top] = (files, index), {top / name for name in listed}
        return known[1]

    def hint(self, output: str) -> str:
        """Blocks."""
        return about_hidden_paths(output, self.latest, self.folder) if self.latest else ""

    async def read_repository(self) -> None:
        self.repository = await asyncio.to_thread(GitLayout.at, self.folder)
        if self.repository:
            self.branch_folder = await asyncio.to_thread(self.repository.branch_folder)
            asked = ("config", "-z", "--path", "--get", "core.hooksPath")
            named = await self.ask_git(self.folder, *asked)
            # Husky's hooks in `.husky/_` only call the scripts one level up.
            self.hooks = [real(self.folder / name.removesuffix("/_")) for name in named]
