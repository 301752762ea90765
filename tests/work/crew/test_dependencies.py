"""A worktree in which Forge can run the tests."""

import os
import shlex
import sys

import pytest

from sweepspace_tui.core.actions import Decision, Do
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.system.removal import remove_tree, walk_files
from sweepspace_tui.work.crew import dependencies
from sweepspace_tui.work.crew.install_copies import mirror
from sweepspace_tui.work.crew.recipes import Recipe, recipes_for
from sweepspace_tui.work.crew.tasks import Planning
from tests.support.clis import cached
from tests.support.crew import FORGE, SCOUT, WARDEN, commit, on_script, verdict
from tests.support.model import Hold, read, shell, write
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import needs, posix_only

TEST = """
import inflection
import till

def test_name():
    print(till.__file__, inflection.__file__)
    assert inflection.pluralize(till.NAME) == "taxes"
"""


@pytest.fixture
def wheels():
    python = shlex.quote(sys.executable)
    script = f'{python} -m venv env && env/bin/pip download -q -d "$0" pytest inflection'
    return cached("wheels-pytest-inflection", lambda folder: ["sh", "-c", script, folder])


@posix_only
@on_script
async def test_forge_runs_pytest_on_its_own_code_with_a_third_party_package(
    brain, wheels, crew, model, project, monkeypatch
):
    needs("bwrap", "install bubblewrap")
    commit(
        project,
        {
            ".gitignore": "*.json\nwheels/\n.env\n.venv/\n",
            ".worktreeinclude": "\ufeffwheels/\r\n\r\n*.json\r\n.env\r\n.venv/",
            "requirements.txt": "--no-index\n--find-links wheels\npytest\ninflection\n",
            "src/till.py": "NAME = 'cart'\n",
            "tests/test_till.py": TEST,
        },
    )
    write_files(project, {f"wheels/{it.name}": it.read_bytes() for it in wheels.iterdir()})
    # The user's own environment is active, and leads to their checkout.
    users = {".venv/pyvenv.cfg": "", ".venv/bin/pytest": "#!/bin/sh\necho theirs", ".env": "K=hush"}
    write_files(project, users | {"local.json": '{"token": "aB3dE6gH9jK2mN5pQ8"}'})
    (project / ".venv/bin/pytest").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project / '.venv/bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(project / ".venv"))
    monkeypatch.setenv("PYTHONPATH", str(project / "src"))
    rename = write("src/till.py", "NAME = 'tax'\n")
    model.script(FORGE, read("src/till.py"), rename, shell("pytest -qs"))
    model.script(WARDEN, verdict("pass"))

    await crew.add("Rename it")
    await crew.hand_over(1, Planning.SKIP)
    task = await crew.wait(1)

    folder, said = crew.folder_of(task), model.results(FORGE)[-1]
    assert "1 passed" in said, (task.setup, said)
    assert f"{folder}/src/till.py {folder}/.venv/" in said
    assert not (folder / ".env").exists()
    assert "not copied: .env, .venv/, local.json" in model.turns(FORGE)[0]
    assert git(project, "diff", "--name-only", "main", task.branch.name) == "src/till.py"


@posix_only
@on_script
async def test_scout_works_beside_the_install_and_the_next_task_reuses_it(
    brain, crew, model, project, monkeypatch
):
    needs("bwrap", "install bubblewrap")
    install = (
        "until [ -e go ]; do sleep 0.05; done; mkdir -p .venv/bin && "
        'echo "echo for $PWD" > .venv/bin/tool && chmod +x .venv/bin/tool'
    )
    recipe = Recipe(install, "pip", ".venv", "", "echo 3", "true")
    monkeypatch.setattr(dependencies, "recipes_for", lambda *_: [recipe])
    monkeypatch.setattr(Rulebook, "judge", allow_all)
    commit(project, {".gitignore": ".venv/\ngo\n"})
    reading = Hold(shell("tool"))
    model.script(SCOUT, reading, "The plan")
    spoil = shell("echo 'echo spoilt' > .venv/bin/tool")
    model.script(FORGE, spoil, write("one.md", "1"), "Done.", shell("tool"), write("two.md", "2"))
    model.script(WARDEN, verdict("pass"), "Passed.", verdict("pass"))

    await crew.add("One")
    await crew.hand_over(1)
    await eventually(reading.reached.is_set)
    first = crew.folder_of(crew.board.get(1))
    reading.release()
    await eventually(lambda: crew.runs.live(1).entries[-1].tool)
    (first / "go").touch()
    await crew.wait(1)
    assert f"for {first}\n" in model.results(SCOUT)[0]
    assert "installed in `.venv`" in model.results(SCOUT)[0]

    await crew.add("Two")
    await crew.hand_over(2, Planning.SKIP)
    second = crew.folder_of(await crew.wait(2))
    assert model.results(FORGE)[0].strip() == f"for {second}"


