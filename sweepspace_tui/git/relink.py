"""Points what is stored about a repository at its new place, after it has moved."""

import json
import os
from pathlib import Path

from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system import paths


def relink(old_root: Path, root: Path) -> None:
    """Writes only in the app folder, blocks, and may be repeated."""
    for note in paths.project_dir(root).glob("merges/*.json"):
        _rewrite(note, "folder", old_root, root)
    for record in paths.worktrees_dir(root).glob("*.record"):
        git_dir, folder = _rewrite(record, "git_dir", old_root, root), record.with_suffix("")
        # A bot may have put a link in the place of its folder, or of the `.git` file.
        pointer = folder.parent.resolve() / folder.name / ".git"
        if pointer.is_file() and pointer.resolve() == pointer:
            write_atomically(pointer, b"gitdir: %s\n" % os.fsencode(git_dir.as_posix()))


def _rewrite(file: Path, key: str, old_root: Path, root: Path) -> Path:
    status, fields = file.stat(), json.loads(file.read_bytes())
    path = paths.moved(Path(fields[key]), old_root, root)
    write_atomically(file, json.dumps(fields | {key: str(path)}).encode())
    # A record's time says when its worktree was made.
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    return path
