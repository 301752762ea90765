import pytest

from sweepspace_tui.system.marks import AGENT_MARK
from tests.support.sealing import posix_only
from tests.support.window import SWEEPSPACE


@pytest.mark.parametrize(
    "words",
    [
        ("pane", "send", "1", "x"),
        ("pane", "new"),
        ("asks", "answer", "1", "once"),
        ("stop",),
        ("events",),
    ],
    ids=" ".join,
)
def test_an_agent_is_refused_what_only_the_user_may_do(sweepspace, project, monkeypatch, words):
    sweepspace.run(project, "pane", "new")
    monkeypatch.setenv(AGENT_MARK, "1")
    assert "Only the user can do this" in sweepspace.run(project, *words, status=1).stderr
    monkeypatch.delenv(AGENT_MARK)
    assert len(sweepspace.json(project, "pane", "list")) == 1


def test_an_agent_that_this_host_did_not_start_reads_nothing(sweepspace, project, monkeypatch):
    sweepspace.run(project, "pane", "new")
    monkeypatch.setenv(AGENT_MARK, "1")
    assert "only its own project" in sweepspace.run(project, "pane", "list", status=1).stderr


def test_an_agent_does_not_start_a_host(sweepspace, project, monkeypatch):
    monkeypatch.setenv(AGENT_MARK, "1")
    assert "only the user can start it" in sweepspace.run(project, "claims", status=1).stderr
    assert not sweepspace.json(project, "status")["running"]


def test_the_users_own_pane_may_do_it(sweepspace, project):
    pane = sweepspace.run(project, "pane", "new", "--", *SWEEPSPACE, "pane", "new").stdout.strip()
    sweepspace.run(project, "pane", "wait", pane, "--state", "exited")
    assert len(sweepspace.json(project, "pane", "list")) == 2


@posix_only
def test_a_workspace_does_not_open_inside_itself(sweepspace, project):
    pane = sweepspace.run(project, "pane", "new", "--", *SWEEPSPACE).stdout.strip()
    sweepspace.run(project, "pane", "wait", pane, "--text", "already inside", "--timeout", "60")
