from sweepspace_tui.system import subprojects
from sweepspace_tui.ui.frame.folder_picker import FolderPicker
from tests.support.projects import write_files
from tests.support.sealing import posix_only
from tests.support.widgets import WidgetApp, screen_text

pytestmark = posix_only


async def test_a_link_to_the_home_folder_is_not_opened_as_a_project(tmp_path, home):
    (tmp_path / "start").mkdir()
    (tmp_path / "start/link").symlink_to(home)
    opened, app = [], WidgetApp()
    async with app.run_test() as pilot:
        await app.push_screen(picker := FolderPicker([], tmp_path / "start"), opened.append)
        await pilot.press("enter")
        assert not opened
        assert picker.input.value.endswith("link/")


async def test_a_folders_name_is_never_an_escape_sequence(tmp_path):
    (tmp_path / "start/\x1b[2J").mkdir(parents=True)
    app = WidgetApp()
    async with app.run_test() as pilot:
        await app.push_screen(picker := FolderPicker([], tmp_path / "start"))
        await pilot.press("tab")
        assert "[2J" in picker.input.value
        assert "\x1b" not in screen_text(app)


async def test_a_picked_subfolder_adds_its_settings_to_the_project(project):
    write_files(project, {"packages/api/AGENTS.md": "Use tabs."})
    opened, app = [], WidgetApp()
    async with app.run_test() as pilot:
        await app.push_screen(FolderPicker([], project / "packages"), opened.append)
        await pilot.press("enter")
    assert opened == [project]
    assert subprojects.read(project).current == ("packages/api",)
