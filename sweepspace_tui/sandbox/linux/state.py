"""What stays the same while a sandbox is open, so that no command can change it for the next."""

import asyncio
import os
from itertools import chain
from pathlib import Path

from sweepspace_tui.sandbox.linux.bubblewrap import Bubblewrap
from sweepspace_tui.sandbox.linux.caches import Caches, caches_dir, claim_layer
from sweepspace_tui.sandbox.linux.kept_files import KeptFiles, kept_dir
from sweepspace_tui.sandbox.linux.mounts import Mounts, real
from sweepspace_tui.sandbox.linux.repositories import GitLayout
from sweepspace_tui.sandbox.secret_scanner import SecretScanner
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.sandbox.visibility import Visibility
from sweepspace_tui.system import paths


class SandboxState:
    def __init__(self, bubblewrap: Bubblewrap, spec: SandboxSpec, scratch: Path) -> None:
        """Blocks."""
        self.bubblewrap, self.spec, self._scratch = bubblewrap, spec, scratch
        self.root, self.folder, self.read_only = spec.root, spec.folder, spec.read_only
        self.repository: GitLayout | None = None
        self.branch_folder: Path | None = None
        self.hooks: list[Path] = []
        self.discarded: Path | None = None
        """The layer that takes a read-only run's writes to a worktree, and goes when it ends."""
        self.has_run = False
        self.scanner = SecretScanner()
        self.visibility = Visibility(spec)
        name = spec.owner if self.folder == self.root else f"{spec.owner}-{self.folder.name}"
        self.kept = KeptFiles(kept_dir(self.root) / name if spec.owner else scratch)
        own = paths.private_dir(scratch / "caches" if self.read_only else caches_dir(self.root))
        private = (self.root, self.folder, paths.app_dir())
        self.caches = Caches(spec.users_environment(), own, private)
        layer, self._lock = claim_layer(self.root, self.folder)
        self.layers = [layer]
        """Where overlays are kept, from the bottom up. Empty where none can be mounted."""
        if self.read_only or self._lock is None:
            # Two mounts must not write one layer, so a second sandbox only reads it.
            self.layers.append(scratch / "layer")

    def release_layer(self) -> None:
        if self._lock is not None:
            os.close(self._lock)

    async def read_repository(self) -> None:
        self.repository = await asyncio.to_thread(GitLayout.at, self.folder)
        if self.repository:
            self.branch_folder = await asyncio.to_thread(self.repository.branch_folder)
            asked = ("config", "-z", "--path", "--get", "core.hooksPath")
            named = await self.bubblewrap.ask_git(self.folder, *asked)
            # Husky's hooks in `.husky/_` only call the scripts one level up.
            self.hooks = [real(self.folder / name.removesuffix("/_")) for name in named]

    async def try_overlays(self) -> None:
        """Turns cache overlays off if they cannot be mounted, as before bubblewrap 0.10."""
        mounts = Mounts(self._scratch)
        for folder in self.caches.overlays:
            await asyncio.to_thread(mounts.overlay, folder, self.layers)
        if not (self.caches.overlays and await self._can_mount(mounts)):
            self.layers = []

    async def try_discarding_writes(self) -> None:
        """Overlays a read-only worktree if it can, since test runners write caches and builds."""
        if self.read_only and self.folder != self.root:
            layer = self._scratch / "discarded"
            mounts = Mounts(layer)
            await asyncio.to_thread(mounts.overlay, self.folder, [layer])
            if await self._can_mount(mounts):
                self.discarded = layer

    async def _can_mount(self, mounts: Mounts) -> bool:
        steps = await asyncio.to_thread(mounts.steps)
        return await self.bubblewrap.can_mount(list(chain(*(words for _, words in steps))))

    async def finish_moves(self) -> None:
        """Completes a copy and a deletion of secret files. Blanks that git tracks stay blank."""
        if await asyncio.to_thread(lambda: self.kept.has_deleted_secrets):
            found = (await asyncio.to_thread(self.scanner.of, self.folder)).secrets
            listed = await self.bubblewrap.ask_git(self.folder, "ls-files", "-z")
            untracked = set(found) - {self.folder / name for name in listed}
            await asyncio.to_thread(self.kept.finish_moves, untracked)

    async def remember_blanks(self) -> None:
        if self.has_run and not self.read_only:
            found = await asyncio.to_thread(self.scanner.of, self.folder)
            await asyncio.to_thread(self.kept.remember_blanks, found.secrets)
