"""Gathers the files from which a new `SWEEP.md` is drafted. All of it blocks."""

from contextlib import suppress
from pathlib import Path

from sweepspace_tui.context import rules_file, texts
from sweepspace_tui.context.rules_file import Part
from sweepspace_tui.core.errors import FileProblem

MAX_CHARACTERS = 120_000
RULES_CHARACTERS = 40_000
BUILD_CHARACTERS = 6000

_RULES = (
    *rules_file.NAMES, ".claude/CLAUDE.md", "GEMINI.md", ".cursorrules", ".cursor/rules",
    ".cursor/rules/**/*.md*", ".github/copilot-instructions.md", ".github/instructions/**/*.md",
    ".claude/rules/**/*.md", ".windsurfrules", ".clinerules", "CONVENTIONS.md",
)  # fmt: skip
_BUILD = (
    "sweep.yaml", "package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml", "go.mod",
    "build.gradle*", "pom.xml", "*.csproj", "CMakeLists.txt", "Gemfile", "composer.json",
    "Package.swift", "mix.exs", "pubspec.yaml", "Makefile", "justfile", "Taskfile.y*ml",
    ".pre-commit-config.yaml", ".editorconfig", ".github/workflows/*.y*ml", "CONTRIBUTING.md",
    "README.md",
)  # fmt: skip


def gather(root: Path) -> list[Part]:
    """The files for other agents, then the build files, each once."""
    parts: dict[str, Part] = {}
    room = MAX_CHARACTERS
    for patterns, limit in ((_RULES, RULES_CHARACTERS), (_BUILD, BUILD_CHARACTERS)):
        for pattern in patterns:
            for path in sorted(root.glob(_in_any_case(pattern))):
                if room <= 0:
                    return list(parts.values())
                with suppress(FileProblem):
                    text = texts.read_markdown(path, root).strip()
                    if text and text not in parts:
                        kept = text[: min(limit, room)]
                        rest = "" if kept == text else "\n[Cut here. Read the file for the rest.]"
                        parts[text] = Part(path.relative_to(root).as_posix(), kept + rest)
                        room -= len(kept)
    return list(parts.values())


def _in_any_case(pattern: str) -> str:
    return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)
