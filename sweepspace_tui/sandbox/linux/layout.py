"""Decides what one command can see and change."""

import asyncio
import os
from itertools import chain
from pathlib import Path

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.secrets import has_secret_name, is_secret
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.sandbox.file_state import FileState
from sweepspace_tui.sandbox.linux import masks, places
from sweepspace_tui.sandbox.linux.kept_files import TEMPORARY, kept_dir
from sweepspace_tui.sandbox.linux.mounts import MountKind, Mounts
from sweepspace_tui.sandbox.linux.repositories import GitLayout
from sweepspace_tui.sandbox.public_settings import public_part, without_proxy
from sweepspace_tui.sandbox.spec import shells_dir
from sweepspace_tui.sandbox.visibility import expand, files_named_in, homes
from sweepspace_tui.system import paths
from sweepspace_tui.system.paths import real

MOST_SECRET_FILES = 1000


class Layout:
    def __init__(self, state: FileState, needs: Needs, stand_ins: Path) -> None:
        self.mounts = Mounts(stand_ins, state.stand_ins)
        self.forbidden: list[Path] = []
        """Git settings that do not exist, so cannot be mounted on. Remove them afterwards."""
        self._state = state
        self._needs = needs
        self._environment = state.spec.users_environment()
        self._reads = list(map(Path, needs.reads))
        self._writes = [] if state.read_only else list(map(Path, needs.writes))
        self._opened = [
            path
            for path in (*map(Path, needs.folders), *self._reads, *self._writes)
            if path != path.parent and str(path) not in TEMPORARY
        ]
        self._hidden: list[Path] = []
        self._secrets: dict[GitLayout | None, list[Path]] = {}
        self._found_as: dict[Path, Path] = {}
        """Each file that may be secret, and the path with a secret's name that leads to it."""
        # A command that signs in must not run a program that an earlier one left in a layer.
        self.overlaid = state.caches.overlays if state.layers and not needs.credentials else []

    async def arrange(self) -> None:
        tracked = set()
        for repository, index in (await asyncio.to_thread(self._find_secrets)).items():
            secrets = self._secrets[repository]
            tracked |= await self._state.tracked(repository.checkout, secrets, index)
        await asyncio.to_thread(self._arrange, tracked)

    def _arrange(self, tracked: set[Path]) -> None:
        self._hide_the_machine()
        self._hide_the_users_files()
        self._show_the_project()
        self._hide_keys()
        self._show_settings()
        self._open_what_was_allowed()
        self._mask_secret_files(tracked)
        self._guard_settings()
        self._cover_sockets()

    def _find_secrets(self) -> dict[GitLayout, object]:
        """Returns the repositories that hold some, each with the stamp of its index."""
        state = self._state
        inside = state.scanner.of(state.folder)
        found = list(inside.secrets)
        if state.root != state.folder:
            found += state.scanner.of(state.root).secrets
        self._hidden = state.visibility.hidden()
        unseen = () if self._opened else (*self._hidden, *map(Path, TEMPORARY))
        # Loaders of `.env` files search upwards.
        for folder in {real(Path.home()), *state.root.parents}.difference(unseen):
            found += state.scanner.of(folder, deep=False).secrets
        for folder in (
            *map(real, state.visibility.skills),
            *filter(self._is_searched, self._opened),
        ):
            found += state.scanner.of(folder).secrets
        nested = (GitLayout.at(top) for top in sorted(inside.checkouts) if top != state.folder)
        repositories = [each for each in (state.repository, *nested) if each]
        self._secrets = {repository: [] for repository in (*repositories, None)}
        self._found_as = {real(path): path for path in found if os.path.exists(path)}
        for path in sorted(self._found_as):
            if not self._was_opened(path):
                holders = (each for each in repositories[::-1] if each.checkout in path.parents)
                self._secrets[next(holders, None)].append(path)
        # Commands have seen only blanks of these, so a copy that one has made is no backup.
        # One in the run's folder can be changed even if it was opened only to be read.
        at_risk = (
            path
            for path in self._found_as
            if (self._was_opened if state.folder in path.parents else self._may_be_changed)(path)
        )
        state.kept.save_secrets(at_risk, state.folder)
        return {each: each.index_stamp() for each in repositories if self._secrets[each]}

    def _is_searched(self, opened: Path) -> bool:
        """Whether to mask the secret files in an opened folder. A whole home would take minutes."""
        return (
            any(map(opened.is_relative_to, self._hidden))
            and not paths.is_too_broad(opened)
            and not any(map(opened.is_relative_to, (self._state.folder, *self._writes)))
            and not opened.is_relative_to(paths.app_dir())
        )

    def _may_be_changed(self, path: Path) -> bool:
        return path in self._writes or any(
            path.is_relative_to(p) for p in self._writes if self._state.folder in p.parents
        )

    def _was_opened(self, path: Path) -> bool:
        """Whether the user let this command see a secret file. Reading its folder is not enough."""
        if self._needs.credentials and path in places.in_home(places.SIGN_INS, self._environment):
            return True
        return self._may_be_changed(path) or any(
            path.is_relative_to(p) for p in self._reads if p == path or has_secret_name(p.name)
        )

    def _hide_the_machine(self) -> None:
        mounts, environment = self.mounts, self._environment
        temporary = {real(path): name for path, name in TEMPORARY.items() if os.path.isdir(path)}
        for folder, name in temporary.items():
            mounts.set(folder, MountKind.WRITE, self._state.kept.place(name))
        mounts.hide(real("/run"))
        mounts.hide(real(environment.get("XDG_RUNTIME_DIR") or "/run"))
        # In a user namespace root's files belong to nobody, and ssh refuses to include such ones.
        mounts.hide(Path("/etc/ssh/ssh_config.d"))
        for path in (real("/etc/resolv.conf"), *(Path("/run", it) for it in places.NEEDED_IN_RUN)):
            mounts.reveal(path)

    def _hide_the_users_files(self) -> None:
        """Most commands get the same mounts here, and finding them is half of the work."""
        state, toolchains = self._state, self._state.visibility.toolchains()
        key = (self.mounts.items(), self._hidden, toolchains, self.overlaid)
        if self._opened:
            self._show_only(toolchains)
        elif state.outside and state.outside[0] == key and all(map(Path.is_dir, state.layers)):
            self.mounts.restore(state.outside[1])
        else:
            self._show_only(toolchains)
            state.outside = key, self.mounts.saved()

    def _show_only(self, toolchains: list[Path]) -> None:
        mounts, state = self.mounts, self._state
        hidden = [it for it in self._hidden if not any(map(it.is_relative_to, self._opened))]
        # A home folder in /tmp is out of sight already, but what is written there must fail too.
        for folder in hidden:
            if mounts.over(folder).kind is not MountKind.HIDDEN:
                mounts.set(folder, MountKind.HIDDEN)
        shown = [*toolchains, *state.caches.programs]
        # Opened folders come now, so that the keys and our own files in them are hidden next.
        shown += (it for it in self._opened if it.is_dir() or str(it) in self._needs.folders)
        for path in (*shown, *state.caches.places, *state.visibility.linked, *homes()):
            mounts.keep_links(path)
        for path in self.overlaid:
            mounts.overlay(path, state.layers)
        for path in sorted({*map(real, shown)} - {*map(real, (*TEMPORARY, "/run"))}):
            mounts.reveal(path)
            for folder in hidden:
                if folder.is_relative_to(path):
                    mounts.hide(folder)
        for folder in hidden:
            mounts.hide(folder)
        if self._opened:
            # The rules give real paths, and the command may use a link to one.
            for entry in filter(os.path.islink, Path.home().glob("*")):
                if any(path.is_relative_to(real(entry)) for path in self._opened):
                    mounts.keep_links(entry)

    def _show_the_project(self) -> None:
        mounts, state = self.mounts, self._state
        mounts.reveal(state.root)
        mounts.set(state.folder, MountKind.READ if state.read_only else MountKind.WRITE)
        if state.discarded:
            mounts.overlay(state.folder, [state.discarded])
        mounts.hide(state.app_dir)
        mounts.reveal(state.tools_dir)
        mounts.set(state.caches.own, MountKind.WRITE)
        if state.repository and state.branch_folder:
            mounts.reveal(state.repository.common_dir)
            if not state.read_only:
                state.repository.open_for_commits(
                    mounts,
                    state.branch_folder,
                    state.kept.place("git"),
                    settings=self._needs.git_settings,
                )

    def _hide_keys(self) -> None:
        names = places.KEYS if self._needs.credentials else (*places.KEYS, *places.SIGN_INS)
        for path in places.in_home(names, self._environment):
            # In a repository of dotfiles, these are the project's own files.
            if any(map(path.is_relative_to, (self._state.folder, self._state.root))):
                continue
            if path.is_file() and self.mounts.over(path).is_real:
                masks.mask(self.mounts, path)
            else:
                self.mounts.hide(path)
        for path in self._state.visibility.skills:
            self.mounts.reveal_by_name(path)

    def _show_settings(self) -> None:
        mounts, signs_in = self.mounts, self._needs.credentials
        for path in self._state.visibility.settings:
            mounts.keep_links(path)
            if os.path.isfile(path):
                content = read_small_or_empty(path)
                if not (signs_in and "git" in path.name + path.parent.name):
                    content = public_part(path.name, content)
                mounts.replace(real(path), without_proxy(content))
        for path in expand(places.SIGN_INS if signs_in else (), self._environment):
            mounts.reveal_by_name(path)
            for key, _ in files_named_in(path / "config"):
                mounts.reveal_by_name(key)

    def _open_what_was_allowed(self) -> None:
        if not (self._reads or self._writes):
            return
        private = {real(folder) for folder in TEMPORARY}
        for path in (*self._reads, *self._writes):
            if path in private:
                continue
            if path not in self._writes:
                self.mounts.reveal(path)
            elif path != self._state.folder:
                self.mounts.open_for_writing(path)
        for folder in (paths.app_dir() / "hosts", shells_dir(), kept_dir(self._state.root)):
            self.mounts.hide(folder)

    def _mask_secret_files(self, tracked: set[Path]) -> None:
        state = self._state
        # A worktree's files are tracked in the user's checkout too.
        tracked |= {state.root / path.relative_to(state.folder) for path in tracked}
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
        for top in (self._state.folder, self._state.root):
            name = name.relative_to(top) if top in name.parents else name
        return is_secret(name.as_posix(), masks.start_of(path), tracked=path in tracked)

    def _guard_settings(self) -> None:
        mounts, state, settings = self.mounts, self._state, self._needs.git_settings
        for path in (
            *(state.folder / name for name in places.AGENT_SETTINGS),
            *([] if settings else state.hooks),
        ):
            self._guard(path)
        for repository in filter(None, self._secrets):
            if self._was_opened(repository.common_dir):
                continue
            repository.pin(mounts)
            for path in repository.guarded(settings=settings):
                if self._guard(path) and repository is state.repository and mounts.can_write(path):
                    self.forbidden += [] if os.path.lexists(path) else [path]
            repository.replace_config(mounts, credentials=self._needs.credentials)

    def _guard(self, path: Path) -> bool:
        """Makes a settings path read-only. Returns False if the user let this command change it."""
        if not (self._writes or os.path.lexists(path)):
            return True
        if (target := real(path)) in (*self._writes, self._state.folder):
            return False
        self.mounts.protect(target)
        for allowed in self._writes:
            if path in allowed.parents:
                self.mounts.open_for_writing(allowed)
        return not any(path in allowed.parents for allowed in self._writes)

    def _cover_sockets(self) -> None:
        mounts, environment = self.mounts, self._environment
        sign_ins = places.sign_in_sockets(environment)
        kept = [self._state.folder, *(Path("/run", name) for name in places.NEEDED_IN_RUN)]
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
