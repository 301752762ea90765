import os
import subprocess
import sys

import platformdirs
import pytest

from sweepspace_tui.cli import frame
from sweepspace_tui.cli.commands import command_names, load
from sweepspace_tui.cli.parsing import parser_of
from sweepspace_tui.system.paths import app_dir, find_project, is_too_broad, project_dir

HEAVY = {"textual", "rich", "pydantic", "mcp", "acp", "psutil", "yaml", "tree_sitter", "sqlite3"}


QUICKEST = (
    "status", "ls", "inbox", "task list", "task list --json", "pane list", "bot list",
    "asks list", "digest", "claims", "chat log", "undo", "usage",
)  # fmt: skip
SLOW_STANDARD = {"re", "enum", "collections", "typing", "json", "pathlib", "argparse", "socket"}


def imported_by(*modules):
    return imported_after(f"import {', '.join(modules)}")


def imported_after(code, folder=None):
    """The modules that `code` adds to those of a bare Python."""
    script = f"import sys; had = {{*sys.modules}}; {code}; print(); print(*{{*sys.modules}} - had)"
    # Measuring coverage would import modules of its own.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE")}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=plain)
    return set(said.decode().splitlines()[-1].split())


def imported_to_run(line, folder):
    main = "from sweepspace_tui.cli.main import main; assert main() == 0"
    return imported_after(f"sys.argv[1:] = {line.split()}; {main}", folder)


def test_the_quickest_commands_import_no_slow_standard_module(sweepspace, project):
    sweepspace.run(project, "pane", "new")
    slow = {line: imported_to_run(line, project) & SLOW_STANDARD for line in QUICKEST}
    assert {line: names for line, names in slow.items() if names} == {}


def test_rules_that_were_read_before_need_no_parser(sweepspace, project):
    rules = project / ".sweepspace" / "rules.yaml"
    rules.parent.mkdir()
    line = "rules check --intent shell ls"
    for do in ("block", "ask  ", "block"):
        rules.write_text(f"- when: {{intent: shell, text: ls}}\n  do: {do}\n")
        os.utime(rules, (1, 1))
        first, again = (sweepspace.json(project, *line.split()) for _ in range(2))
        assert first == again
        assert (first["do"], first["rule"]) == (do.strip(), ".sweepspace/rules.yaml, line 1")
    assert imported_to_run(line, project) & {"yaml", "pydantic", "asyncio", "logging"} == set()


@pytest.mark.parametrize("words", [[], ["--json"]])
def test_a_command_gets_the_same_arguments_with_and_without_the_parser(words):
    compared = 0
    for name in command_names():
        for names, run in frame.runs_of(load(name)).items():
            if arguments := frame.without_parser(run, words):
                parsed = vars(parser_of(run, [name, *names]).parse_args(words))
                del parsed["run"], parsed["wrong_usage"]
                assert vars(arguments) == parsed
                compared += 1
    assert compared > len(QUICKEST)


@pytest.mark.skipif(sys.platform == "win32", reason="There the library ignores the scratch home")
@pytest.mark.parametrize("data", ["", "relative", "/srv/data"])
def test_the_app_folder_is_where_the_system_keeps_such_data(monkeypatch, data):
    monkeypatch.delenv("SWEEPSPACE_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", data)
    assert app_dir() == platformdirs.user_data_path("ai.sweepspace.app").resolve()


def test_the_client_imports_nothing_heavy():
    loaded = imported_by("sweepspace_tui.cli.open", "sweepspace_tui.client.attach")
    assert not loaded & (HEAVY | {"asyncio"})


def test_a_command_loads_its_work_only_when_it_runs():
    assert not HEAVY & imported_by(*(f"sweepspace_tui.cli.commands.{n}" for n in command_names()))


def test_no_command_imports_the_api_or_its_results():
    commands = ", ".join(f"sweepspace_tui.cli.commands.{name}" for name in command_names())
    script = f"import sys, {commands}; sys.exit('sweepspace_tui.api' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_first_frame_waits_for_no_slow_library():
    first = ("host.control", "ui.app", "ui.panes.view")
    later = ("work.crew", "work.bots", "git.worktree", "codemap.tools", "ui.cards.card")
    loaded = imported_by(*(f"sweepspace_tui.{name}" for name in first))
    assert not loaded & {"mcp", "acp", "uvicorn", "markdown_it"}
    assert not loaded & {f"sweepspace_tui.{name}" for name in later}


def test_a_host_serves_tasks_without_the_brains_libraries():
    loaded = imported_by("sweepspace_tui.host.control", "sweepspace_tui.api.operations.task")
    assert "sweepspace_tui.services" in loaded
    assert not loaded & {"mcp", "acp", "uvicorn", "markdown_it", "playwright", "docker"}


def test_help_lists_every_command(sweepspace, project):
    listed = sweepspace.run(project, "--help").stdout
    assert [name for name in command_names() if f"\n  {name} " not in listed] == []
    assert all(f" {frame.summary(load(name))}\n" in listed for name in command_names())


def test_a_newcomers_guesses_lead_somewhere(sweepspace, project):
    (project / "notes.txt").touch()
    assert "usage: sweepspace pane read" in sweepspace.run(project, "help", "pane", "read").stdout
    assert "\n    close " in sweepspace.run(project, "pane", status=2).stderr
    assert "after the command" in sweepspace.run(project, "--json", "status", status=2).stderr
    assert "is a file" in sweepspace.run(project, "notes.txt", status=2).stderr


def test_the_project_is_the_checkout_that_holds_the_folder(project):
    assert find_project(project / "shop") == project


def test_outside_git_it_is_a_folder_that_was_opened_before(folder):
    assert find_project(folder / "shop") == folder / "shop"
    project_dir(folder).mkdir(parents=True)
    assert find_project(folder / "shop") == folder


def test_a_home_folder_is_never_a_project_even_with_dotfiles_in_git(sweepspace, home):
    (home / ".git").mkdir()
    (home / "notes").mkdir()
    assert find_project(home / "notes") == home / "notes"
    assert all(map(is_too_broad, (home, home.parent, home.parents[-1])))
    assert "too broad" in sweepspace.run(home, "pane", "new", status=1).stderr
