"""Offers the first commit to work that needs a branch. Call it inside a `@flow`."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from textual.dom import DOMNode

from sweepspace_tui.core.text import count
from sweepspace_tui.git import first_commit
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.ui.kit.dialog import confirm
from sweepspace_tui.ui.kit.work import attempt

T = TypeVar("T")
FILES_SHOWN = 1000


async def with_first_commit(
    node: DOMNode, repository: Repository, work: Callable[[], Coroutine[Any, Any, T]]
) -> T | None:
    """None if the commit was needed, and the user declined."""
    try:
        return await attempt(work())
    except first_commit.NeedsFirstCommit as need:
        selection = await first_commit.preview(repository)
        files = selection.added
        lines = [need.missing, ""]
        if selection.left_out:
            lines += [f"Left out, as secret or a repository: {listing(selection.left_out)}", ""]
        holds = f"hold {count(len(files), 'file')}:" if files else "be empty."
        lines.append(f"The first commit will {holds}")
        lines += (f"  {plain_path(path)}" for path in files[:FILES_SHOWN])
        if len(files) > FILES_SHOWN:
            lines.append("  … `sweepspace task init` lists them all.")
        yes = "Commit and go on" if need.is_repository else "Run git init, commit and go on"
        if not await confirm(node, "Make the first commit?", "\n".join(lines), yes):
            return None
    await attempt(first_commit.make(repository, files))
    return await attempt(work())
