"""Turns an agent's data file and a grant into a command line, variables and files.

All of it touches the disk: call it in a thread.
"""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sweepspace_tui.agents.catalog import BUILTIN
from sweepspace_tui.agents.definition import Agent, Content
from sweepspace_tui.agents.templates import Values, expand_path, fill
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.jsonc import as_json
from sweepspace_tui.core.tools import Grant
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system.agent_settings import environment_with
from sweepspace_tui.system.hook_commands import PYTHON_VARIABLE, hook_command, hook_launchers
from sweepspace_tui.system.network import past_proxies
from sweepspace_tui.system.paths import private_dir, tools_dir

RELAY_NAME = "sweepspace-relay"
GRANT_VARIABLE = "SWEEPSPACE_DOOR"
BRIEFING_FILE = "sweepspace.md"
DEFAULT_VALUES: Values = {"each_rules_file": [], "each_skill": [], "skills_hold_commands": False}
"""For the placeholders that a plugin fills."""


def lasting_values(name: str, agent: Agent) -> dict[str, str]:
    """The placeholders that are the same at every launch."""
    relay = _relay()
    return {
        "hook": f"{hook_command(relay, agent.windows_shell)} hook {name}",
        # Not a virtual environment's link, which may be gone while an agent's config names it.
        "python": os.path.realpath(sys.executable),
        "relay": str(relay),
        "edit_tools": _any_of(*agent.edit_tools),
        "writing_tools": _any_of(*agent.edit_tools, *agent.shell_tools),
        "data": str(BUILTIN),
    }


def _any_of(*names: str) -> str:
    return f"^({'|'.join(map(re.escape, names))})$"


def place_relay() -> None:
    relay = _relay()
    private_dir(relay.parent)
    source = (Path(__file__).parent / "relay.py").read_bytes()
    for file, content in {relay: source, **hook_launchers(relay)}.items():
        if not file.exists() or file.read_bytes() != content:
            write_atomically(file, content)
        file.chmod(0o755)


def wire(
    name: str, agent: Agent, grant: Grant, files: Path, given: Values
) -> tuple[list[str], dict[str, str]]:
    """Writes the launch's files. Returns its arguments, and the variables to add."""
    grant_info = {"mcp_url": grant.mcp_url, "hook_url": grant.hook_url, "token": grant.token}
    lasting, briefing = lasting_values(name, agent), files / BRIEFING_FILE
    wiring, own = agent.wiring, {**os.environ, **agent.environment}
    settings = wiring.own_settings
    direct = past_proxies(environment_with(expand_path(settings)) if settings else own)
    values: Values = {
        **lasting,
        **grant_info,
        **given,
        "no_proxy": direct.get("NO_PROXY", False),
        "files": str(files),
        "briefing": str(briefing),
    }
    place_relay()
    private_dir(files)
    briefing.touch()
    contents: dict[str, Content] = {"grant.json": {"agent": name, **grant_info}}
    for file, content in (fill(wiring.files, values) | contents).items():
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        write_atomically(files / file, text.encode(errors="replace"))

    env = {
        **agent.environment,
        **direct,
        GRANT_VARIABLE: str(files / "grant.json"),
        PYTHON_VARIABLE: lasting["python"],
    }
    for variable, content in fill(wiring.environment, values).items():
        if not isinstance(content, str):
            content = json.dumps(_merged(_users_json(variable, own), content))
        env[variable] = content
    arguments = [*wiring.arguments, *(wiring.map_arguments if given.get("with_map") else [])]
    return [*fill(arguments, values), *agent.arguments], env


def _relay() -> Path:
    return tools_dir() / "bin" / f"{RELAY_NAME}.py"


def _users_json(variable: str, own: Mapping[str, str]) -> Any:
    try:
        return dict(json.loads(as_json(own.get(variable, "").strip() or "{}")))
    except (ValueError, TypeError) as error:
        raise UserError(
            f"Your {variable} is not a JSON object ({error}). Correct or unset it, then run "
            "`sweepspace stop` and open Sweepspace again."
        ) from None


def _merged(theirs: Any, ours: Any) -> Any:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: _merged(theirs.get(key), value) for key, value in ours.items()}
    if isinstance(theirs, list) and isinstance(ours, list):
        return [*theirs, *(item for item in ours if item not in theirs)]
    return ours
