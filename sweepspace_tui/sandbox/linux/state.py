"""What a sandbox on Linux keeps while it is open: the overlays, beside the common state."""

import asyncio
import os
from pathlib import Path

from sweepspace_tui.sandbox.file_state import FileState
from sweepspace_tui.sandbox.linux.bubblewrap import Bubblewrap
from sweepspace_tui.sandbox.linux.caches import claim_layer
from sweepspace_tui.sandbox.linux.mounts import Mounts
from sweepspace_tui.sandbox.linux.watching_scanner import WatchingScanner
from sweepspace_tui.sandbox.spec import SandboxSpec


class SandboxState(FileState):
    def __init__(self, bubblewrap: Bubblewrap, spec: SandboxSpec, scratch: Path) -> None:
        """Blocks."""
        super().__init__(spec, scratch)
        self.bubblewrap = bubblewrap
        self.has_run = False
        self.scanner = WatchingScanner()
        layer, self._lock = claim_layer(self.root, self.folder)
        self.layers = [layer]
        if self.read_only:
            # An install may start in the folder meanwhile, and what it fetches must be kept.
            self.release_layer()
        if self._lock is None:
            # Two mounts must not write one layer, so a second sandbox only reads it.
            self.layers.append(scratch / "layer")

    def release_layer(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    async def ask_git(self, folder: Path, *arguments: str) -> list[str]:
        return await self.bubblewrap.ask_git(folder, *arguments)

    async def try_overlays(self) -> None:
        """Turns cache overlays off if they cannot be mounted, as before bubblewrap 0.10."""
        mounts = Mounts(self.scratch)
        for folder in self.caches.overlays:
            await asyncio.to_thread(mounts.overlay, folder, self.layers)
        if not (self.caches.overlays and await self._can_mount(mounts)):
            self.layers = []

    async def try_discarding_writes(self) -> None:
        """Overlays a read-only worktree if it can, since test runners write caches and builds."""
        if self.read_only and self.folder != self.root:
            layer = self.scratch / "discarded"
            mounts = Mounts(layer)
            await asyncio.to_thread(mounts.overlay, self.folder, [layer])
            if await self._can_mount(mounts):
                self.discarded = layer

    async def _can_mount(self, mounts: Mounts) -> bool:
        return await self.bubblewrap.can_mount(await asyncio.to_thread(mounts.arguments))

    async def finish_moves(self) -> None:
        """Completes a copy and a deletion of secret files. Blanks that git tracks stay blank."""
        if self.kept.has_saved and await asyncio.to_thread(lambda: self.kept.has_deleted_secrets):
            found = (await asyncio.to_thread(self.scanner.of, self.folder)).secrets
            listed = await self.bubblewrap.ask_git(self.folder, "ls-files", "-z")
            untracked = set(found) - {self.folder / name for name in listed}
            await asyncio.to_thread(self.kept.finish_moves, untracked)

    async def remember_blanks(self) -> None:
        if self.has_run and not self.read_only:
            found = await asyncio.to_thread(self.scanner.of, self.folder)
            await asyncio.to_thread(self.kept.remember_blanks, found.secrets)
