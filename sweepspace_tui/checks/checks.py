"""The project's checks, for tasks, bots and agents in panes."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from sweepspace_tui.checks import offer
from sweepspace_tui.checks.base import BaseCommit
from sweepspace_tui.checks.check_copies import CheckCopies, Confirm
from sweepspace_tui.checks.config import FILE_NAME, SweepConfig, misspelt_keys, read_config
from sweepspace_tui.checks.run_checks import RunChecks
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.sandbox.network.requests import Callers
from sweepspace_tui.sandbox.network.unasked import UnaskedCaller
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system.programs import find_program

NO_CHECKS = f"{FILE_NAME} names no check."
NO_TRUNK = (
    f"Trunk, the default, cannot be had. List your own checks in {FILE_NAME}, under `sandbox`, "
    "`check`."
)


class Checks:
    def __init__(
        self,
        root: Path,
        events: Events,
        settings: SettingsFile,
        path: Callable[[], str],
        trust: Callable[[str], Awaitable[object]],
        confirm: Confirm,
        accept: Callable[[str, str], Awaitable[None]] | None = None,
        callers: Callers = UnaskedCaller,
    ) -> None:
        """`trust` is given a file's name, and raises `UserError` unless the user trusts it.

        `accept` is given a file's name and text, and trusts that without a card.
        """
        self._root = root
        self._events = events
        self._settings = settings
        self._path = path
        self._trust = trust
        self._confirm = confirm
        self._accept = accept
        self._copies = CheckCopies(
            root, events, confirm, path, lambda: settings.current.checks.docker, callers
        )
        self._no_trunk = ""
        self._offered = False
        self._accepted: SweepConfig | None = None
        self._accepting = asyncio.Lock()
        self._warned: set[str] = set()

    async def config(self) -> SweepConfig:
        """Reads the config in the user's checkout. Raises `FileProblem`."""
        for slip in await asyncio.to_thread(misspelt_keys, self._root):
            if slip.cause not in self._warned:
                self._warned.add(slip.cause)
                self._events.emit(Notice(str(slip), "warning"))
        return await asyncio.to_thread(read_config, self._root)

    async def trusted_config(self) -> SweepConfig:
        """Reads the config, and asks the user to trust new commands. Raises `UserError`."""
        await self._settings.reload()
        self._copies.look_again()
        config = await self.config()
        while config.files_to_trust:
            for name in config.files_to_trust:
                await self._trust(name)
            # It may have changed while the card was open.
            shown, config = config, await self.config()
            if config == shown:
                break
        return config

    async def for_task(self, worktree: Worktree, base: str) -> RunChecks:
        """Installs, and returns a task's checks. Raises `UserError` for a bad or untrusted file."""
        offer_is_open = not await self._accepted_config()
        config = await self.trusted_config()
        at_base = await BaseCommit.at(worktree.repository.git, base)
        checks = RunChecks(self._copies, config, worktree.folder, at_base, strict=True)
        changed = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", base)
        tree = (await worktree.snapshot(base)).tree
        await checks.start(await worktree.repository.git.fields(*changed, tree))
        if not config.check:
            checks.unchecked = f"{NO_CHECKS} Any `sandbox` section turns Trunk, the default, off."
        elif config.sandbox:
            await checks.install()
        else:
            await self._try_trunk(checks)
            if checks.can_offer and offer_is_open:
                checks.offered_config = self._accepted_config
        return checks

    async def for_folder(self, folder: Path) -> RunChecks:
        """Returns a folder's configured checks, with no default. They install at the first edit."""
        try:
            config = await self.trusted_config()
            if config.sandbox and config.check:
                head = (await Repository(folder).facts()).commit
                base = await BaseCommit.at(Git(folder), head)
                checks = RunChecks(self._copies, config, folder, base, strict=False)
                await checks.start()
                return checks
            reason = NO_CHECKS
        except UserError as error:
            reason = str(error)
            self._events.emit(Notice(f"Edits are unchecked. {error}", "warning"))
        nothing = await BaseCommit.at(Git(folder), None)
        checks = RunChecks(self._copies, SweepConfig(), folder, nothing, strict=False)
        checks.unchecked = reason
        return checks

    async def offer_config(self) -> bool:
        """Offers once to add the project's linters to the config. Returns whether it did."""
        if self._offered:
            return False
        self._offered = True
        config = await self.config()
        section = await asyncio.to_thread(offer.proposed_section, self._root)
        if not section or config.sandbox or config.parameters is not None:
            return False
        text = (
            "Trunk cannot be had, so the crew's edits are unchecked. This project has linters of "
            f"its own. Yes adds these lines to {FILE_NAME} in your checkout, uncommitted, and "
            "uses them at once."
        )
        if not await self._confirm("Check edits with the project's linters?", text, section):
            return False
        async with self._accepting:
            written = await asyncio.to_thread(offer.add_section, self._root, section)
            # The card showed every command in the file.
            if self._accept:
                await self._accept(FILE_NAME, written)
            self._accepted = await self.trusted_config()
        return True

    async def close(self) -> None:
        await self._copies.close()

    async def _accepted_config(self) -> SweepConfig | None:
        """The config that a yes to the offer made. Waits if it is being written."""
        async with self._accepting:
            return self._accepted

    async def _try_trunk(self, checks: RunChecks) -> None:
        """Tries to install Trunk, once for each host: without a network every try is slow."""
        offline = os.environ.get("SWEEPSPACE_NO_FETCH")
        if offline and not await asyncio.to_thread(find_program, "trunk", self._path()):
            self._no_trunk = NO_TRUNK
        if not self._no_trunk:
            await checks.install()
            self._no_trunk = checks.unchecked and f"{NO_TRUNK}\n{checks.unchecked}"
        checks.unchecked, checks.can_offer = self._no_trunk, bool(self._no_trunk)
