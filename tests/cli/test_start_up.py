import os
import subprocess
import sys

from sweepspace_tui.cli.commands import command_names
from sweepspace_tui.system.paths import find_project, is_too_broad, project_dir

HEAVY = {"textual", "rich", "pydantic", "mcp", "acp", "psutil", "yaml", "tree_sitter", "sqlite3"}


def imported_by(*modules):
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    # Measuring coverage would import modules of its own.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE")}
    names = subprocess.check_output([sys.executable, "-c", script], env=plain, text=True).split()
    return {name.partition(".")[0] for name in names}


def test_the_client_imports_nothing_heavy():
    loaded = imported_by("sweepspace_tui.cli.main", "sweepspace_tui.cli.open")
    assert not loaded & (HEAVY | {"asyncio"})


def test_a_command_loads_its_work_only_when_it_runs():
    assert not HEAVY & imported_by(*(f"sweepspace_tui.cli.commands.{n}" for n in command_names()))


def test_no_command_imports_the_api_or_its_results():
    commands = ", ".join(f"sweepspace_tui.cli.commands.{name}" for name in command_names())
    script = f"import sys, {commands}; sys.exit('sweepspace_tui.api' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_first_frame_waits_for_no_slow_library():
    loaded = imported_by("sweepspace_tui.host.control", "sweepspace_tui.ui.app")
    assert not loaded & {"mcp", "acp", "uvicorn"}
    script = "import sys, sweepspace_tui.host.control, sweepspace_tui.ui.app; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sweepspace_tui.work.crew", "sweepspace_tui.work.bots"} & set(modules)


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
