"""Reads the user's own Claude Code settings. All of it blocks."""

import json
import os
from pathlib import Path
from typing import Any


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def read_object(file: Path) -> dict[str, Any]:
    """Empty for a file that is missing or broken, which Claude Code reports by itself."""
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def claude_environment() -> dict[str, str]:
    """The variables as Claude Code will have them: `env` in its settings overrides ours."""
    theirs = read_object(config_folder() / "settings.json").get("env")
    given = theirs.items() if isinstance(theirs, dict) else ()
    return {**os.environ, **{name: str(value) for name, value in given}}
