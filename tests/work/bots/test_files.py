from pathlib import Path

import pytest

from sweepspace_tui.work.bots import files

CLEAN = (
    "---\nname: CI Doctor\nwhere: read-only  # for now\ntools: [files]\nbrain: claude-code\n"
    "budget: {run_usd: 2, day_tokens: 5000}\n---\nFind out why.\n\n---\nFix it.\n"
)
PATH = Path("ci-doctor.md")


def read(tmp_path, content, name="CI Doctor.MD"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return files.read(tmp_path / name, "personal")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n \n" + CLEAN.replace("---\n", "---  \n", 2),
        CLEAN.replace("where: read-only", "Where: Read only").replace("claude-code", "Claude Code"),
        CLEAN.replace("tools: [files]", "TOOLS: Files\nmodel:\ncolour: blue\nmode: primary"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_bot(tmp_path, content):
    bot = read(tmp_path, content)
    settings = bot.settings
    assert (bot.problem, bot.name, bot.title) == (None, "ci-doctor", "CI Doctor")
    assert (settings.where, settings.tools, settings.brain) == (
        "read-only",
        ["files"],
        "claude-code",
    )
    assert (settings.budget.run_usd, settings.budget.day_tokens) == (2, 5000)
    assert bot.role == "Find out why.\n\n---\nFix it."


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (CLEAN.replace("tools:", "tool:"), 4, "Did you mean `tools`?"),
        ("\n" + CLEAN.replace("[files]", "[flies]"), 5, "`tools`"),
        (CLEAN.replace("run_usd: 2", "run_usd: -2"), 6, "`budget.run_usd`"),
        (CLEAN.replace("brain: claude-code", "run_usd: 1"), 5, "`run_usd` is not a key here"),
        (CLEAN.replace("CI Doctor", "CI: Doctor"), 2, "not valid YAML"),
        ("---\nwhere: read-only\nFix it.\n", 1, "closing `---`"),
        ("# Doctor\n" + CLEAN, 4, "starts with `---`"),
        (CLEAN.replace("why", "é").encode("cp1252"), 8, "not UTF-8"),
        ("\n", None, "it is empty"),
        ("x" * 300_000, None, "larger than 256 KB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_names_its_line_and_cause(tmp_path, content, line, cause):
    problem = read(tmp_path, content).problem
    assert (problem.line, cause in problem.cause) == (line, True), problem


def test_a_role_alone_has_every_default_and_the_crews_names_are_taken(tmp_path):
    bot = read(tmp_path, "Fix it.")
    assert (bot.role, bot.settings.tools, bot.settings.ceo) == (
        "Fix it.",
        ["shell", "files"],
        False,
    )
    assert "is taken" in read(tmp_path, "Fix it.", "Forge.md").problem.cause


def test_a_change_keeps_the_rest_of_the_file():
    text = (
        "---\n# mine\nName: Old  # note\ncolour: blue\nmodel:\ntools:\n  - shell\n  - files\n"
        "# about the brain\nbrain: opencode\nextra: {a: 1}\n---\n\nRole.\n"
    )
    fields = {"name": "New: é", "tools": [], "brain": None, "model": "m", "budget": {"run_usd": 1}}
    assert files.changed(PATH, text, fields) == (
        "---\n# mine\nName: 'New: é'  # note\ncolour: blue\nmodel: m\ntools: []\n"
        "# about the brain\nextra: {a: 1}\nbudget:\n  run_usd: 1\n---\n\nRole.\n"
    )
    braces = files.changed(PATH, "---\n{name: A, colour: blue}\n---\nOld", {"model": "m"}, "New")
    assert braces == "---\n{name: A, colour: blue, model: m}\n---\nNew\n"
