"""A task, from the commands: what is merged is what was reviewed, and the rest is not lost."""

import os
import stat
import subprocess
from pathlib import Path

from tests.support.crew import FORGE, WARDEN, add_submodule, commit, on_claude, verdict
from tests.support.model import edit, read, shell, write
from tests.support.projects import git, write_files
from tests.support.sealing import needs, posix_only
from tests.support.window import SWEEPSPACE

pytestmark = [posix_only, on_claude]


def run_task(sweepspace, project, model, *steps, status=0):
    model.script(FORGE, *steps)
    model.script(WARDEN, verdict("pass"))
    sweepspace.run(project, "task", "add", "Money")
    sweepspace.run(project, "task", "run", 1, "--skip-scout", "--wait", status=status)
    return sweepspace.json(project, "task", "show", 1)


def piped_diff(project):
    command = [*SWEEPSPACE, "task", "diff", "1"]
    return subprocess.run(command, cwd=project, capture_output=True, check=True).stdout


def test_work_that_a_merge_would_leave_behind_stops_the_task(
    brain, sweepspace, project, model, tmp_path
):
    add_submodule(project, tmp_path / "library")
    commit(project, {".gitignore": "/web/lib/\nbuild/\ndist/\n"})
    task = run_task(
        *(sweepspace, project, model),
        write("build/release.sh", "by hand"),
        shell("mkdir -p web/lib dist; echo a > web/lib/money.js; echo b > web/lib/tax.js"),
        shell("echo c > dist/app.js; echo d > .coverage; echo 2 > lib/lib.py"),
        shell("git -C lib commit -qam Mine; cd build; echo e > sign.sh; echo f > build.log"),
        "Done.",
        shell("git add -f web/lib/money.js"),
        status=1,
    )

    assert (
        "build/release.sh, build/sign.sh, web/lib/money.js, web/lib/tax.js."
        in model.turns(FORGE)[-1]
    )
    assert [flag.partition(":")[0] for flag in task["flags"]] == [
        "lib/", "build/release.sh", "build/sign.sh", "web/lib/tax.js",
    ]  # fmt: skip
    assert "build/sign.sh: is ignored by git" in task["note"]
    sweepspace.run(project, "task", "merge", 1, status=1)
    merged = sweepspace.run(project, "task", "merge", 1, "--anyway")
    assert "worktree is kept" in merged.stdout
    assert git(project, "diff", "--name-only", "HEAD~") == "web/lib/money.js"

    assert "lib/" in sweepspace.run(project, "task", "delete", 1, status=1).stderr
    folder = Path(sweepspace.json(project, "task", "delete", 1, "--discard")["saved"]["folder"])
    assert (folder / "web/lib/tax.js").read_text() == "b\n"
    assert git(folder / "lib", "show", "HEAD:lib.py") == "2"


def test_what_is_not_merged_is_saved_and_the_diff_applies(brain, sweepspace, project, model):
    words = "locales/en/credentials.json"
    commit(project, {".gitignore": "dist/\n*.local\n", words: '{"title": "Your sign-in details"}'})
    commit(project, {"latin.txt": b"caf\xe9\n", "dos.txt": b"a\r\nb\r\n", "logo.png": b"\0\1"})
    task = run_task(
        *(sweepspace, project, model),
        read(words),
        edit(words, "Your", "My"),
        shell(r"printf 'th\351' >> latin.txt; printf 'c\r\n' >> dos.txt; printf '\0' >> logo.png"),
        shell(r"echo 1 > 'é a.txt'; echo 2 > $'\xff\t.txt'; chmod +x dos.txt"),
        shell("mkdir dist; echo c > dist/app.js; echo d > .coverage"),
        shell("echo 1 > app.local; git add -f app.local"),
    )
    assert task["state"] == "ready"
    patch = piped_diff(project)
    subprocess.run(["git", "apply", "--index"], cwd=project, input=patch, check=True)
    assert git(project, "diff", "--cached", task["branch"]) == ""
    git(project, "reset", "-q", "--hard")

    write_files(project, {"app.local": "the user's"})
    assert "app.local" in sweepspace.run(project, "task", "merge", 1, status=1).stderr
    assert (project / "app.local").read_text() == "the user's"
    (project / "app.local").unlink()

    worktree = Path(task["worktree"])
    write_files(worktree, {"key.local": b"\xff\r\n"})
    (worktree / "key.local").chmod(0o600)
    (worktree / "link.local").symlink_to("key.local")
    git(worktree, "checkout", "-q", "--detach")
    write_files(worktree, {"spike.py": "1"})
    git(worktree, "add", "spike.py")
    git(worktree, "commit", "-qm", "Spike")
    git(worktree, "checkout", "-q", task["branch"])
    said = sweepspace.run(project, "task", "merge", 1).stdout

    assert "My sign-in" in (project / words).read_text()
    assert not worktree.exists()
    [saved] = sweepspace.json(project, "task", "saved")
    assert saved["files"] == ["key.local", "link.local", ".coverage", "dist/app.js"]
    assert saved["detail"] in said
    key = Path(saved["folder"], "key.local")
    assert (key.read_bytes(), stat.S_IMODE(key.stat().st_mode)) == (b"\xff\r\n", 0o600)
    assert os.readlink(key.with_name("link.local")) == "key.local"
    assert git(project, "show", f"{saved['commits'][0]}:spike.py") == "1"

    sweepspace.run(project, "task", "saved", "--delete", "..", status=1)
    assert sweepspace.json(project, "task", "saved", "--delete", saved["name"]) == []
    assert not key.exists()


def test_a_git_crypt_repository_is_built_reviewed_and_stays_encrypted(
    brain, sweepspace, project, model
):
    needs("git-crypt", "install git-crypt")
    git(project, "crypt", "init")
    attributes = "private/** filter=git-crypt diff=git-crypt\n"
    commit(
        project,
        {".gitattributes": attributes, "private/plan.txt": "old price, long enough to diff\n"},
    )
    task = run_task(
        *(sweepspace, project, model),
        shell("echo new price, long enough to diff > private/plan.txt; git diff"),
        write("private/new.txt", "more"),
    )

    assert "+new price" in model.results(FORGE)[0]
    assert "-old price, long enough to diff" in model.turns(WARDEN)[0]
    assert task["state"] == "ready"
    patch = piped_diff(project)
    assert b"# +new price" in patch
    subprocess.run(["git", "apply", "--check"], cwd=project, input=patch, check=True)
    sweepspace.run(project, "task", "merge", 1)
    assert (project / "private/plan.txt").read_text() == "new price, long enough to diff\n"
    for name in ("plan", "new"):
        show = ["git", "cat-file", "blob", f"HEAD:private/{name}.txt"]
        assert subprocess.check_output(show, cwd=project).startswith(b"\0GITCRYPT\0")
    assert git(project, "status", "--porcelain") == ""


def test_a_task_whose_worktree_could_not_be_made_is_refused_in_words(brain, sweepspace, project):
    commit(project, {".gitattributes": "*.md filter=broken\n"})
    for key, value in (("smudge", "false"), ("clean", "cat"), ("required", "true")):
        git(project, "config", f"filter.broken.{key}", value)
    sweepspace.run(project, "task", "add", "Money")
    sweepspace.run(project, "task", "run", 1, "--wait", status=1)
    assert "has not finished" in sweepspace.run(project, "task", "merge", 1, status=1).stderr
