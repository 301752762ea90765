"""The main jobs, by the `sweepspace` commands, with the Windows builds of both brains."""

import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import pytest

from sweepspace_tui.system.paths import app_dir
from tests.support.cards import allow_until
from tests.support.clis import trust_in_claude
from tests.support.crew import FORGE, WARDEN, commit, verdict
from tests.support.fetching import tarball
from tests.support.model import Call, edit, read, shell
from tests.support.projects import git, until, write_files
from tests.support.sealing import not_under_wine, windows_only

pytestmark = [windows_only, pytest.mark.timeout(900)]

WORDS = "Zoë 鍵 €"
SECRET = "tangerine-Kite-47-of-the-shop"
SHOW = f"""import os
print("{WORDS}", os.environ.get("SHOP_PASSWORD", "unset"), "signed in", open("log.txt").read())
raise SystemExit(3)
"""


def run_with_cards(sweepspace, project, *arguments):
    """Runs a command that waits, and allows each card once. Returns the cards' texts."""
    sweepspace.folders.add(project)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sweepspace.run, project, *arguments, "--wait")
        cards = allow_until(running.done, project, seconds=800, pause=1)
        running.result()
    return [card["text"] for card in cards]


def contents(project):
    return {file.name: file.read_bytes() for file in project.glob("[!.]*/*.*")}


def renamed(folder, target):
    """Windows refuses while a process that is ending still has the folder open."""
    with suppress(PermissionError):
        return folder.rename(target)
    return None


@pytest.mark.parametrize(
    "brain",
    ["claude-code", pytest.param("opencode", marks=not_under_wine("what OpenCode's screen needs"))],
    indirect=True,
)
def test_an_agent_in_a_pane_calls_the_map(sweepspace, project, home, model, brain):
    trust_in_claude(home, project)
    model.script("coupon worth", Call("read", path="shop/coupons.py", symbol="discount"), "Five.")
    agent = brain.removesuffix("-code")
    pane = sweepspace.run(project, "pane", "new", "--agent", agent).stdout.strip()
    sweepspace.run(project, "pane", "send", pane, "what is a coupon worth", "--enter")
    # Not by the screen: Wine's console takes escape sequences for text, and wraps lines in them.
    until(lambda: len(model.turns("coupon worth")) > 1, 240)
    assert "return 5 if coupon" in model.results("coupon worth")[0]


def test_a_bot_runs_powershell_raises_a_card_and_is_undone(
    sweepspace, project, model, brain, monkeypatch
):
    monkeypatch.setenv("SHOP_PASSWORD", SECRET)
    write_files(app_dir(), {"bots/ann.md": "---\r\ntools: [files, shell]\r\n---\r\nOne.\r\nTwo."})
    write_files(project, {"old/menú.txt": "kept\r\n", "log.txt": SECRET, "show.py": SHOW})
    before = contents(project)
    delete = "Remove-Item -Recurse -Force old"
    model.script(
        "You are ann",
        shell(f"'{WORDS}'; npm -v; python show.py"),
        shell(delete),
        read(project / "shop/coupons.py"),
        edit(project / "shop/coupons.py", "return 5", "return 10"),
        "Tidied.",
    )

    cards = run_with_cards(sweepspace, project, "bot", "run", "ann", "Tidy up.")

    results = model.results("You are ann")
    print(cards, *results, sep="\n---\n")
    assert re.match(rf"{WORDS}\s+\d+\.\d+\.\d+\s+{WORDS} unset signed in ", results[0])
    # OpenCode gives PowerShell's own status, which is 1 for any program that failed.
    assert ("code 1" if brain == "opencode" else "code 3") in results[0]
    assert SECRET not in model.turns()[-1]
    assert "One.\nTwo." in model.turns()[0]
    assert cards == [delete]
    assert not (project / "old").exists()
    assert contents(project)["coupons.py"] == before["coupons.py"].replace(b"5", b"10")

    sweepspace.run(project, "stop")
    moved = project.with_name("the same shop")
    until(lambda: renamed(project, moved))
    sweepspace.run(moved, "undo", 1, "--all")
    assert contents(moved) == before


