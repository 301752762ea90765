"""Remembered answers, read-only runs, and what an allowed command needs opened."""

import pytest

from sweepspace_tui.core.actions import Needs
from tests.support.projects import write_files
from tests.support.sealing import posix_only


def keys(decision):
    return [allowance.key for allowance in decision.allowances]


def test_always_allow_remembers_one_folder_and_only_for_reading(plain_court):
    asked = plain_court.file("../other/notes.txt")
    other = (plain_court.base / "other").as_posix()
    assert [each.label for each in asked.allowances] == [f"read files in {other}"]
    remembered = keys(asked)
    allowed = plain_court.file("../other/deep/more.txt", remembered)
    assert (allowed.do, allowed.rule) == ("allow", "Always allow")
    assert plain_court.shell("grep a ../other/notes.txt", remembered).do == "allow"
    for still_asks in (
        plain_court.file("../other/notes.txt", remembered, write=True),
        plain_court.file("../other-2/notes.txt", remembered),
        plain_court.file("../other/.env", remembered),
        plain_court.shell("cat ../other/notes.txt; git push", remembered),
    ):
        assert still_asks.do == "ask"


def test_beside_the_project_only_the_one_file_is_remembered(plain_court):
    remembered = keys(plain_court.file("../notes.txt"))
    assert plain_court.file("../notes.txt", remembered).do == "allow"
    assert plain_court.file("../more.txt", remembered).do == "ask"


@pytest.mark.parametrize("text", ["ls ..", "ls /", "ls ~", "cat ../*/notes.txt", "sudo -i"])
def test_what_is_too_broad_cannot_be_remembered(plain_court, text):
    decision = plain_court.shell(text)
    assert (decision.do, decision.allowances) == ("ask", ())
    assert "too broad" in decision.no_always


def test_a_safety_ask_cannot_be_remembered(plain_court):
    remembered = keys(plain_court.shell("rm ../other/notes.txt"))
    decision = plain_court.shell("rm -r ../other", remembered)
    assert (decision.rule, decision.safety, decision.allowances) == ("Deleting folders", True, ())
    assert "safety ask" in decision.no_always


def test_a_kind_of_command_is_remembered_and_never_its_text(plain_court):
    asked = plain_court.shell("sudo make lint FILE=a <<EOF\n" + "token=made-up-123\n" * 200 + "EOF")
    assert [(each.key, each.label) for each in asked.allowances] == [
        ("run:sudo make lint", "run `sudo make lint` commands")
    ]
    assert plain_court.shell("sudo make lint FILE=b", keys(asked)).do == "allow"
    assert plain_court.shell("sudo make install", keys(asked)).do == "ask"


@pytest.mark.parametrize(
    "text", ["sudo sh -c 'ls'", "sudo python -c 1", "sudo env make", "sudo ./a"]
)
def test_sudo_of_a_program_that_runs_anything_cannot_be_remembered(plain_court, text):
    assert plain_court.shell(text).allowances == ()


def test_the_command_inside_a_wrapper_is_what_is_remembered(plain_court):
    remembered = keys(plain_court.shell('powershell.exe -Command "winget install jq"'))
    assert remembered == ["run:winget install"]
    assert plain_court.shell("winget install rg", remembered).do == "allow"
    assert plain_court.shell('powershell.exe -Command "git push"', remembered).do == "ask"


def test_read_only_writes_nothing(plain_court):
    for path in ("src/app.py", "../other/a", ".env", "/dev/null"):
        assert plain_court.file(path, write=True, read_only=True).do == "block"
    assert plain_court.file("src/app.py", read_only=True).do == "allow"
    assert plain_court.file(".env", read_only=True).do == "ask"
    assert plain_court.judge("submit", "Send", host="example.com", read_only=True).do == "block"


def test_read_only_has_a_shell_only_where_it_is_confined(plain_court):
    refusal = plain_court.shell("ls", read_only=True)
    assert refusal.do == "block"
    assert "tools that read and search" in refusal.reason

    def do(text):
        return plain_court.shell(text, read_only=True, confined=True).do

    assert do("git log | head") == do("pytest -q 2>/dev/null") == "allow"
    assert do("cat ../other/notes.txt") == do("cat .env") == "ask"
    for text in ("echo a > b", "git push", "rm -r build", "sudo ls", "docker ps", "touch ../a"):
        assert do(text) == "block", text
    assert do("python -c \"open('x','w')\"") == "block"


