from sweepspace_tui.workspace import open_workspace
from tests.support.crew import ready_task
from tests.support.projects import write_files
from tests.support.snapshots import attached
from tests.support.window import DOWN, ENTER, TAB

SKILLS = {
    f".claude/skills/{name}/SKILL.md": f"---\ndescription: About {name}\n{more}---\nDo it.\n"
    for name, more in (("check", ""), ("create-pr", ""), ("hidden", "user-invocable: false\n"))
}


async def test_skills_are_listed_and_completed_and_a_refused_one_stays_to_be_mended(
    project, tool_server
):
    write_files(project, SKILLS)
    async with open_workspace(project, tool_server) as workspace, attached(workspace) as terminal:
        await ready_task(workspace.loaded.crew, {"tax.py": ""})
        terminal.press("2")
        await terminal.sees("Warden passed it")
        terminal.press("w")
        await terminal.sees("Whisper to the crew")
        terminal.press("/hidden", ENTER)
        await terminal.sees("✗", "/hidden")

        terminal.press("\x15", "/c")
        await terminal.sees("About check", "About create-pr", "Tab Complete")
        terminal.press(DOWN, TAB, "now", ENTER)
        await terminal.sees("Kept for Forge")
        assert [it.text for it in workspace.loaded.crew.board.get(1).whispers] == ["/create-pr now"]