async def allow_all(*_):
    return Decision(Do.ALLOW, "For the test")


def test_a_used_copy_is_mended_and_no_link_is_followed(tmp_path):
    clean, used, outside = (tmp_path / name for name in ("clean", "used", "outside"))
    names = ["a/same.js", "a/written.js", "b/x.js", "gone.js", "x.pth", ".bin/run"]
    write_files(clean, dict.fromkeys(names, "/work/old"))
    write_files(outside, {"mine.js": "mine"})
    stamps = mirror(clean, used, {}, "work/old", "work/new")
    before = (used / "a/written.js").stat()
    # File times are coarse.
    while (outside / "mine.js").stat().st_mtime_ns <= before.st_ctime_ns:
        write_files(outside, {"mine.js": "mine"})
    write_files(used, {"a/written.js": "/work/bad", "a/new/index.js": "bad"})
    remove_tree(used / "b")
    (used / "gone.js").unlink()
    if os.name == "posix":
        os.utime(used / "a/written.js", ns=(before.st_atime_ns, before.st_mtime_ns))
        (used / "b").symlink_to(outside)

    again = mirror(clean, used, stamps, "work/old", "work/new")
    found = {name: (used / name).read_text() for name, _ in walk_files(used)}
    assert found == dict.fromkeys(names, "/work/old") | dict.fromkeys(names[-2:], "/work/new")
    assert again["/a/same.js"] == stamps["/a/same.js"]
    assert not (used / "a/new").exists()
    assert [it.name for it in outside.iterdir()] == ["mine.js"]


async def test_an_install_that_a_rule_forbids_is_left_to_forge(workspace, crew, project):
    rules = "- when: {intent: shell, text: npm}\n  do: block\n"
    commit(project, {"package-lock.json": "{}", ".sweepspace/rules.yaml": rules})
    worktree = await Worktrees(crew.repository).create("a", "a", git(project, "rev-parse", "HEAD"))
    told = await dependencies.prepare(worktree, workspace.loaded.gatekeeper)
    assert told.endswith("left to Forge: npm ci --no-audit --no-fund")


PYPROJECT = """\ufeff[project]\r
optional-dependencies = {testing = ["a"], gpu = ["b"]}
[dependency-groups]
dev = ["ruff>=1", {include-group = "dev"}, "--pre"]
unit_tests = ["pytest"]
docs = ["sphinx"]
[tool.poetry.group.test]
optional = true
"""
GROUPS = "'ruff>=1' pytest"


@posix_only
@pytest.mark.parametrize(
    ("file", "ending"),
    [
        ("uv.lock", "--all-packages --group dev --group unit_tests --extra testing"),
        ("poetry.lock", f"--with test --extras testing && .venv/bin/pip install -q {GROUPS}"),
        ("requirements.txt", f"-r requirements.txt {GROUPS}"),
        ("README.md", f"-e '.[testing]' pytest {GROUPS}"),
    ],
)
def test_each_installer_gets_the_groups_that_tests_need(tmp_path, file, ending):
    write_files(tmp_path, {"pyproject.toml": PYPROJECT, file: "", "uv": "", "poetry": ""})
    for program in ("uv", "poetry"):
        (tmp_path / program).chmod(0o755)
    [recipe] = recipes_for(tmp_path, str(tmp_path))
    assert recipe.install.endswith(ending)


def test_without_uv_pip_installs_the_locked_versions(tmp_path):
    locked = [("pytest", "8.0"), ("ruff", "1.0"), ("ruff", "2.0"), ("sphinx", "7.0")]
    lock = "".join(f'[[package]]\nname = "{name}"\nversion = "{it}"\n' for name, it in locked)
    write_files(tmp_path, {"pyproject.toml": PYPROJECT, "uv.lock": lock})
    [recipe] = recipes_for(tmp_path, str(tmp_path))
    assert recipe.install.endswith(f"{GROUPS} pytest==8.0")
