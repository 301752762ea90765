import os
import subprocess
import sys

from sweepspace_tui.cli.main import command_names
from sweepspace_tui.system.paths import find_project, is_too_broad, project_dir

HEAVY = {"textual", "rich", "pydantic", "mcp", "acp", "psutil", "yaml", "tree_sitter", "sqlite3"}

QUICKEST = (
    "status", "ls", "inbox", "task list", "task list --json", "pane list", "bot list",
    "asks list", "digest", "claims", "chat log", "undo", "usage",
)  # fmt: skip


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


def test_the_quickest_commands_import_no_slow_library(sweepspace, project):
    sweepspace.run(project, "pane", "new")
    unwanted = HEAVY | {"asyncio", "dataclasses", "logging", "subprocess"}
    slow = {line: imported_to_run(line, project) & unwanted for line in QUICKEST}
    assert {line: names for line, names in slow.items() if names} == {}


def test_commands_that_have_no_file_to_validate_do_not_import_pydantic(project):
    for line in ("context", "savings", "skills list", "rules check --intent shell ls"):
        assert "pydantic" not in imported_to_run(line, project), line


def test_the_client_imports_nothing_heavy():
    loaded = imported_by("sweepspace_tui.cli.open", "sweepspace_tui.client.attach")
    assert not loaded & (HEAVY | {"asyncio"})


def test_a_command_loads_its_work_only_when_it_runs():
    loaded = imported_by(*(f"sweepspace_tui.cli.commands.{name}" for name in command_names()))
    assert not loaded & (HEAVY | {"asyncio"})


def test_no_command_imports_the_api_or_its_results():
    commands = ", ".join(f"sweepspace_tui.cli.commands.{name}" for name in command_names())
    script = f"import sys, {commands}; sys.exit('sweepspace_tui.api' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_first_frame_waits_for_no_slow_library():
    first = ("host.control", "ui.app", "ui.panes.view")
    later = ("work.crew", "work.bots", "git.worktree", "codemap.tools", "ui.cards.card")
    later += ("agents.definition", "context.context", "context.prompts", "core.moments")
    loaded = imported_by(*(f"sweepspace_tui.{name}" for name in first))
    assert not loaded & {"mcp", "acp", "uvicorn", "markdown_it", "yaml"}
    assert "textual.widgets._text_area" not in loaded
    assert not loaded & {f"sweepspace_tui.{name}" for name in later}


def test_a_host_serves_tasks_without_the_brains_libraries():
    loaded = imported_by("sweepspace_tui.host.control", "sweepspace_tui.api.operations.task")
    assert "sweepspace_tui.services" in loaded
    assert not loaded & {"mcp", "acp", "uvicorn", "markdown_it", "playwright", "docker"}


def test_help_lists_every_command(sweepspace, project):
    listed = sweepspace.run(project, "--help").stdout
    assert [name for name in command_names() if f"\n  {name} " not in listed] == []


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
