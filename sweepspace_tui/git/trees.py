"""Edits a tree without a checkout."""

from sweepspace_tui.git.command import Git, as_input
from sweepspace_tui.system.private_folders import temporary_folder


async def with_entries(git: Git, tree: str, entries: list[str]) -> str:
    """Returns the tree with these entries, each as `update-index --index-info` reads one."""
    with temporary_folder() as scratch:
        git = git.with_variables(GIT_INDEX_FILE=str(scratch / "index"))
        await git.run("read-tree", tree)
        await git.run("update-index", "-z", "--replace", "--index-info", stdin=as_input(entries))
        return await git.text("write-tree")
