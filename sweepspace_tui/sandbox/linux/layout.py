"""Decides what one command can see and change."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.secrets import has_secret_name, is_secret
from sweepspace_tui.sandbox.linux import masks, places
from sweepspace_tui.sandbox.linux.bubblewrap import Bubblewrap
from sweepspace_tui.sandbox.linux.caches import Caches
from sweepspace_tui.sandbox.linux.kept_files import TEMPORARY, KeptFiles, kept_dir
from sweepspace_tui.sandbox.linux.mounts import Kind, Mounts, real
from sweepspace_tui.sandbox.linux.repositories import Repository
from sweepspace_tui.sandbox.survey import Survey
from sweepspace_tui.system import paths

MOST_SECRET_FILES = 1000

_MOST_NAMES_AS_ARGUMENTS = 500


def shells_dir() -> Path:
    return paths.app_dir() / "shells"


@dataclass
class Site:
    """What stays the same for a whole run, so that no command can change it for the next."""

    bubblewrap: Bubblewrap
    root: Path
    folder: Path
    read_only: bool
    kept: KeptFiles
    caches: Caches
    layers: list[Path]
    """Where overlays are kept, from the bottom up. Empty where none can be mounted."""
    repository: Repository | None = None
    branch_folder: Path | None = None
    hooks: list[Path] = field(default_factory=list)
    survey: Survey = field(default_factory=Survey)
    discarded: Path | None = None
    """The layer that takes a read-only run's writes to a worktree, and goes when the run ends."""

    async def look_round(self) -> None:
        self.repository = await asyncio.to_thread(Repository.at, self.folder)
        if self.repository:
            self.branch_folder = await asyncio.to_thread(self.repository.branch_folder)
            asked = ("config", "-z", "--path", "--get", "core.hooksPath")
            named = await self.bubblewrap.ask_git(self.folder, *asked)
            # Husky's hooks in `.husky/_` only call the scripts one level up.
            self.hooks = [real(self.folder / name.removesuffix("/_")) for name in named]

    async def try_overlays(self, workshop: Path) -> None:
        """Bubblewrap has them since 0.10, and not every file system can hold them."""
        mounts = Mounts(workshop)
        for folder in self.caches.overlays:
            await asyncio.to_thread(mounts.overlay, folder, self.layers)
        if not (self.caches.overlays and await self._can_mount(mounts)):
            self.layers = []

    async def try_discarding_writes(self, workshop: Path) -> None:
        """Test runners write caches and builds into the project, and fail if they cannot."""
        if self.read_only and self.folder != self.root:
            layer = workshop / "discarded"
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
            found = (await asyncio.to_thread(self.survey.of, self.folder)).secrets
            listed = await self.bubblewrap.ask_git(self.folder, "ls-files", "-z")
            untracked = set(found) - {self.folder / name for name in listed}
            await asyncio.to_thread(self.kept.finish_moves, untracked)


