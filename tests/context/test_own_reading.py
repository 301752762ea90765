"""What each built-in agent is given, by its data file."""

import pytest

from sweepspace_tui.agents.own_reading import unread
from tests.support.contexts import write_skill
from tests.support.projects import write_files
from tests.support.sealing import posix_only

ALL = {"aider", "antigravity", "claude", "codex", "gemini", "kimi", "opencode"}
READ_AGENTS_MD = {"antigravity", "codex", "kimi", "opencode"}
CODEX_SETTING = {".codex/config.toml": 'project_doc_fallback_filenames = ["CLAUDE.md"]'}
GEMINI_SETTING = {".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}} // mine'}


async def not_given(text, agents, context):
    await context.refresh()
    whole = context.root, list(context.all_rules.project), context.usable_skills
    catalog = (await agents.setup.catalog()).agents
    assert catalog.keys() == ALL
    given = {name: unread(each.reads, *whole, has_tool=True) for name, each in catalog.items()}
    return {name for name in ALL if text not in given[name].text}


@pytest.mark.parametrize(
    ("files", "readers"),
    [
        ({"SWEEP.md": "Be kind."}, set()),
        ({"CLAUDE.md": "Be kind."}, {"claude"}),
        ({".claude/CLAUDE.md": "Be kind."}, {"claude"}),
        ({".claude/rules/a/b.md": "---\nname: b\n---\nBe kind."}, {"claude"}),
        ({"AGENTS.md": "Be kind."}, READ_AGENTS_MD),
        ({"SWEEP.md": "Be kind.", "AGENTS.md": "Be kind.\r\n"}, READ_AGENTS_MD),
        ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Be kind."}, {"claude", *READ_AGENTS_MD}),
        ({"AGENTS.md": "@more.md", "more.md": "Be kind."}, set()),
        ({"AGENTS.md": "Be kind.", "AGENTS.override.md": "No"}, READ_AGENTS_MD - {"codex"}),
        ({"CLAUDE.md": "Be kind.", **CODEX_SETTING}, {"claude", "codex"}),
        ({"AGENTS.md": "Be kind.", **GEMINI_SETTING}, {"gemini", *READ_AGENTS_MD}),
    ],
)
async def test_rules_are_left_out_for_those_that_read_them(agents, context, files, readers):
    write_files(context.root, files)
    assert await not_given("Be kind.", agents, context) == readers


@posix_only
async def test_a_skill_is_left_out_for_those_that_find_it(agents, context, folder):
    write_skill(folder, "pr")
    assert await not_given("About pr.", agents, context) == {"claude", "opencode"}
    (folder / ".agents").symlink_to(".claude")
    assert await not_given("About pr.", agents, context) == ALL - {"aider"}
