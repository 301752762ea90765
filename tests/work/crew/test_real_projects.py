"""What a real model meets in an ordinary project, from the Board to the merge."""

import json
import subprocess
import zipfile

from tests.support.crew import FORGE, SCOUT, WARDEN, commit, verdict
from tests.support.model import edit, read, shell, write
from tests.support.projects import git, write_files
from tests.support.sealing import needs, posix_only

GROUPS = """
[dependency-groups]
Tests = [{include-group = "coin_tools"}]
coin-tools = ["coins; python_version >= '3'"]
docs = ["not-to-be-had"]
"""
TRY = shell("python -c 'import coins; print(coins.NAME)' && node packages/till/test.js")
WRITE_CACHE = shell("node packages/till/cache.js")


def package(name, needs=(), **fields):
    built = {
        "main": "dist/index.js",
        "scripts": {"build": "mkdir -p dist && node src.js > dist/index.js"},
    }
    manifest = {"name": name, "version": "1.0.0", "dependencies": dict.fromkeys(needs, "*")}
    return json.dumps(manifest | built | fields)


WORKSPACE = {
    ".gitignore": "dist/\nnode_modules/\n.venv/\n",
    "package.json": json.dumps({"workspaces": ["packages/*"]}),
    "packages/rates/package.json": package("rates"),
    "packages/rates/src.js": "console.log('exports.rate = 1')",
    # Its build holds a copy of the other's, and its folder comes first by name.
    "packages/prices/package.json": package("prices", ["rates"]),
    "packages/prices/src.js": "console.log('exports.rate =', require('rates').rate)",
    "packages/till/package.json": package("till", ["prices"], scripts={"build": "false"}),
    "packages/till/cache.js": "require('fs').writeFileSync('test-cache', ''); console.log('wrote')",
    "packages/till/test.js": "console.log('rate', require('prices').rate)",
}


def write_wheel(folder):
    folder.mkdir()
    with zipfile.ZipFile(folder / "coins-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("coins.py", "NAME = 'pennies'")
        wheel.writestr(
            "coins-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: coins\nVersion: 1"
        )
        wheel.writestr("coins-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("coins-1.dist-info/RECORD", "")


@posix_only
def test_every_role_runs_fresh_code_and_the_commits_say_what_changed(
    sweepspace, project, model, claude, monkeypatch
):
    needs("bwrap", "install bubblewrap")
    model.serve_claude(monkeypatch)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", "wheels")
    write_wheel(project / "wheels")
    checks = "sandbox:\n  check:\n    - ruff check --select F --fix {file_path}\n"
    till = "def total():\n    return 1\n"
    commit(project, WORKSPACE | {"pyproject.toml": GROUPS, "sweep.yaml": checks, "till.py": till})
    git(project, "commit", "--amend", "-qm", "feat(till): add totals")
    git(project, "commit", "--allow-empty", "-m", "Bump", "--author", "deps[bot] <b@example.com>")
    sweepspace.run(project, "trust")
    model.script(SCOUT, TRY, WRITE_CACHE, "The plan")
    model.script(
        FORGE,
        read("till.py"),
        edit("till.py", "def total", "import math\nimport os\n\n\ndef total"),
        edit("till.py", "return 1", "return math.pi"),
        shell(r"sed -i s/1/2/ packages/rates/src.js; printf '\033[31mred\033[0m'"),
        TRY,
        "Done.\n<commit>\nfix(rates): double the rate\n\nIt was halved.\n</commit>",
        write("NOTES.md", "Two.\n"),
        "<commit>docs: note the rate</commit>",
    )
    model.script(WARDEN, TRY, verdict("changes", "Note it."), "Sent back.", verdict("pass"))

    sweepspace.run(project, "task", "add", "[Bug] The rate is wrong")
    sweepspace.run(project, "task", "run", 1, "--wait")

    assert "pennies\nrate 1" in model.results(SCOUT)[0], model.turns(SCOUT)[0].text[-3000:]
    assert "pennies\nrate 2" in model.results(FORGE)[4]
    assert "pennies\nrate 2" in model.turns(WARDEN)[1].results[0]
    assert "<subjects>\nfeat(till): add totals\n" in model.turns(FORGE)[0]
    assert "It was not applied" in model.turns(FORGE)[2]
    scout, forge, warden = (model.turns(role)[-1].text for role in (SCOUT, FORGE, WARDEN))
    assert "installed in `.venv`, with pip," in scout
    for only_to_forge in ("builds that again", "Rebuilt first", "Before you first change a file"):
        told = [only_to_forge in text for text in (scout, forge, warden)]
        assert told == [False, True, False], only_to_forge
    assert model.results(FORGE)[3] == "red"
    write_files(project, {"README.md": "Moved on.\n"})
    git(project, "commit", "-qam", "Mine")
    sweepspace.run(project, "task", "merge", 1)
    assert not (project / "test-cache").exists()
    saved = [name for each in sweepspace.json(project, "task", "saved") for name in each["files"]]
    assert [name for name in saved if "dist/" in name] == []
    if "--overlay" in subprocess.run(["bwrap", "--help"], capture_output=True, text=True).stdout:
        assert model.results(SCOUT)[1] == "wrote"
    merged = (project / "till.py").read_text()
    assert ("import math" in merged, "import os" in merged) == (True, False)
    assert git(project, "log", "--format=%s", "HEAD^1..HEAD^2") == (
        "docs: note the rate\nfix(rates): double the rate"
    )
    assert git(project, "log", "--format=%B", "-1").startswith(
        "fix(rates): double the rate\n\nIt was halved.\n\n* docs: note the rate\n\nMerge branch"
    )
