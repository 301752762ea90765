"""The tabs of Settings, at the smallest size that the window supports."""

import contextlib
import shlex
import sys

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sessions.headless.spec import Budget
from sweepspace_tui.system.editors import users_editor
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.ui.settings.values import amount
from sweepspace_tui.ui.views import make_view
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import on_claude
from tests.support.projects import eventually, write_files
from tests.support.widgets import WidgetApp, screen_text
from tests.support.window import ENTER, ESCAPE

CTRL_S = "\x13"


class Settings:
    def __init__(self, workspace, pilot):
        self.workspace, self.press, self.app = workspace, pilot.press, pilot.app
        self._pilot = pilot

    async def sees(self, *texts):
        with contextlib.suppress(TimeoutError):
            await eventually(lambda: all(text in screen_text(self.app) for text in texts))
        assert all(text in screen_text(self.app) for text in texts), screen_text(self.app)

    async def click(self, text):
        await self.sees(text)
        before = screen_text(self.app).partition(text)[0].split("\n")
        await self._pilot.click(offset=(len(before[-1]), len(before) - 1))


@pytest.fixture
def opened(folder, tool_server):
    @contextlib.asynccontextmanager
    async def at(tab):
        async with open_workspace(folder, tool_server) as workspace:
            app = WidgetApp(await make_view("Settings", workspace))
            async with app.run_test(size=(80, 21), notifications=True) as pilot:
                settings = Settings(workspace, pilot)
                await settings.click(tab)
                yield settings

    return at


async def test_a_broken_file_stays_marked_and_untouched_until_it_is_mended(opened):
    broken = b"\xef\xbb\xbf# mine\r\nkeys:\r\n  prefix: f13\r\n"
    write_files(app_dir(), {"settings.yaml": broken})
    async with opened("Budgets") as ui:
        file = ui.workspace.settings
        await ui.sees("Getting ready", "Budgets", "✗ settings.yaml, line 3", "Dollars a run")
        assert "Press , to mend it." in " ".join(screen_text(ui.app).split())
        await ui.press("enter")
        await ui.sees("cannot be a prefix")
        assert file.path.read_bytes() == broken
        ui.app.clear_notifications()
        await ui.press("comma")
        await ui.sees("# mine")
        await ui.press("down", "down", "end", "backspace", "ctrl+s")
        await eventually(lambda: file.problem is None and "line 3" not in screen_text(ui.app))
    assert file.current.keys.prefix == ["f1"]
    assert file.path.read_bytes() == b"# mine\r\nkeys:\r\n  prefix: f1\r\n"


async def test_neither_your_edits_nor_another_editors_are_lost_unasked(opened):
    async with opened("Budgets") as ui:
        path = ui.workspace.settings.path
        await ui.press("comma")
        await ui.sees("# The defaults")
        await ui.press("#", "escape")
        await ui.sees("Discard your edits?")
        path.write_text("# from vim\n")
        await ui.press("n", "ctrl+s")
        await ui.sees("has changed meanwhile")
        assert path.read_text() == "# from vim\n"
        await ui.press("ctrl+s")
        await eventually(lambda: path.read_text().startswith("## The defaults"))


async def test_budgets_and_the_brain_are_changed_in_the_file_and_from_it(opened):
    write_files(app_dir(), {"settings.yaml": "budgets:\n  run_usd: 3  # for Django\n"})
    async with opened("Budgets") as ui:
        path, spending = ui.workspace.settings.path, ui.workspace.loaded.runs.spending
        await ui.sees("$3  default $2", "Nothing is spent")
        await ui.press("enter", "0", "enter")
        await ui.sees("Not saved", "than 0")
        await ui.press("backspace", *"4.5x", "enter")
        await ui.sees("`4.5x` is not an amount")
        await ui.press("backspace", "enter")
        await ui.sees("$4.50")
        await eventually(lambda: "Esc Cancel" not in screen_text(ui.app))
        await ui.press("down", "enter", *"3m", "enter")
        await ui.sees("3,000,000")
        await eventually(lambda: "Esc Cancel" not in screen_text(ui.app))
        assert path.read_text() == "budgets:\n  run_usd: 4.5  # for Django\n  run_tokens: 3000000\n"
        await ui.press("x")
        await eventually(lambda: "run_tokens" not in path.read_text())

        path.write_text("crew: {at_once: 7}\n")
        await spending.add([spending.day_account("Ann", Budget())], 1500, 0.25)
        await ui.sees("7  default 3", "ann $0.25 · 1.5k")

        await ui.click("Getting ready")
        await ui.click("Brain Automatic")
        await ui.sees("Warden's model")
        await ui.press("enter", *"open", "enter")
        await ui.sees("OpenCode  default Automatic")
        await ui.press("end", "enter")
        await ui.sees("Yes  default No")
    assert path.read_text() == (
        "crew: {at_once: 7}\nbrain:\n  name: opencode\nchecks:\n  panes: true\n"
    )


def test_an_amount_is_never_guessed():
    assert list(map(amount, ["$2.50", "1,500", "0.5M", "20 k", ".5"])) == [2.5, 1500, 5e5, 2e4, 0.5]
    for typed in ("2,5", "1.000.000", "-1", "nan", "1e9"):
        with pytest.raises(UserError, match="not an amount"):
            amount(typed)


