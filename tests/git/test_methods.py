"""Squash and rebase."""

import subprocess

import pytest

from sweepspace_tui.git.fast_forward import Overlap
from sweepspace_tui.git.merging import Conflict, Method, can_rebase, merge
from tests.support.crew import commit
from tests.support.projects import git, write_files
from tests.support.sealing import needs, posix_only


@pytest.mark.parametrize(
    ("method", "history"),
    [(Method.SQUASH, ["Test: All"]), (Method.REBASE, ["Test: Two", "Zoë: One"])],
)
async def test_history_is_linear_and_uncommitted_work_is_kept(
    project, repository, branch_off, method, history
):
    worktree, _ = await branch_off()
    for name, author in (("One", "Zoë"), ("Two", "Test")):
        write_files(worktree.folder, {"tax.py": name})
        git(worktree.folder, "add", ".")
        git(worktree.folder, "commit", "-m", name, f"--author={author} <a@example.com>")
    tip = git(project, "rev-parse", worktree.branch)
    commit(project, {"later.py": "1"})
    write_files(project, {"README.md": "mine", "staged": "1", "tax.py": "in the way"})
    git(project, "add", "staged")

    async def land():
        await merge(repository, "main", tip, worktree.branch, {}, method, "All")

    with pytest.raises(Overlap):
        await land()
    (project / "tax.py").unlink()
    # The second is what follows a crash just after the first.
    await land()
    await land()

    assert git(project, "log", "--format=%an: %s").splitlines()[:-1] == [*history, "Test: Mine"]
    assert git(project, "status", "--porcelain") == " M README.md\nA  staged"
    assert ((project / "tax.py").read_text(), (project / "later.py").exists()) == ("Two", True)
    assert git(project, "rev-parse", worktree.branch) == tip

    commit(project, {"tax.py": "Three"})
    with pytest.raises(Conflict):
        await land()


@posix_only
@pytest.mark.parametrize("method", Method)
async def test_what_lands_is_signed_where_the_user_signs(project, branch_off, home, method):
    keygen = needs("ssh-keygen", "install OpenSSH")
    subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    (home / "signers").write_text(f"test@example.com {(home / 'key.pub').read_text()}")
    git(project, "config", "gpg.format", "ssh")
    git(project, "config", "user.signingKey", str(home / "key"))
    git(project, "config", "gpg.ssh.allowedSignersFile", str(home / "signers"))
    git(project, "config", "commit.gpgSign", "yes")
    worktree, start = await branch_off()
    write_files(worktree.folder, {"tax.py": "1"})
    tip = (await worktree.commit(start, "Tax")).commit
    await merge(worktree.repository, "main", tip, worktree.branch, {}, method)
    assert git(project, "log", "-1", "--format=%G?") == "G"
    assert (project / "tax.py").read_text() == "1"


async def test_a_branch_that_holds_a_merge_is_known_not_to_rebase(project, repository, branch_off):
    worktree, _ = await branch_off()
    commit(worktree.folder, {"tax.py": "1"})
    commit(project, {"later.py": "1"})
    assert await can_rebase(repository, "main", worktree.branch)
    git(worktree.folder, "merge", "main")
    assert not await can_rebase(repository, "main", worktree.branch)