def serve_packages(site, monkeypatch):
    """`coins` for pip and `till` for npm."""
    with zipfile.ZipFile(wheel := BytesIO(), "w") as archive:
        info = "coins-1.dist-info"
        archive.writestr("coins.py", "NAME = 'pennies'")
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: coins\nVersion: 1")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr(f"{info}/RECORD", "")
    site.pages["/coins-1-py3-none-any.whl"] = wheel.getvalue()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", f"{site.url}/coins-1-py3-none-any.whl")
    till = {"name": "till", "version": "1.0.0", "bin": {"till": "till.js"}}
    site.pages["/till.tgz"] = tarball(
        {"package/package.json": json.dumps(till), "package/till.js": TILL}
    )
    version = till | {"dist": {"tarball": f"{site.url}/till.tgz"}}
    listing = {"name": "till", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    site.pages["/till"] = json.dumps(listing).encode()
    monkeypatch.setenv("npm_config_registry", site.url)
    monkeypatch.setenv("npm_config_update_notifier", "false")


TILL = "#!/usr/bin/env node\nconsole.log('till rings')"
# The check needs the install, and fails on a file that the task leaves unfinished.
CHECK = "import sys, coins\nsys.exit('TODO' in open(sys.argv[1]).read() and 'Unfinished: é')\n"
CHECKS = """sandbox:
  install: pip install -q coins
  check: python check.py {file_path}
"""


def test_the_crew_installs_checks_and_merges(sweepspace, project, model, brain, site, monkeypatch):
    serve_packages(site, monkeypatch)
    write_files(app_dir(), {"settings.yaml": "checks: {docker: false}\n"})
    files = {
        ".gitignore": ".venv/\nnode_modules/\n",
        "requirements.txt": "coins\n",
        "package.json": json.dumps({"dependencies": {"till": "1"}}),
        "check.py": CHECK,
        "sweep.yaml": CHECKS,
    }
    commit(project, {name: text.replace("\n", "\r\n") for name, text in files.items()})
    sweepspace.run(project, "trust")

    def install(request):
        """As a model would, it runs what it is told is left to it."""
        return shell("\n".join(re.findall(r"left to Forge: (.*)", request.text)), timeout=600_000)

    model.script(
        FORGE,
        install,
        shell("python -c 'import coins, sys; print(coins.NAME, sys.prefix)'; till"),
        read("shop/coupons.py"),
        edit("shop/coupons.py", "return 5", "return TODO"),
        edit("shop/coupons.py", "return TODO", "return 10"),
        "Raised it.",
    )
    model.script(WARDEN, verdict("pass"))
    sweepspace.run(project, "task", "add", "Raise the coupon for Zoë")

    cards = run_with_cards(sweepspace, project, "task", "run", 1, "--skip-scout")

    _, tried, *_ = results = model.results(FORGE)
    print(cards, *results, sep="\n---\n")
    task = sweepspace.json(project, "task", "show", 1)
    assert task["state"] == "ready"
    assert f"pennies {task['worktree']}\\.venv" in tried and "till rings" in tried
    reports = [turn.text.count("Unfinished: é") for turn in model.turns(FORGE)]
    assert reports[3:6] == [0, 1, 1], model.turns(FORGE)[4].text[-3000:]
    assert len(cards) == 1, "only the unconfined install of the checks needs a card"

    sweepspace.run(project, "task", "merge", 1)
    assert (project / "shop/coupons.py").read_bytes() == (
        b"def discount(coupon):\r\n    return 10 if coupon == 'SPRING' else 0\r\n"
    )
    assert git(project, "diff", "--numstat", "HEAD^") == "1\t1\tshop/coupons.py"
    assert not git(project, "status", "--porcelain")
    assert not Path(task["worktree"]).exists()
