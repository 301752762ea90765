"""Reads an agent's own JSON settings. All of it blocks."""

import json
import os
from pathlib import Path
from typing import Any


def claude_folder() -> Path:
    """Claude Code's folder for the user's own rules, skills and settings."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def claude_state_file() -> Path:
    """Where Claude Code keeps the user's MCP servers and its own state."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"


def read_object(file: Path) -> dict[str, Any]:
    """Empty for a file that is missing or broken, which the agent reports by itself."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def environment_with(settings: Path) -> dict[str, str]:
    """The variables as an agent has them once it has applied `env` in its settings."""
    theirs = read_object(settings).get("env")
    given = theirs.items() if isinstance(theirs, dict) else ()
    return {**os.environ, **{name: str(value) for name, value in given}}
