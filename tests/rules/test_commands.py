import re
from pathlib import Path

import pytest

from sweepspace_tui.rules.shell import bash
from tests.support.labelled_commands import labelled_commands
from tests.support.sealing import WINDOWS

LABELLED = list(labelled_commands())


@pytest.mark.parametrize(("shell", "label"), sorted({(each[0], each[2]) for each in LABELLED}))
def test_labelled_commands_get_their_rule(plain_court, shell, label):
    wrong = []
    for text in (each[1] for each in LABELLED if (each[0], each[2]) == (shell, label)):
        decision = plain_court.shell(text, shell=shell)
        # On Windows `*` also matches `.git` and `.env`, whose own safety asks then come first.
        outranked = WINDOWS and "*" in text and label == "Deleting folders" and decision.safety
        if (decision.do if label == "allow" else decision.rule) != label and not outranked:
            wrong.append((text, decision.rule, decision.reason))
    assert not wrong


@pytest.mark.parametrize(
    ("shell", "text", "risky"),
    [
        ("bash", "npm test && git push -u origin a; ls", ["git push -u origin a"]),
        ("bash", "echo 'é世界' && cat README.md .env", [".env"]),
        ("bash", "make; sh -c 'ls && rm -rf build'", ["rm -rf build"]),
        ("bash", "cat .env > ../copy", [".env", "> ../copy"]),
        ("bash", "bash <<EOF\nls\ngit push\nEOF", ["git push"]),
        ("bash", 'sh -c "git p\\"u\\"sh"', ['"git p\\"u\\"sh"']),
        ("powershell", "echo é; Remove-Item -r build; ls", ["Remove-Item -r build"]),
        ("powershell", 'cmd /c "dir & git push"', ["git push"]),
    ],
)
def test_spans_mark_the_risky_part(plain_court, shell, text, risky):
    assert [text[start:end] for start, end in plain_court.shell(text, shell=shell).spans] == risky


@pytest.mark.parametrize("text", ["git -C . push", "X=1 git push", "cd sub && git push"])
def test_a_push_is_known_in_any_spelling(plain_court, text):
    assert plain_court.shell(text).rule == "Pushing"


def test_a_chain_of_harmless_commands_in_a_missing_folder_does_not_ask(plain_court):
    assert plain_court.shell("cd web && npm test 2>&1 | tail -20").do == "allow"


def test_the_reason_names_each_kind_of_risk_however_many_files_there_are(plain_court):
    reason = plain_court.shell("cat a.pem b.pem c.pem d.pem e.pem; git push; rm -r build").reason
    for part in ("`a.pem`", "`git push`", "`build`", "And 4 more."):
        assert part in reason


def test_a_model_is_told_how_to_mend_a_command_that_cannot_be_read(plain_court):
    reason = plain_court.shell("$TOOL build").reason
    assert "a program's name is only known when the command runs" in reason
    assert "written out" in reason


def test_a_command_starts_in_the_folder_that_it_is_given(plain_court):
    assert plain_court.shell("cat ../README.md", cwd="src").do == "allow"
    assert plain_court.shell("make", cwd="../other").rule == "Files outside the project"
    assert plain_court.shell("echo a > pre-push", cwd=".git/hooks").safety


@pytest.mark.parametrize(
    "text",
    [
        "cd missing; cat ../other/notes.txt",
        "make && cd src; cat ../other/notes.txt",
        "(cd src); cat ../other/notes.txt",
        "cd src | true; cat ../other/notes.txt",
        "cd src & cat ../other/notes.txt",
        "if make; then cd src; fi; cat ../other/notes.txt",
        "if make; then cd src; else cat ../other/notes.txt; fi",
        "cd src > ../other/notes.txt",
        "F=.env; make && F=a; cat $F",
        "F=.env; F=a make; cat $F",
        "F=.env; env F=a make; cat $F",
        "F=a; if make; then F=.env; fi; cat $F",
        "A=git; B=status; make || { A=echo; B=push; }; make || A=git; $A $B",
        "F=a; while make; do cat $F; F=.env; done",
    ],
)
def test_a_branch_that_may_not_run_hides_nothing(plain_court, text):
    assert plain_court.shell(text).do == "ask"


def test_a_wrapper_that_has_no_row_is_still_looked_into(plain_court):
    assert plain_court.shell("some-retry --times 3 git push").rule == "Pushing"
    assert plain_court.shell("some-installer add git curl bash").do == "allow"


@pytest.mark.parametrize("use", ["iex $s", "bash -c $s", "$s | iex", "$s > a.sh; bash a.sh"])
def test_every_line_of_a_script_in_a_powershell_variable_is_read(plain_court, use):
    assert plain_court.shell(f"$s = 'ls\ngit push'; {use}", shell="powershell").rule == "Pushing"


def test_a_script_saved_with_crlf_is_judged_like_a_plain_one(plain_court):
    for shell in ("bash", "powershell"):
        assert plain_court.shell("git status\r\ngit push\r\n", shell=shell).rule == "Pushing"
        assert plain_court.shell("git status\r\nnpm test\r\n", shell=shell).do == "allow"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("ls;" * 2001, "more than 2,000 commands"),
        ("eval " * 10 + "ls", "more than 8 deep"),
        ("f() { f; }; f", "more than 8 deep"),
        ("echo " + "{a,b}" * 12, "more than 256 words"),
        ("a=xxxxxxxx; " + "a=$a$a; " * 30, "past 200,000 characters"),
        ("(" * 3000 + " ls " + ") " * 3000, "cannot be judged"),
        ("cat */*/*/*/*/a", "too many files"),
        ("cat " + "a " * 20_001, "more than 20,000 files"),
        ("cat " + "a/" * 5_000, "longer than 8,000 characters"),
    ],
    ids=range(9),
)
def test_past_a_limit_it_asks_and_says_which(plain_court, text, told):
    decision = plain_court.shell(text)
    assert (decision.do, decision.safety) == ("ask", True)
    assert told in decision.reason


def test_a_huge_command_is_refused_and_a_long_file_is_not(plain_court):
    lines = "print('git push')\n" * 10_000
    assert plain_court.shell(f"cat > a.py <<'EOF'\n{lines}EOF").do == "allow"
    refusal = plain_court.shell(f"cat > a.py <<'EOF'\n{lines * 2}EOF")
    assert refusal.do == "block"
    assert "200,000 characters" in refusal.reason


@pytest.mark.parametrize("text", ["ls &&", "ls |", "ls >", "echo 'a", "ls $(ls"])
def test_a_broken_chain_asks(plain_court, text):
    assert plain_court.shell(text).rule == "Commands that cannot be read"


def test_a_here_document_that_ends_on_a_continued_line_hides_nothing(plain_court):
    assert plain_court.shell("cat <<END\nEN\\\nD\ngit push\nEND").do == "ask"
    assert plain_court.shell("cat <<END\nmake \\\n  all\ngit push\nEND").do == "allow"


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python 3.11.2 matches those wrongly, which would hide redirects."""
    for file in Path(bash.__file__).parents[1].rglob("*.py"):
        assert not re.search(r"(?<!\\)\)[*+?]\+", file.read_text(encoding="utf-8")), file
