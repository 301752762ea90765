"""The file system as one command sees it. The deepest mount above a path decides."""

import os
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from sweepspace_tui.system.paths import project_key, real
from sweepspace_tui.system.private_folders import new_folder

_MOST_NEIGHBOURS = 300
"""Each mount adds to the time that a command takes to start."""


class MountKind(Enum):
    READ = auto()
    WRITE = auto()
    HIDDEN = auto()
    """An empty folder that cannot be written."""
    SCRATCH = auto()
    """A new, writable folder, made in the stand-in."""
    OVERLAY = auto()
    """The real folder, with what is written to it going to a layer of ours."""


@dataclass(frozen=True)
class Mount:
    kind: MountKind
    stand_in: Path | None = None
    """What appears in place of the real file or folder."""
    layers: tuple[Path, ...] = ()
    """Of an overlay, from the bottom up. The last one takes the writes."""

    @property
    def is_real(self) -> bool:
        return (
            self.kind in (MountKind.READ, MountKind.WRITE, MountKind.OVERLAY)
            and self.stand_in is None
        )


_Parts = tuple[str, ...]
Saved = tuple[dict[_Parts, tuple[Path, Mount]], dict[Path, str]]
_UNMOUNTED = Mount(MountKind.READ)


class Mounts:
    """Mounts by real path only: bubblewrap would follow a link that a bot has made."""

    def __init__(self, stand_ins: Path, earlier: dict[Hashable, Path] | None = None) -> None:
        """`stand_ins` is the folder for what is mounted in place of real files.

        `earlier` holds those of other commands, by their content, and gains the new ones.
        """
        self._earlier = {} if earlier is None else earlier
        self._stand_ins = stand_ins
        self._mounts: dict[_Parts, tuple[Path, Mount]] = {}
        """By the parts of their paths, which are much quicker to cut and compare."""
        self._links: dict[Path, str] = {}
        self._made = 0

    def set(self, path: Path, kind: MountKind, stand_in: Path | None = None) -> None:
        # A history file is often a link to /dev/null, which every command needs as it is.
        if not is_kernels(path):
            self._mounts[_key(path)] = path, Mount(kind, stand_in)

    def overlay(self, path: Path, layers: Sequence[Path]) -> None:
        own = tuple(layer / project_key(path) for layer in layers)
        own[-1].mkdir(parents=True, exist_ok=True)
        mount = Mount(MountKind.OVERLAY, layers=tuple(filter(Path.is_dir, own)))
        self._mounts[_key(path)] = path, mount

    def saved(self) -> Saved:
        """A copy, to compare or to `restore`."""
        return dict(self._mounts), dict(self._links)

    def restore(self, saved: Saved) -> None:
        self._mounts, self._links = dict(saved[0]), dict(saved[1])

    def items(self) -> list[tuple[Path, Mount]]:
        return list(self._mounts.values())

    def read_only_in(self, folder: Path) -> list[Path]:
        top = _key(folder)
        return [
            path
            for parts, (path, mount) in self._mounts.items()
            if parts[: len(top)] == top != parts
            and mount.kind in (MountKind.READ, MountKind.HIDDEN)
        ]

    def over(self, path: Path) -> Mount:
        return self._over(_key(path))

    def _over(self, parts: _Parts) -> Mount:
        while parts and parts not in self._mounts:
            parts = parts[:-1]
        return self._mounts[parts][1] if parts else _UNMOUNTED

    def can_write(self, path: Path) -> bool:
        return self.over(path) == Mount(MountKind.WRITE)

    def reveal(self, path: Path) -> None:
        """Make it readable, if it exists and is out of sight."""
        if not self.over(path).is_real and os.path.exists(path):
            self.set(path, MountKind.READ)

    def reveal_by_name(self, path: Path) -> None:
        """The same for a path that may lead through links."""
        self.keep_links(path)
        self.reveal(real(path))

    def keep_links(self, path: Path) -> None:
        """Makes again each hidden link on the way to `path`. That shows nothing by itself."""
        if real(path) == path or not os.path.exists(path):
            return
        for step in filter(os.path.islink, (path, *path.parents)):
            link = real(step.parent) / step.name
            if link not in self._links:
                self._links[link] = target = os.readlink(link)
                self.keep_links(link.parent / target)

    def protect(self, path: Path) -> None:
        """Make it read-only, if it exists. Mounting on a missing path would leave a file there."""
        if self.can_write(path) and is_real_path(path):
            self.set(path, MountKind.READ)

    def hide(self, path: Path) -> None:
        if self.over(path).is_real and is_real_path(path):
            if path.is_dir():
                self.set(path, MountKind.HIDDEN)
            else:
                self.replace(path, b"")

    def open_for_writing(self, path: Path) -> None:
        """Lets a command make, replace or remove `path`, by mounting its folder writable.

        All else in that folder stays as it was: read-only, or hidden.
        """
        if is_kernels(path):
            return
        holder = next((folder for folder in path.parents if folder.is_dir()), path)
        before = self.over(holder)
        if self.can_write(holder):
            self._mounts.pop(_key(path), None)
            return
        others = [e for e in holder.iterdir() if e != path and _key(e) not in self._mounts]
        crowded = len(others) > _MOST_NEIGHBOURS
        if before.stand_in or holder == holder.parent or (crowded and path.exists()):
            self.set(path, MountKind.WRITE)
            return
        self._mounts.pop(_key(path), None)
        self.set(holder, MountKind.WRITE)
        for other in [] if crowded and before.is_real else others:
            (self.protect if before.is_real else self.hide)(other)

    def replace(self, path: Path, content: bytes) -> None:
        self.set(path, MountKind.READ, self.file_with(content))

    def file_with(self, content: bytes, like: os.stat_result | None = None) -> Path:
        """A stand-in that must not be changed, since later commands get the same one.

        It gets the mode and the time of `like`.
        """
        if (key := (content, like and (like.st_mode, like.st_mtime_ns))) not in self._earlier:
            (made := self.new_stand_in()).write_bytes(content)
            if like:
                made.chmod(like.st_mode)
                os.utime(made, ns=(like.st_atime_ns, like.st_mtime_ns))
            self._earlier[key] = made
        return self._earlier[key]

    def folder_with(self, files: Mapping[str, bytes]) -> Path:
        """The same for a folder. Its files can be run."""
        if (key := tuple(files.items())) not in self._earlier:
            (made := self.new_stand_in()).mkdir()
            for name, content in files.items():
                (made / name).write_bytes(content)
                (made / name).chmod(0o700)
            self._earlier[key] = made
        return self._earlier[key]

    def new_stand_in(self) -> Path:
        self._made += 1
        return self._stand_ins / str(self._made)

    def arguments(self) -> list[str]:
        """Bubblewrap's. A path that has gone gets no mount, which would leave a file there."""
        steps: list[tuple[Path | None, list[str]]] = []
        for parts, (path, mount) in sorted(self._mounts.items()):
            if mount.kind is MountKind.HIDDEN:
                arguments = ["--tmpfs", str(path)]
            elif mount.kind is MountKind.OVERLAY:
                *lower, upper = path, *mount.layers
                (work := self.new_stand_in()).mkdir()
                arguments = [word for each in lower for word in ("--overlay-src", str(each))]
                arguments += ["--overlay", str(upper), str(work), str(path)]
            else:
                option = "--ro-bind" if mount.kind is MountKind.READ else "--bind"
                source = mount.stand_in or path
                source = new_folder(source) if mount.kind is MountKind.SCRATCH else source
                arguments = [option, str(source), str(path)]
            needed = mount.is_real or self._over(parts[:-1]).is_real
            steps.append((path if needed else None, arguments))
        for link, target in self._links.items():
            if self.over(link).kind is MountKind.HIDDEN:
                steps.append((None, ["--symlink", target, str(link)]))
        # Only now, since the mounts inside a hidden folder need places made for them.
        hidden = [path for path, mount in self.items() if mount.kind is MountKind.HIDDEN]
        steps += [(path, ["--remount-ro", str(path)]) for path in (*hidden, Path("/dev"))]
        return [word for path, words in steps if not path or os.path.exists(path) for word in words]


def _key(path: Path) -> _Parts:
    return tuple(map(str.lower, path.parts)) if sys.platform == "win32" else path.parts


def is_kernels(path: Path) -> bool:
    tops = (("/", "dev"), ("/", "proc"), ("/", "sys"))
    return path.parts[:2] in tops and path.parts[2:3] != ("shm",)


def is_real_path(path: Path) -> bool:
    return os.path.exists(path) and real(path) == path