@posix_only
def test_a_confined_program_runs_unasked_from_wherever_it_can_be_seen(plain_court):
    for text in ("/opt/tool/run --check", "/srv/sdk/bin/cc a.c", "~/miniconda3/bin/python a.py"):
        decision = plain_court.shell(text, confined=True)
        assert (decision.do, decision.needs.reads) == ("allow", ())
        assert plain_court.shell(text).do == "ask"
    for text in ("~/scripts/deploy.sh", "/opt/tool/run ~/notes.txt", "/opt/tool/git push"):
        assert plain_court.shell(text, confined=True).do == "ask"


@posix_only
def test_a_certificate_among_installed_libraries_is_no_secret(court, home):
    folder = home / ".pyenv/versions/3.12/lib"
    block = "-----BEGIN {0}-----\nMIIEvQIBADANBgkqhkiG9w0B\n-----END {0}-----\n".format
    write_files(folder, {"ca.pem": block("CERTIFICATE"), "own.pem": block("PRIVATE KEY")})
    (folder / "link.pem").symlink_to("ca.pem")
    for name, do in {"ca": "allow", "link": "allow", "own": "ask", "missing": "ask"}.items():
        assert court.shell(f"cat {folder}/{name}.pem", confined=True).do == do


@posix_only
def test_only_a_confined_shell_has_a_private_temp_folder(plain_court):
    text = "make > /tmp/no-such-sweepspace-log && tail /tmp/no-such-sweepspace-log"
    assert plain_court.shell(text, confined=True).do == "allow"
    assert plain_court.shell(text).do == "ask"
    assert plain_court.file("/tmp/no-such-sweepspace-log", write=True, confined=True).do == "ask"
    assert plain_court.shell(f"cat {plain_court.base}/other/notes.txt", confined=True).do == "ask"


def test_needs_say_what_to_open_and_no_more(plain_court):
    def needs(text):
        return plain_court.shell(text, confined=True).needs

    root, other = plain_court.root.as_posix(), (plain_court.base / "other").as_posix()
    assert needs("make") == Needs()
    assert needs("cp .env ../other/a") == Needs(reads=(f"{root}/.env",), writes=(f"{other}/a",))
    assert needs("git push") == Needs(credentials=True)
    assert needs("git config core.hooksPath a") == Needs(git_settings=True)
    assert needs("rm -r build") == Needs(writes=(f"{root}/build",))
    assert needs("echo $NPM_TOKEN") == Needs(variables=("NPM_TOKEN",))
    assert needs("brew install jq") == Needs(machine=True)


def test_a_remembered_answer_still_opens_its_path(plain_court):
    asked = plain_court.shell("cat ../other/notes.txt")
    assert plain_court.shell("cat ../other/notes.txt", keys(asked)).needs == asked.needs != Needs()


@pytest.mark.parametrize(
    ("text", "signed_in"),
    [
        ("git pull --rebase && git log -3 | cat", True),
        ("cd src && gh pr view 1", True),
        ("git pull && npm test", False),
        ("./git pull", False),
        ("PATH=. git pull", False),
        ("GIT_SSH_COMMAND=./a git fetch", False),
        ("git fetch $(make)", False),
        ("source a.sh; git fetch", False),
        ("npx git fetch", False),
        ("git pull; awk -f a.awk", False),
    ],
)
def test_a_fetch_is_signed_in_only_if_nothing_else_could_use_that(plain_court, text, signed_in):
    decision = plain_court.shell(text, confined=True)
    assert (decision.do, decision.needs.credentials) == ("allow", signed_in)


def test_a_way_out_of_the_confinement_is_not_shared_unasked(plain_court):
    assert plain_court.shell("docker ps").do == "allow"
    remembered = keys(plain_court.shell("docker ps", confined=True))
    assert plain_court.shell("docker ps -a | grep web", remembered, confined=True).needs.machine
    assert plain_court.shell("docker ps -a", remembered, confined=True).do == "allow"
    assert plain_court.shell("docker run a", remembered, confined=True).do == "ask"
    shared = plain_court.shell("docker ps && python a.py", remembered, confined=True)
    assert (shared.do, shared.allowances) == ("ask", ())
