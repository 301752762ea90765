import ntpath
import os
from pathlib import PureWindowsPath

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.policy.paths import RealDisk
from sweepspace_tui.rules.judge import ActionJudge
from sweepspace_tui.rules.scope import MachinePaths, Scope
from tests.support.projects import write_files
from tests.support.sealing import posix_only

SECRET, OUTSIDE = "Secret files", "Files outside the project"
SETTINGS = "Changing rules, hooks or agent settings"


@pytest.mark.parametrize(
    ("path", "reading", "writing"),
    [
        ("src/new/app.py", None, None),
        ("src/../README.md", None, None),
        (".sweepspace/team/plan.md", None, None),
        (".github/workflows/ci.yml", None, None),
        (".gitignore", None, None),
        ("docs/agents.md", None, None),
        (".env", SECRET, SECRET),
        ("~/.ssh/id_rsa", SECRET, SECRET),
        ("../other/notes.txt", OUTSIDE, OUTSIDE),
        ("../shop-2/a.txt", OUTSIDE, OUTSIDE),
        (r"src\..\..\other\notes.txt", OUTSIDE, OUTSIDE),
        (r"Q:\Users\a\notes.txt", OUTSIDE, OUTSIDE),
        ("~/notes.txt", OUTSIDE, OUTSIDE),
        (".git/config", None, SETTINGS),
        ("vendor/lib/.git/hooks/pre-push", None, SETTINGS),
        (".Claude/Settings.json", None, SETTINGS),
        (".sweepspace/team/../rules.yaml", None, SETTINGS),
        (".sweepspace/bots/a.md", None, SETTINGS),
        ("web/AGENTS.md", None, SETTINGS),
        ("../app/rules.yaml", SETTINGS, SETTINGS),
        ("../app/tools/node", None, SETTINGS),
    ],
)
def test_files(plain_court, path, reading, writing):
    for write, rule in ((False, reading), (True, writing)):
        decision = plain_court.file(path, write=write)
        assert (decision.rule if decision.do == "ask" else None) == rule
        assert decision.safety == (rule in (SECRET, SETTINGS))


@posix_only
def test_a_link_is_judged_by_its_target_and_by_its_name(court):
    for link, target in {"a.txt": ".env", "h": ".git/hooks", ".npmrc": "README.md"}.items():
        (court.root / link).symlink_to(target)
    (court.root / ".claude").symlink_to("src")
    (court.root / "dangling").symlink_to("../other/new.txt")
    (court.root / "loop").symlink_to("loop")
    assert court.file("a.txt").rule == court.file(".npmrc").rule == SECRET
    assert court.shell("cat *.txt").rule == SECRET
    assert court.file("h/pre-push", write=True).rule == SETTINGS
    assert court.file(".claude/settings.json", write=True).rule == SETTINGS
    assert court.file("dangling", write=True).rule == OUTSIDE
    assert court.file("out-link/../other/notes.txt").rule == OUTSIDE
    assert court.file("out-link/../shop/README.md").do == "allow"
    assert court.file("loop/a").do == "allow"


@posix_only
@pytest.mark.parametrize(
    "path",
    ["", ".", "..", "a/./b/", "missing/../out-link/a", "out-link/..", "/", "//tmp", "../" * 30],
)
def test_the_quick_way_to_resolve_agrees_with_the_system(plain_court, path):
    root = str(plain_court.root)
    for each in (path, f"{root}/{path}"):
        assert RealDisk().resolve(root, each) == os.path.realpath(os.path.join(root, each))


def test_a_worktree_in_the_app_folder_is_the_project_of_its_run(court):
    worktree = court.app / "work" / "shop-1" / "task-1"
    write_files(worktree, {"src/app.py": "", ".git": "gitdir: elsewhere"})

    def rule(path):
        return court.file(path, write=True, folder=worktree).rule

    assert rule("src/app.py") == rule(worktree / "new.py") == "Editing project files"
    assert rule(court.root / "src" / "app.py") == OUTSIDE
    assert rule("../task-2/a.py") == rule(".git") == rule(court.app / "rules.yaml") == SETTINGS
    assert court.shell("cd src && git commit -am a", folder=worktree).do == "allow"


