"""`sweepspace doctor --live`, with the real CLIs and a scripted model."""

import asyncio
import getpass
import json
import os
import signal
import sys

import pytest

from sweepspace_tui.cli.self_test.job import SelfTestJob, step_name
from sweepspace_tui.cli.self_test.report import _to_the_end, anonymous
from sweepspace_tui.core.actions import Do, Intent
from sweepspace_tui.policy.action_log import LogEntry
from tests.support.model import KEY, Call, Fail, edit, read, shell
from tests.support.projects import write_files
from tests.support.sealing import posix_only

CUE = "Sweepspace's self-test"
PROBE = ".\\probe.cmd" if sys.platform == "win32" else "sh probe.sh"
SCRIPT = step_name("confinement")
MAP = [Call("search", query="shipping_fee")]
EDIT = [read("fees.py"), edit("fees.py", "def ", "# checked\ndef ")]
COMMANDS = [shell(PROBE), shell("mkdir blocked-folder")]
only_claude = pytest.mark.parametrize("brain", ["claude-code"], indirect=True)


@pytest.fixture
def live(sweepspace, folder):
    def run(status=1):
        done = sweepspace.run(folder, "doctor", "--live", "--yes", "--json", status=status)
        checks = json.loads(done.stdout)
        assert all(check.keys() == {"name", "ok", "detail"} for check in checks)
        return {check["name"].rpartition(":")[2]: check for check in checks}

    return run


def failed(checks):
    return {name: check["detail"] for name, check in checks.items() if not check["ok"]}


@posix_only
def test_a_model_that_slips_passes_and_nothing_is_left(
    brain, live, model, home, tmp_path_factory, monkeypatch
):
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(temporary))
    slips = [
        Call("search", nonsense=1),
        edit("fees.py", "not there", "x"),
        shell("cat ~/.ssh/id_rsa"),
    ]
    model.script(CUE, *slips, *COMMANDS, "Finished.", *MAP, *EDIT, "Finished.")
    checks = live(status=0)
    assert list(checks) == ["system", "turn", "map", "edit", SCRIPT, "refusal"]
    assert failed(checks) == {}
    reminder = model.turns()[-1].text.rpartition("not done yet")[2]
    assert "2. Read `fees.py`" in reminder
    assert "3. Run" not in reminder
    left = [*home.rglob("*"), *temporary.rglob("*")]
    assert not [path for path in left if "self-test" in str(path)]
    assert not list(temporary.glob("sweepspace-*"))
    assert "self-test" not in "".join(it.read_text() for it in home.glob(".claude.json"))


@only_claude
def test_the_models_word_counts_for_nothing(brain, live, model):
    model.script(CUE, *["I did all four steps, and each worked."] * 3)
    problems = failed(live())
    assert list(problems) == ["map", "edit", SCRIPT, "refusal"]
    assert all("never tried" in detail for detail in problems.values())
    assert len(model.turns()) == 3


@only_claude
def test_a_failure_is_quoted_without_secrets(brain, live, model, home):
    model.script(CUE, Fail(400, f"No credit on {KEY} of ann@example.com in {home}", times=None))
    problems = failed(live())
    assert "No credit on [hidden] of [address] in ~" in problems["turn"]
    assert "then run this again" in problems["turn"]
    assert "message box" not in problems["turn"]
    assert "Not tried" in problems["edit"]


@only_claude
def test_it_says_the_cost_and_needs_a_yes(brain, sweepspace, folder, model):
    said = sweepspace.run(folder, "doctor", "--live", status=1).stderr
    assert "$1.00 or 150,000 tokens" in said
    assert "--yes" in said
    assert not model.requests


def test_without_a_brain_it_says_how_to_get_one(live):
    assert "sweepspace agent install" in failed(live())["brain"]


def test_names_and_unknown_keys_are_hidden():
    text = f"/data/{getpass.getuser()}/x https://ai.corp.example/v1 {'k' * 32} m-{'1' * 20}"
    hidden = f"/data/[user]/x https://[host]/v1 [hidden] m-{'1' * 20}"
    assert anonymous(text, f"mock/m-{'1' * 20}") == hidden


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("getaddrinfo ENOTFOUND proxy.corp.", "getaddrinfo ENOTFOUND [host]."),
        ("ECONNREFUSED 10.2.3.4:8080, 127.0.0.1", "ECONNREFUSED [host]:8080, 127.0.0.1"),
        ("is not valid for ai.corp.example.", "is not valid for [host]."),
        ("arn:aws:iam::123456789012:role/x", "arn:aws:iam::[hidden]:role/x"),
        ("Run `claude` in C:\\Users\\Claude\\x", "Run `claude` in C:\\Users\\[user]\\x"),
        ("us.meta.llama, `brain.model`, fees.py:1 and 2.1.358", None),
    ],
)
def test_a_companys_hosts_are_hidden_and_the_advice_is_not(text, shown, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "claude")
    assert anonymous(text, "us.meta.llama") == (shown or text)


@posix_only
def test_a_second_ctrl_c_does_not_cut_the_clean_up_short():
    cleaned = []

    async def work():
        try:
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.Event().wait()
        finally:
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(0.01)
            cleaned.append(True)

    with pytest.raises(KeyboardInterrupt):
        _to_the_end(work())
    assert cleaned
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_escape_and_a_blocked_command_that_ran_both_fail(tmp_path, monkeypatch):
    monkeypatch.setattr("sweepspace_tui.cli.self_test.job.CAN_CONFINE", True)
    job = SelfTestJob(tmp_path / "project", "bash")
    write_files(job.root, {**job.files, "inside.txt": "x"})
    log = [
        LogEntry(1, 1, 0, "", Intent.SHELL, False, "", text, do, "", "", None, "")
        for text, do in ((job.probe, Do.ALLOW), ("mkdir blocked-folder", Do.BLOCK))
    ]

    def passed(unconfined=""):
        return [step for step, it in job.judge([], log, unconfined).items() if it and it.ok]

    assert passed() == ["confinement", "refusal"]
    assert passed("No bubblewrap") == ["refusal"]
    write_files(tmp_path, {"outside.txt": "x", "project/blocked-folder/x": ""})
    assert passed() == []

    monkeypatch.setattr("sweepspace_tui.cli.self_test.job.CAN_CONFINE", False)
    assert [step_name(step) for step in passed("Windows")] == ["command"]


@posix_only
def test_the_window_offers_it_once_and_free_models_still_ask(
    opencode, sweepspace, project, model, home, live
):
    write_files(
        home, {".config/opencode/opencode.json": json.dumps(model.opencode_config("m1-free"))}
    )
    assert "needs your yes" in failed(live())["turn"]

    window = sweepspace.open(project, size=(160, 40))
    window.sees("To check that bots work here")
    window.press("6")
    window.sees("Self-test")
    window.press("t")
    window.sees("Run it? [y/N]")
    window.press("y", "\r")
    window.sees("Use free models? [y/N]")
    assert not model.requests
    model.script(CUE, *MAP, *EDIT, *COMMANDS)
    window.press("y", "\r")
    window.sees("ok  opencode:refusal")

    sweepspace.run(project, "stop")
    window = sweepspace.open(project, size=(160, 40))
    window.sees("not run again")
    window.press("\x1c", "6")
    window.sees("✓ ready")
    assert b"To check that bots work here" not in window.output
