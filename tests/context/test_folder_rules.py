"""The rules and skills that Claude Code would find, through the `sweepspace` commands."""

from pathlib import PurePosixPath

import pytest

from sweepspace_tui.context import folder_rules
from tests.support.contexts import times
from tests.support.model import read, shell, write
from tests.support.projects import write_files
from tests.support.sealing import posix_only

DOCTOR = "You are CI Doctor"


def skill(name):
    return f"---\nname: {name}\ndescription: About {name}.\n---\nSteps of {name}.\n"


def test_a_bot_has_what_claude_code_would_load_once(sweepspace, project, home, model, brain):
    write_files(home, {".claude/CLAUDE.md": "Mine.", ".claude/rules/a.md": "My habit."})
    write_files(project.parent, {"CLAUDE.md": "The parent's."})
    at_start = {
        "CLAUDE.md": "The root's.",
        ".claude/CLAUDE.md": "The hidden one. @../docs/style.md",
        "docs/style.md": "The imported one.",
        "CLAUDE.local.md": "The local one.",
        ".claude/rules/deep/tests.md": "The general rule.",
    }
    later = {
        "api/CLAUDE.md": "Of the API.",
        "api/v1/AGENTS.md": "Of version one.",
        ".claude/rules/sql.md": "---\npaths:\n  - '**/*.{sql,ddl}'\n---\nOf queries.",
        "web/CLAUDE.md": "Of the web.",
    }
    never = {"old/CLAUDE.md": "Of the past.", "api/agents.md": "A manual.", "old/a.py": ""}
    settings = {".claude/settings.json": '{"claudeMdExcludes": ["**/old/CLAUDE.md"]}'}
    code = {"api/v1/orders.py": "x = 1\n", "api/b.py": "y = 1\n", "web/a.js": "z\n"}
    write_files(project, at_start | later | never | settings | code)
    sweepspace.run(project, "bot", "hire", "ci-doctor")

    def turn(*steps):
        model.script(DOCTOR, *steps, "Over.")
        sweepspace.run(project, "bot", "run", "ci-doctor", "Look.", "--wait")
        return model.turns(DOCTOR)[-1]

    always = ("Mine.", "My habit.", "The parent's.", *at_start.values())
    nested = ("Of the API.", "Of version one.", "Of queries.", "Of the web.")
    last = turn(read(project / "api/v1/orders.py"), read(project / "old/a.py"))
    assert times(model.turns(DOCTOR)[0], *always, *nested) == [1] * 8 + [0] * 4
    assert times(last, *always, *nested) == [1] * 8 + [1, 1, 0, 0]
    last = turn(read(project / "api/b.py"), write(project / "q.sql", "x"), shell("cat web/a.js"))
    assert times(last, *always, *nested, "Of the past.", "A manual.") == [1] * 12 + [0, 0]


def test_skills_are_found_in_groups_and_in_the_shared_folder(sweepspace, project, home):
    write_files(home, {".agents/skills/mine/SKILL.md": skill("mine")})
    files = {
        ".claude/skills/web/forms/SKILL.md": skill("forms"),
        ".claude/skills/web/forms/examples/SKILL.md": skill("example"),
        ".agents/skills/deploy/SKILL.md": skill("deploy"),
        ".agents/skills/forms/SKILL.md": skill("forms"),
    }
    write_files(project, files)
    listed = sweepspace.run(project, "skills", "list")
    assert [line.split()[:2] for line in listed.stdout.splitlines()] == [
        ["deploy", "project"],
        ["forms", "project"],
        ["mine", "personal"],
    ]
    assert listed.stderr == ""


def test_the_opened_subfolder_adds_its_rules_and_skills(sweepspace, project):
    files = {
        "AGENTS.md": "For all.",
        "apps/web/AGENTS.md": "For the web.",
        "apps/web/.claude/skills/forms/SKILL.md": skill("forms"),
        "apps/web/src/a.js": "",
        "apps/api/AGENTS.md": "For the API.",
    }
    write_files(project, files)

    def given(folder):
        context = sweepspace.json(project / folder, "context")
        return [each["path"] for each in (*context["rules"], *context["skills"])]

    assert given("apps/web/src") == [*files][:3]
    assert given(".") == ["AGENTS.md"]


@posix_only
def test_a_clone_cannot_bring_in_the_users_notes(sweepspace, project, home):
    write_files(home, {"notes/diary.md": "Private."})
    write_files(project, {".claude/rules/own.md": "Its own."})
    (project / ".claude/rules/linked").symlink_to(home / "notes")
    done = sweepspace.run(project, "context")
    assert ("Its own." in done.stdout, "Private." in done.stdout) == (True, False)
    assert "links out of the project" in done.stderr


@pytest.mark.parametrize(
    "paths",
    [
        "src/**/*.{ts,tsx}",
        '"docs/*, src/**/*.tsx"',
        '["*.py", "*.{ts,tsx}"]',
        "[*.py, **/*.tsx]",
        "\n  - *.py\n  - **/*.[tj]sx",
        "\n- ./src/ui",
    ],
)
def test_paths_are_read_as_people_write_them(folder, paths):
    write_files(folder, {".claude/rules/ui.md": f"\ufeff---\r\npaths: {paths}\r\n---\r\nSmall."})

    def rules_for(name):
        parts, _ = folder_rules.for_files(folder, [PurePosixPath(name)], personal=False)
        return [part.text for part in parts]

    assert (rules_for("src/ui/a.tsx"), rules_for("src/a.css")) == (["Small."], [])
    assert folder_rules.at_start(folder, (), ()).project == ()