def test_a_project_may_lie_below_a_folder_with_a_guarded_name(court):
    folder = court.base / ".claude" / "worktrees" / "a"
    folder.mkdir(parents=True)
    assert court.file(folder / "app.py", write=True, folder=folder).do == "allow"
    assert court.shell("cd src && touch ../a.py ./b.py", folder=folder).do == "allow"


class WindowsNames:
    """Windows' arithmetic on paths, over a disk that holds nothing."""

    def resolve(self, folder, path):
        assert not path.startswith("//"), "a share was looked at"
        return ntpath.normpath(ntpath.join(folder, path)).replace("\\", "/")

    def is_secret(self, folder, name):
        return True

    def kind(self, path):
        assert not path.startswith("//"), "a share was looked at"

    def matches(self, folder, patterns):
        return []


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        (r"c:\code\SHOP\src\app.py", "Editing project files"),
        (r"\\?\C:\Code\Shop\app.py", "Editing project files"),
        ("/c/Code/Shop/app.py", "Editing project files"),
        ("NUL", "Editing project files"),
        ("~$report.docx", "Editing project files"),
        (r"C:\Code\Shop2\app.py", OUTSIDE),
        (r"D:\Code\Shop\app.py", OUTSIDE),
        (r"\Windows\a.txt", OUTSIDE),
        (r"\\server\share\a.txt", OUTSIDE),
        (r"\\?\UNC\server\share\a.txt", OUTSIDE),
        ("file:///C:/Users/ann/a%20b.txt", OUTSIDE),
        (".env. ", SECRET),
        (".env:stream", SECRET),
        (r".git.\hooks \pre-push", SETTINGS),
        (r"~\appdata\roaming\AI.SWEEPSPACE.APP\rules.yaml", SETTINGS),
    ],
)
def test_windows_forms(path, rule):
    app_dir = "C:/Users/ann/AppData/Roaming/ai.sweepspace.app"
    machine = MachinePaths(WindowsNames(), "C:/Users/ann", app_dir, windows=True, ignores_case=True)
    judge = ActionJudge(Scope("forge", PureWindowsPath(r"C:\Code\Shop")), machine)
    assert judge.decide(Action(Intent.FILE, path, write=True), (), frozenset()).rule == rule
    command = Action(Intent.SHELL, f"Set-Content '{path}' a", shell="powershell")
    assert judge.decide(command, (), frozenset()).rule in (
        rule.replace("Editing project files", "Running commands in the project"),
    )


@pytest.mark.parametrize(
    ("line", "opens"),
    [
        ("npm test # needs: loopback is only a remark here", None),
        ("bash ./build.sh", "machine"),
        (r"& 'C:\Program Files\Git\bin\sh.exe' -c 'ls'", "machine"),
        ("# needs: no confinement\ngit commit -m Fix", "machine"),
        ("# Needs: loopback\r\nnode server.js", "loopback"),
    ],
)
def test_what_windows_cannot_confine_asks(line, opens):
    machine = MachinePaths(
        WindowsNames(), "C:/Users/ann", "C:/App", windows=True, ignores_case=True
    )
    action = Action(Intent.SHELL, line, shell="powershell")
    for confined in (True, False):
        scope = Scope("forge", PureWindowsPath(r"C:\Code\Shop"), confined=confined)
        decision = ActionJudge(scope, machine).decide(action, (), frozenset())
        expected = opens if confined else None
        assert decision.do == ("ask" if expected else "allow")
        assert decision.needs.machine == (expected == "machine")
        assert decision.needs.loopback == (expected == "loopback")
        assert bool(decision.allowances) == (expected == "loopback")