async def test_prompts_are_added_edited_moved_and_deleted(opened):
    async with opened("Custom Prompts") as ui:
        prompts = ui.workspace.prompts

        def named(*names):
            return eventually(lambda: tuple(it.name for it in prompts.all) == names)

        await ui.sees("AI Code Review", "Explain Code", "Write Documentation")
        assert not prompts.path.exists()
        await ui.press("a")
        await ui.sees("Action Name", "Prompt Text", "[x] Include selected code")
        await ui.press(*"[b]", "ctrl+s")
        await ui.sees("Fill in the Prompt Text")
        await ui.press("tab", *"a: b", "enter", "c")
        await ui.click("Include selected code")
        await ui.click("Save Changes")
        await ui.sees("With it goes nothing more")
        await ui.press("K")
        await named("AI Code Review", "Explain Code", "[b]", "Write Documentation")
        await ui.click("Explain Code")
        await ui.press("x", "y")
        await named("AI Code Review", "[b]", "Write Documentation")
        await ui.sees("With it goes nothing more")
        await ui.press("e", "!", "ctrl+s")
        await named("AI Code Review", "[b]!", "Write Documentation")
        assert (prompts.all[1].text, prompts.all[1].include_selected_code) == ("a: b\nc", False)

        prompts.path.write_text("- name: Mine\n  txt: Hello\n")
        await ui.sees("prompts.yaml, line 2", "Did you mean `text`?", "Write Documentation")
        prompts.path.write_text("- name: Mine\n  text: Hello\n")
        await named("Mine")


async def test_rules_files_are_read_switched_and_written(opened, folder):
    write_files(folder, {"CLAUDE.md": "Use [b]tabs\x1b[2J\n", "agents.md": "Use spaces\n"})
    async with opened("Rules") as ui:
        await ui.sees("CLAUDE.md   ● active", "Use [b]tabs\\x1b[2J", "SWEEP.md    - not in")
        await ui.press("down")
        await ui.sees("Use spaces", "CLAUDE.md   ● active")
        await ui.press("enter")
        await ui.sees("AGENTS.md   ● active")
        write_files(folder, {"agents.md": b"caf\xe9"})
        await ui.sees("✗ agents.md, line 1: this is not UTF-8")
        await ui.press("home", "e")
        await ui.sees("## Code style")
        await ui.press("ctrl+s")
        await ui.sees("SWEEP.md    ○ not used")
    assert (folder / "SWEEP.md").read_text().startswith("# Project rules")


async def test_skills_are_listed_with_their_problems_and_created(opened, folder, home):
    write_files(folder, {".claude/skills/bad/SKILL.md": b"\xff"})
    write_files(home, {".claude/skills/ship/SKILL.md": "---\ndescription: Ship it\n---\nSteps"})
    async with opened("Skills") as ui:
        await ui.sees("1 skill in use. 1 to look at", "bad   project   ✗", "ship  personal  Ship")
        await ui.press("a", *"ship", "tab", *"Go", "ctrl+s")
        await ui.sees("There is a personal skill `ship` already")
        await ui.press("shift+tab", *"pr", "ctrl+s")
        await ui.sees("name: pr", "## Instructions")
        await ui.press("escape")
        await ui.sees("2 skills in use", "/pr")
    assert "description: Go" in (folder / ".claude/skills/pr/SKILL.md").read_text()


@on_claude
def test_sweep_md_is_generated_read_first_and_then_opened_in_your_editor(
    sweepspace, project, model, brain, tmp_path, monkeypatch
):
    editor = "import sys; open(sys.argv[1], 'a').write(input('Type: '))"
    write_files(tmp_path, {"my editor.py": editor})
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{tmp_path / "my editor.py"}"')
    write_files(project, {"SWEEP.md": "Mine\n", ".cursorrules": "Prices are cents\n"})
    model.script("Prices are cents", "No.", "Sorry.", "# Project rules\n\n- Money is in cents.\n")
    window = sweepspace.open(project)
    window.click("Settings")
    window.click("Rules")
    window.sees("Mine")
    window.click("Generate SWEEP.md")
    window.sees("It said: Sorry.")
    window.click("Ctrl+R Try again")
    window.sees("Nothing is saved yet", "Money is in cents")
    window.press(CTRL_S)
    window.sees("Replace SWEEP.md?")
    window.press(ESCAPE)
    window.sees("is as it was")
    assert (project / "SWEEP.md").read_text() == "Mine\n"
    window.press(CTRL_S)
    window.sees("Replace SWEEP.md?")
    window.press("y")
    window.stops_seeing("Nothing is saved yet")
    window.sees("Money is in cents")

    window.press("e")
    window.sees("Type:")
    window.press("- No floats.", ENTER)
    window.sees("● active", "- No floats.")
    assert sweepspace.json(project, "pane", "list") == []


def test_an_editor_is_found_as_people_name_it(monkeypatch):
    assert users_editor("") is None
    monkeypatch.setenv("VISUAL", f"{shlex.quote(sys.executable)} --wait")
    assert users_editor("", windows=False) == [sys.executable, "--wait"]
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" C:\\my\\flags')
    assert users_editor("", windows=True) == [sys.executable, "C:\\my\\flags"]
    monkeypatch.setenv("VISUAL", "no-such 'editor")
    with pytest.raises(UserError, match="was not found"):
        users_editor("")
