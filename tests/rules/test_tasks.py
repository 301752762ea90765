"""In a task's worktree, only what can be neither contained nor undone asks."""

from pathlib import Path

import pytest

from tests.support.judging import Court
from tests.support.projects import write_files
from tests.support.sealing import posix_only

either = pytest.mark.parametrize("confined", [pytest.param(True, marks=posix_only), False])


def lines(name):
    text = Path(__file__).with_name("tasks").joinpath(f"{name}.txt").read_text(encoding="utf-8")
    found = [line.replace("↵", "\n") for line in text.splitlines() if line and line[0] != "#"]
    assert found
    return found


def not_judged(do, court, texts, **scope):
    decisions = {text: court.shell(text, **{"worktree": True} | scope) for text in texts}
    return "\n".join(f"{text}: {it.reason}" for text, it in decisions.items() if it.do != do)


@either
@pytest.mark.parametrize(("name", "shell"), [("free", "bash"), ("free-powershell", "powershell")])
def test_everyday_commands_need_no_card(court, name, shell, confined):
    (court.root / ".env").unlink()
    (court.root / "out-link").unlink(missing_ok=True)
    # Git Bash keeps `/usr` in its own folder.
    texts = [it for it in lines(name) if court.root.anchor == "/" or "/usr/" not in it]
    # A path with a space is two words, unless it is quoted.
    texts = [it for it in texts if " " not in str(court.root) or "cat $(go env" not in it]
    assert not not_judged("allow", court, texts, shell=shell, confined=confined)


@posix_only
def test_what_cannot_be_shown_to_stay_inside_needs_confinement(plain_court):
    assert not not_judged("allow", plain_court, lines("free-if-confined"), confined=True)
    assert not not_judged("ask", plain_court, lines("free-if-confined"))


@either
def test_what_leaves_the_worktree_still_asks(plain_court, confined):
    assert not not_judged("ask", plain_court, lines("asks"), confined=confined)


@posix_only
def test_a_link_out_of_the_worktree_is_outside(plain_court):
    texts = ["rm -rf out-link/", "rm -rf out-*/", 'for d in o*/; do rm -rf "$d"/x; done']
    assert not not_judged("ask", plain_court, texts)


@either
def test_the_checkout_keeps_its_safety_asks(plain_court, confined):
    texts = ["rm -rf build", "git checkout -- .", "git clean -fd", "$TOOL", 'echo > "$FILE"']
    assert all(plain_court.shell(text, confined=confined).safety for text in texts)
    assert plain_court.shell("rm -rf $(mktemp -d)", confined=confined).do == "allow"
    assert (plain_court.shell('cat "$FILE"', confined=confined).do == "allow") == confined


@posix_only
def test_what_goes_free_gets_nothing_opened(court):
    def needs(text):
        decision = court.shell(text, worktree=True, confined=True)
        assert decision.do == "allow"
        return decision.needs

    assert needs("git fetch; $TOOL") == needs("pkill node") == needs("cat /etc/hosts")
    assert needs("rm -rf /tmp/sweep-a") == needs("ls") == needs("pkill node")
    assert needs("rm -rf build").writes == (f"{court.root}/build",)
    write_files(court.root, {"build/.env": "KEY=hunter2"})
    assert court.shell("rm -rf build", worktree=True, confined=True).safety


def test_an_answer_or_an_unreadable_line_gets_round_nothing(court):
    other = court.shell("ls ../other", worktree=True).allowances[0].key
    assert court.shell("git --work-tree=../other reset --hard", [other], worktree=True).safety
    assert court.shell("docker ps; $TOOL", ["run:docker"], worktree=True, confined=True).safety
    court.write_rules(
        user="- {when: {text: terraform}, do: block}\n- {when: {text: dist}, do: ask}"
    )
    texts = ["$TOOL apply", "rm -rf dist"]
    assert not not_judged("ask", court, texts, confined=True)


@posix_only
def test_a_reviewer_may_use_its_temporary_files_but_discard_nothing(plain_court):
    scope = {"confined": True, "read_only": True}
    assert not not_judged("allow", plain_court, ["$TOOL", "rm -rf /tmp/sweep-a"], **scope)
    assert not not_judged("block", plain_court, ["git checkout .", "rm -rf build"], **scope)
    assert plain_court.file("/tmp/sweep-a", worktree=True, **scope).do == "block"


def test_in_a_shared_temporary_folder_only_the_runs_own_names_are_free(tmp_path, monkeypatch):
    shared = tmp_path.resolve() / "temp"
    write_files(shared, {"theirs/a.txt": ""})
    monkeypatch.setenv("TEMP", str(shared))
    court = Court(tmp_path.resolve())
    assert not not_judged("allow", court, ['mkdir "$TEMP"/ours'])
    write_files(shared, {"ours/a.txt": ""})
    assert not not_judged("allow", court, ['cat "$TEMP"/ours/a.txt', 'rm -rf "$TEMP"/ours'])
    assert court.file(shared / "ours/b.txt", write=True, worktree=True).do == "allow"
    texts = ['rm -rf "$TEMP"/theirs', 'cat "$TEMP"/theirs/a.txt', 'rm -rf "$TEMP"/*']
    texts += ['rm -rf "$TEMP"', "cp -r src/. /tmp"]
    assert not not_judged("ask", court, texts)
