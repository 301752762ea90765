"""Finds the user's MCP servers where Claude Code keeps them. Those files are only ever read."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, ValidationError

from sweepspace_tui.brains.brain import Servers
from sweepspace_tui.brains.failures import server_off
from sweepspace_tui.core.errors import FileProblem, UserError, file_access
from sweepspace_tui.core.tools import SERVER_NAME
from sweepspace_tui.policy.trust import Trust
from sweepspace_tui.sessions.plugin import Attachment
from sweepspace_tui.sessions.session import Session
from sweepspace_tui.store.user_models import AnyCase
from sweepspace_tui.system.agent_settings import claude_state_file

PROJECT_FILE = ".mcp.json"
_VARIABLE = re.compile(r"\$\{([A-Za-z_][\w()]*)(?::-([^}]*))?\}")

Settings = dict[str, Any]


class _Server(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    type: Annotated[str, AnyCase] = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}


@asynccontextmanager
async def attach_servers(root: Path, trust: Trust, session: Session) -> AsyncIterator[Attachment]:
    with session.driver.waiting_for_user():
        servers = await users_servers(root, trust, session.driver.note)
    yield Attachment(mcp_servers=servers)


async def users_servers(root: Path, trust: Trust, note: Callable[[str], None]) -> Servers:
    """Returns the usable servers, and notes the others. May ask to trust `.mcp.json`."""
    try:
        everywhere, here = await asyncio.to_thread(_claude_settings, root)
    except FileProblem as problem:
        note(f"{problem} Its MCP servers are off in this run.")
        everywhere = here = {}
    projects = {}
    if await asyncio.to_thread((root / PROJECT_FILE).exists):
        try:
            projects = _parse((await trust.require(PROJECT_FILE)).text, PROJECT_FILE)
        except UserError as problem:
            note(f"{problem} Its MCP servers are off in this run.")
    declined = _part(here, "disabledMcpjsonServers", list)
    shared = {k: v for k, v in _part(projects, "mcpServers", dict).items() if k not in declined}
    entries = _part(everywhere, "mcpServers", dict) | shared | _part(here, "mcpServers", dict)
    if not entries:
        note("No MCP servers were found in your Claude Code settings. `claude mcp add` adds one.")
    servers = {}
    for name, entry in entries.items():
        # Ours may be there for the user's own agents. A run has those tools already.
        if name != SERVER_NAME and name not in _part(here, "disabledMcpServers", list):
            try:
                servers[name] = _usable(entry)
            except UserError as problem:
                note(server_off(name, str(problem)))
    return servers


def _claude_settings(root: Path) -> tuple[Settings, Settings]:
    """Returns Claude Code's settings for all projects, and the user's own for this one."""
    path = claude_state_file()
    with file_access(path, "read"):
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    settings = _parse(text, path)
    here: Settings = {}
    for folder, own in _part(settings, "projects", dict).items():
        if Path(folder) == root and isinstance(own, dict):
            here |= {key: value for key, value in own.items() if value}
    return settings, here


def _parse(text: str, source: object) -> Settings:
    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise FileProblem(source, error.lineno, f"this is not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise FileProblem(source, None, "it nests too deeply, or a number is too long.") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("mcpServers") or {}, dict):
        raise FileProblem(source, 1, 'it should have the form {"mcpServers": {"name": {...}}}.')
    return settings


def _part(settings: Settings, key: str, kind: type) -> Any:
    return settings[key] if isinstance(settings.get(key), kind) else kind()


def _usable(entry: object) -> Settings:
    try:
        server = _Server.model_validate(entry)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise UserError(f"`{where}`: {fault['msg']}." if where else "it is no object.") from None
    kind = server.type.removeprefix("streamable-") or ("http" if server.url else "stdio")
    needed = "command" if kind == "stdio" else "url"
    if not getattr(server, needed):
        raise UserError(f"it has no `{needed}`.")
    given = server.model_dump(exclude_unset=True)
    ours = {key: _expanded(given[key]) for key in _Server.model_fields if key in given}
    return given | ours | {"type": kind}


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_expanded, value))
    if isinstance(value, dict):
        return {key: _expanded(each) for key, each in value.items()}
    return _VARIABLE.sub(_variable, value)


def _variable(found: re.Match[str]) -> str:
    name, default = found.groups()
    value = os.environ.get(name)
    if value is None and default is None:
        raise UserError(
            f"the variable {name} is not set. Set it, run `sweepspace stop`, and open the "
            "project again."
        )
    return value or default or ""