class Layout:
    def __init__(
        self, site: Site, needs: Needs, environment: Mapping[str, str], workshop: Path
    ) -> None:
        self.mounts = Mounts(workshop)
        self.forbidden: list[Path] = []
        """Git settings that do not exist, so cannot be mounted on. Remove them afterwards."""
        self._site = site
        self._needs = needs
        self._environment = environment
        self._reads = list(map(Path, needs.reads))
        self._writes = [] if site.read_only else list(map(Path, needs.writes))
        self._secrets: dict[Repository | None, list[Path]] = {}
        self._found_as: dict[Path, Path] = {}
        """Each file that may be secret, and the path with a secret's name that leads to it."""
        # A command that signs in must not run a program that an earlier one left in a layer.
        self.overlaid = site.caches.overlays if site.layers and not needs.credentials else []

    async def arrange(self) -> None:
        await asyncio.to_thread(self._find_secrets)
        tracked = set()
        for repository, secrets in self._secrets.items():
            if repository and secrets:
                top = repository.checkout
                names = [str(path.relative_to(top)) for path in secrets]
                if len(names) > _MOST_NAMES_AS_ARGUMENTS:
                    names = []
                listed = await self._site.bubblewrap.ask_git(top, "ls-files", "-z", "--", *names)
                tracked |= {top / name for name in listed}
        await asyncio.to_thread(self._arrange, tracked)

    def _arrange(self, tracked: set[Path]) -> None:
        self._hide_the_machine()
        self._show_the_project()
        self._hide_keys()
        self._open_what_was_allowed()
        self._mask_secret_files(tracked)
        self._guard_settings()
        self._cover_sockets()

    def _find_secrets(self) -> None:
        site = self._site
        inside = site.survey.of(site.folder)
        found = list(inside.secrets)
        if site.root != site.folder:
            found += site.survey.of(site.root).secrets
        # Loaders of `.env` files search upwards.
        for folder in {real(Path.home()), *site.root.parents}:
            found += site.survey.of(folder, deep=False).secrets
        for folder in places.in_home(places.SKILLS, self._environment):
            found += site.survey.of(folder).secrets
        nested = (Repository.at(top) for top in sorted(inside.checkouts) if top != site.folder)
        repositories = [each for each in (site.repository, *nested) if each]
        self._secrets = {repository: [] for repository in (*repositories, None)}
        self._found_as = {real(path): path for path in found if os.path.exists(path)}
        for path in sorted(self._found_as):
            if not self._was_opened(path):
                holders = (each for each in repositories[::-1] if each.checkout in path.parents)
                self._secrets[next(holders, None)].append(path)
        # Commands have seen only blanks of these, so a copy that one has made is no backup.
        site.kept.save_secrets(filter(self._may_be_changed, self._found_as), site.folder)

    def _may_be_changed(self, path: Path) -> bool:
        return path in self._writes or any(
            path.is_relative_to(p) for p in self._writes if self._site.folder in p.parents
        )

    def _was_opened(self, path: Path) -> bool:
        """Allowing a look at a folder does not show its secrets. Allowing its removal must."""
        if self._needs.credentials and path in places.in_home(places.SIGN_INS, self._environment):
            return True
        return self._may_be_changed(path) or any(
            path.is_relative_to(p) for p in self._reads if p == path or has_secret_name(p.name)
        )

    def _hide_the_machine(self) -> None:
        mounts, environment = self.mounts, self._environment
        temporary = {real(path): name for path, name in TEMPORARY.items() if os.path.isdir(path)}
        for folder, name in temporary.items():
            mounts.set(folder, Kind.WRITE, self._site.kept.place(name))
        mounts.hide(real("/run"))
        mounts.hide(real(environment.get("XDG_RUNTIME_DIR") or "/run"))
        # In a user namespace root's files belong to nobody, and ssh refuses to include such ones.
        mounts.hide(Path("/etc/ssh/ssh_config.d"))
        needed = [
            real(Path.home()),
            real("/etc/resolv.conf"),
            *(Path("/run", name) for name in places.NEEDED_IN_RUN),
            *places.program_folders(environment),
        ]
        for path in sorted(needed):
            if path not in temporary and path != real("/run"):
                mounts.reveal(path)
        for path in self.overlaid:
            mounts.overlay(path, self._site.layers)

    def _show_the_project(self) -> None:
        mounts, site = self.mounts, self._site
        mounts.reveal(site.root)
        mounts.set(site.folder, Kind.READ if site.read_only else Kind.WRITE)
        if site.discarded:
            mounts.overlay(site.folder, [site.discarded])
        mounts.hide(paths.app_dir())
        mounts.reveal(paths.tools_dir())
        mounts.set(site.caches.own, Kind.WRITE)
        if site.repository and site.branch_folder:
            mounts.reveal(site.repository.common_dir)
            if not site.read_only:
                site.repository.open_for_commits(
                    mounts,
                    site.branch_folder,
                    site.kept.place("git"),
                    settings=self._needs.git_settings,
                )

    def _hide_keys(self) -> None:
        names = places.KEYS if self._needs.credentials else (*places.KEYS, *places.SIGN_INS)
        for path in places.in_home(names, self._environment):
            # In a repository of dotfiles, these are the project's own files.
            if any(map(path.is_relative_to, (self._site.folder, self._site.root))):
                continue
            if path.is_file() and self.mounts.over(path).is_real:
                masks.mask(self.mounts, path)
            else:
                self.mounts.hide(path)
        for path in places.in_home(places.SKILLS, self._environment):
            self.mounts.reveal(path)

    def _open_what_was_allowed(self) -> None:
        private = {real(folder) for folder in TEMPORARY}
        for path in (*self._reads, *self._writes):
            if path in private:
                continue
            if path not in self._writes:
                self.mounts.reveal(path)
            elif path != self._site.folder:
                self.mounts.open_for_writing(path)
        for folder in (paths.app_dir() / "hosts", shells_dir(), kept_dir(self._site.root)):
            self.mounts.hide(folder)

    def _mask_secret_files(self, tracked: set[Path]) -> None:
        site = self._site
        # A worktree's files are tracked in the user's checkout too.
        tracked |= {site.root / path.relative_to(site.folder) for path in tracked}
        wanted = {path for path in chain(*self._secrets.values()) if self._is_secret(path, tracked)}
        if len(wanted) > MOST_SECRET_FILES:
            raise UserError(
                f"This project has {len(wanted):,} secret files, and at most "
                f"{MOST_SECRET_FILES:,} can be hidden from a command. One is {min(wanted)}."
            )
        for repository, secrets in self._secrets.items():
            masked = [path for path in secrets if path in wanted and self.mounts.over(path).is_real]
            for path in masked:
                masks.mask(self.mounts, path, tracked=path in tracked)
            if repository:
                repository.keep_out_of_commits(self.mounts, masked)

    def _is_secret(self, path: Path, tracked: set[Path]) -> bool:
        name = self._found_as[path]
        for top in (self._site.folder, self._site.root):
            name = name.relative_to(top) if top in name.parents else name
        if path in tracked and masks.is_test_fixture(name):
            return False
        return is_secret(name.as_posix(), masks.start_of(path), tracked=path in tracked)

    def _guard_settings(self) -> None:
        mounts, site, settings = self.mounts, self._site, self._needs.git_settings
        for path in (
            *(site.folder / name for name in places.AGENT_SETTINGS),
            *([] if settings else site.hooks),
        ):
            self._guard(path)
        for repository in filter(None, self._secrets):
            if self._was_opened(repository.common_dir):
                continue
            repository.pin(mounts)
            for path in repository.guarded(settings=settings):
                if self._guard(path) and repository is site.repository and mounts.can_write(path):
                    self.forbidden += [] if os.path.lexists(path) else [path]
            repository.replace_config(mounts, credentials=self._needs.credentials)

    def _guard(self, path: Path) -> bool:
        """Returns False for one that the user has let this command change."""
        if real(path) in (*self._writes, self._site.folder):
            return False
        self.mounts.protect(real(path))
        for allowed in self._writes:
            if path in allowed.parents:
                self.mounts.open_for_writing(allowed)
        return not any(path in allowed.parents for allowed in self._writes)

    def _cover_sockets(self) -> None:
        mounts, environment = self.mounts, self._environment
        sign_ins = places.sign_in_sockets(environment)
        kept = [self._site.folder, *(Path("/run", name) for name in places.NEEDED_IN_RUN)]
        for path in places.listening_sockets():
            is_sign_in = self._needs.credentials and self._is_sign_in(path)
            if not (is_sign_in or any(map(path.is_relative_to, kept))):
                mounts.hide(path)
        for path in (*places.docker_sockets(environment), *sign_ins):
            if self._needs.credentials and path in sign_ins:
                mounts.reveal(path)
            else:
                mounts.hide(path)

    def _is_sign_in(self, path: Path) -> bool:
        return any(map(path.is_relative_to, places.in_home(places.SIGN_INS, self._environment)))
