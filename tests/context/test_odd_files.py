"""A huge file, a pipe or a device under a name that Sweepspace reads stops no command."""

import os

import pytest

from sweepspace_tui.checks.offer import proposed_section
from tests.support.sealing import posix_only

pytestmark = posix_only
NAMES = (
    "package.json", "tsconfig.json", "go.mod", "pyproject.toml", "setup.cfg", "shop/.ignore",
    "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/a.md", ".claude/settings.json",
    ".claude/skills/a/SKILL.md", ".sweepspace/bots/a.md", "shop/huge.py",
)  # fmt: skip


def huge(path):
    with path.open("wb") as file:
        file.truncate(200 << 30)


@pytest.mark.parametrize("make", [huge, os.mkfifo, lambda path: path.symlink_to("/dev/zero")])
def test_commands_go_on(sweepspace, project, make):
    for name in NAMES:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        make(project / name)

    assert "coupons.py" in sweepspace.run(project, "map", "search", "discount").stdout
    assert "CLAUDE.md" in sweepspace.run(project, "context").stderr
    sweepspace.run(project, "bot", "list")
    assert proposed_section(project) == ""
