"""Our entries in the config of an agent that cannot be given tools for one launch alone.

They are added only after a yes, do nothing outside a Sweepspace pane, and can be removed. All of
it touches the disk: call it in a thread.
"""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path

from sweepspace_tui.agents import config_edits
from sweepspace_tui.agents.definition import Agent, ConfigEntry
from sweepspace_tui.agents.templates import expand_path, fill
from sweepspace_tui.agents.wiring import RELAY_NAME, lasting_values, place_relay
from sweepspace_tui.core.errors import FileProblem, file_access
from sweepspace_tui.store.user_files import write_atomically


def files(agent: Agent) -> list[Path]:
    return [expand_path(entry.file) for entry in agent.entries]


def are_present(agent: Agent) -> bool:
    """Checks the config files themselves, so that entries which the user deleted stay deleted."""
    try:
        return any(RELAY_NAME in _read(file) for file in files(agent))
    except FileProblem:
        return False


def add(name: str, agent: Agent) -> None:
    """Adds or updates the entries. Raises `FileProblem` with every file unchanged."""
    values = lasting_values(name, agent)

    def added(entry: ConfigEntry, text: str) -> str:
        content = fill(entry.content, values)
        if isinstance(content, str):
            return config_edits.toml_with(text, content, RELAY_NAME)
        if entry.json_key:
            return config_edits.json_with(text, entry.json_key, content, RELAY_NAME)
        if text and RELAY_NAME not in text:
            raise ValueError("it exists, and is not ours")
        return json.dumps(content, indent=2) + "\n"

    place_relay()
    _edit(agent, added)


def remove(agent: Agent) -> None:
    def removed(entry: ConfigEntry, text: str) -> str:
        if RELAY_NAME not in text:
            return text
        if isinstance(entry.content, str):
            return config_edits.toml_without(text, RELAY_NAME)
        return config_edits.json_without(text, entry.json_key, RELAY_NAME) if entry.json_key else ""

    _edit(agent, removed)


def _edit(agent: Agent, change: Callable[[ConfigEntry, str], str]) -> None:
    changed = {}
    for entry, file in zip(agent.entries, files(agent), strict=True):
        text = _read(file)
        try:
            edited = change(entry, text)
        except ValueError as error:
            line = getattr(error, "lineno", None)
            cause = f"this is not plain JSON ({error.args[0].partition(':')[0]})" if line else error
            raise FileProblem(file, line, f"{cause}. The file is unchanged.") from None
        if edited != text:
            changed[file] = edited
    for file, edited in changed.items():
        with file_access(file, "written"):
            if edited or file.is_symlink():
                write_atomically(file, edited.encode(errors="surrogateescape"))
            else:
                file.unlink()
                _remove_our_folders(file)


def _remove_our_folders(file: Path) -> None:
    """Removes extension folders that are now empty, which an agent would complain of."""
    for folder in file.parents[:2]:
        if "sweepspace" in folder.parts[-2:]:
            with contextlib.suppress(OSError):
                folder.rmdir()


def _read(file: Path) -> str:
    with file_access(file, "read"), contextlib.suppress(FileNotFoundError):
        return file.read_bytes().decode(errors="surrogateescape")
    return ""
