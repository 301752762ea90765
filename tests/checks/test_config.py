import pytest

from sweepspace_tui.checks import offer
from sweepspace_tui.checks.commands import CheckStep, steps_for
from sweepspace_tui.checks.config import TRUNK_CHECK, SweepConfig, misspelt_keys, read_config
from sweepspace_tui.checks.results import CheckResult, adds_nothing
from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.events import Notice
from tests.support.projects import write_files

FULL = """\
branch: 2.x
gha_enabled: False
description: A shop.
draft: false
blocked_dirs: [".github/", ./dist, "gen/*/out"]
rules:
- Note: keep functions short
sandbox:
  install: pip install ruff
  check:
    - ruff check {file_path}
    - true
"""


def read(folder, content):
    write_files(folder, {"sweep.yaml": content})
    return read_config(folder)


@pytest.mark.parametrize(
    "text", [FULL, "\ufeff" + FULL.replace("\n", "\r\n"), FULL.replace("sandbox", "Sandbox")]
)
def test_every_key_is_read(tmp_path, text):
    config = read(tmp_path, text)
    assert (config.branch, config.gha_enabled, config.description) == ("2.x", False, "A shop.")
    assert config.rules == ("Note: keep functions short",)
    assert config.install == ("pip install ruff",)
    assert config.check == ("ruff check {file_path}", "true")
    names = [".github/a.yml", "Dist/a/b.js", "gen/x/out/a", "distant.py", "src/dist/a.js"]
    assert list(map(config.blocks, names)) == [True, True, True, False, False]


def test_older_keys_are_checks_with_formatters_first(tmp_path):
    config = read(tmp_path, "sandbox:\n  linter: b {file}\n  formatter: a {files}\n")
    steps = steps_for(config.check, ["x.py"], whole_project=False)
    assert [step.shown for step in steps] == ["a x.py", "b x.py"]


def test_without_a_section_the_default_is_trunk(tmp_path):
    assert read_config(tmp_path).check == TRUNK_CHECK
    assert read(tmp_path, "branch: ''\nsandbox:\n") == SweepConfig()


def test_the_file_of_weights_and_biases_is_not_ours(tmp_path):
    config = read(tmp_path, "description: tuning\nparameters: {a: 1}\ncommand: [train]\n")
    assert (config.description, config.check) == ("", TRUNK_CHECK)


@pytest.mark.parametrize(
    "text", ['rules:\n- "a"\n - "b"\n', "branch: a\nsandbox:\n  check: [[a]]\n"]
)
def test_a_fault_is_told_by_line(tmp_path, text):
    with pytest.raises(FileProblem, match=r"sweep\.yaml, line 3"):
        read(tmp_path, text)


@pytest.mark.parametrize("key", ["repo_description", "branches", "roles", "docs", "7"])
def test_an_unknown_key_changes_nothing_however_like_one_of_ours(tmp_path, key):
    config = read(tmp_path, f"{key}: [a]\nsandbox:\n  uninstall: b\n  check: c\n")
    assert config == read(tmp_path, "sandbox: {check: c}")


async def test_a_misspelt_key_is_told_once_by_line(new_checks, project, events):
    told, checks = [], new_checks()
    events.subscribe(Notice, lambda notice: told.append(notice.text.partition("sweep.yaml, ")[2]))
    write_files(project, {"sweep.yaml": "draft: no\nBlocked-Dir: a\nSandbox:\n  checks: b\n"})
    assert await checks.config() == await checks.config()
    assert told == [
        "line 2: `blocked_dir` is ignored. Did you mean `blocked_dirs`?",
        "line 4: `checks` is ignored. Did you mean `check`?",
    ]
    write_files(project, {"sweep.yaml": FULL + "repo_description: More.\n"})
    assert misspelt_keys(project) == []


def test_a_branch_is_found_in_another_letter_case():
    assert SweepConfig(branch="Main").branch_among(["dev", "main"]) == "main"
    assert SweepConfig(branch="Main").branch_among(["Main", "main"]) == "Main"
    assert SweepConfig().branch_among(["main"]) is None


def test_a_known_linter_gets_only_its_own_kind_of_file():
    commands = ["poetry run pylint {file_path}", "spell {file_path}", "pytest"]
    steps = steps_for(commands, ["a.py", "b.md"], whole_project=True)
    shown = ["poetry run pylint a.py", "spell a.py", "spell b.md", "pytest"]
    assert [step.shown for step in steps] == shown


@pytest.mark.parametrize(
    ("base", "ours", "same"),
    [
        ("a.py:1:8: F401 `os` unused", "a.py:12:8: F401 `os` unused", True),
        ("a.py:1:8: F401 `os` unused", "a.py:1:8: F401 `re` unused", False),
        ("a.py:1:1: E711 bad", "a.py:1:1: E711 bad\na.py:5:1: E711 bad", False),
        ("a.py:1:1: E711 bad\na.py:5:1: E712 bad", "a.py:1:1: E711 bad", True),
        ("F.\nFAILED t.py::a\n1 failed in 0.1s", "F..\nFAILED t.py::a\n1 failed in 9.2s", True),
        ("F.\nFAILED t.py::a", "FF\nFAILED t.py::a\nFAILED t.py::b", False),
        ("no database", "no database", True),
        ("no database", "no such table", False),
    ],
)
def test_a_failure_is_the_bases_only_if_it_adds_no_finding(base, ours, same):
    assert (
        adds_nothing(
            CheckResult(CheckStep("x"), 1, ours, 0), CheckResult(CheckStep("x"), 1, base, 0)
        )
        is same
    )
    assert not adds_nothing(
        CheckResult(CheckStep("x"), 139, ours, 0), CheckResult(CheckStep("x"), 1, base, 0)
    )


def test_the_offer_is_appended_to_what_the_user_wrote(tmp_path):
    files = {"pyproject.toml": "[tool.ruff]\n", ".eslintrc.json": "{}", "yarn.lock": ""}
    write_files(tmp_path, files | {"sweep.yaml": "# Ours\r\nbranch: dev"})
    section = offer.proposed_section(tmp_path)
    offer.add_section(tmp_path, section)
    config = read_config(tmp_path)
    assert (
        (tmp_path / "sweep.yaml").read_bytes().startswith(b"# Ours\r\nbranch: dev\r\nsandbox:\r\n")
    )
    assert config.install == ("pip install ruff", "yarn install")
    assert config.check == ("ruff check {file_path}", "npx eslint {file_path}")
    with pytest.raises(UserError, match="left as it is"):
        offer.add_section(tmp_path, section)
