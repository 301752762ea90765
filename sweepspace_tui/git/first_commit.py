"""Makes the first commit in a plain folder or an empty repository."""

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git import staging
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.system.private_folders import temporary_folder


class NeedsFirstCommit(UserError):
    def __init__(self, is_repository: bool, who: str, afterwards: str) -> None:
        self.is_repository = is_repository
        self.missing = (
            f"This repository has no commits yet, and {who} needs one to branch from."
            if is_repository
            else f"This folder is not a git repository, and {who} works on a branch of its own."
        )
        does = "makes the first commit" if is_repository else "runs `git init` and commits"
        super().__init__(
            f"{self.missing} `sweepspace task init` shows what a first commit would hold, and "
            f"with --yes {does}, leaving secret files out. {afterwards}"
        )


async def preview(repository: Repository) -> staging.Selection:
    """What the first commit would hold. Writes nothing into the project."""
    with temporary_folder() as scratch:
        git = repository.git.with_variables(GIT_INDEX_FILE=str(scratch / "index"))
        if not (await repository.facts()).is_repository:
            await Git(scratch).run("init", "-q", "--bare")
            git = git.with_variables(GIT_DIR=str(scratch), GIT_WORK_TREE=str(repository.root))
        return await staging.new_files(git)


async def make(repository: Repository, paths: list[str]) -> None:
    """Commits exactly `paths`. Other files, staged or not, stay as they are."""
    facts = await repository.facts()
    if facts.commit:
        raise UserError("The repository has a commit by now, so nothing was added.")
    if not facts.is_repository:
        await repository.git.run("init", "-q")
    with temporary_folder() as scratch:
        git = repository.git.with_variables(GIT_INDEX_FILE=str(scratch / "index"))
        tree = await staging.write_tree(git, paths)
    signer = repository.git if await repository.wants_signing() else None
    commit = await repository.write_commit(tree, [], "First commit", signer)
    await repository.git.stage(paths)
    await repository.git.run("update-ref", "-m", "First commit", "HEAD", commit, "")
