"""A `sandbox` section made from the linters that a project already has. All of it blocks."""

import os
from pathlib import Path

import yaml

from sweepspace_tui.checks import linters
from sweepspace_tui.checks.config import FILE_NAME, SweepConfig, read_config
from sweepspace_tui.checks.linters import Linter
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.small_files import read_small, read_small_or_empty
from sweepspace_tui.store.user_files import write_atomically

_NODE_INSTALLS = {
    "pnpm-lock.yaml": "npx --yes pnpm install",
    "yarn.lock": "yarn install",
    "package-lock.json": "npm ci",
}


def proposed_section(root: Path) -> str:
    """The section's text. Empty if the project uses no tool that we know."""
    names = os.listdir(root)
    used = [linter for linter in linters.known() if linter.check and _is_used(linter, root, names)]
    node = next((line for lock, line in _NODE_INSTALLS.items() if lock in names), "npm install")
    install = [node if each.install == "npm install" else each.install for each in used]
    section = {
        "install": list(dict.fromkeys(filter(None, install))),
        "check": [command for linter in used for command in linter.check],
    }
    return yaml.safe_dump({"sandbox": section}, sort_keys=False, width=200) if used else ""


def add_section(root: Path, section: str) -> str:
    """Appends the section to the file, which keeps its comments. Returns the file's new text."""
    path, config = root / FILE_NAME, read_config(root)
    earlier = read_small(path) if path.exists() else b""
    ending = b"\r\n" if b"\r\n" in earlier else b"\n"
    content = (earlier.rstrip() + ending if earlier else b"") + section.encode().replace(
        b"\n", ending
    )
    if config.sandbox or path.is_symlink() or b"sandbox:" in earlier.lower() or not _reads(content):
        raise UserError(f"{FILE_NAME} was left as it is. Add this to it yourself:\n{section}")
    # A new file gets the usual permissions, which the atomic write then keeps.
    path.touch()
    write_atomically(path, content)
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _reads(content: bytes) -> bool:
    try:
        return bool(SweepConfig.model_validate(yaml.safe_load(content)).sandbox)
    except (yaml.YAMLError, ValueError):
        return False


def _is_used(linter: Linter, root: Path, names: list[str]) -> bool:
    return any(map(linter.is_set_by, names)) or any(
        text.encode() in read_small_or_empty(root / name) for name, text in linter.sections.items()
    )
