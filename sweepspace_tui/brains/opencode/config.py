"""The config of a run: the user's providers and default model, and otherwise only our own."""

import json
import os
import re
from pathlib import Path
from typing import Any

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.jsonc import as_json
from sweepspace_tui.core.tools import SERVER_NAME, Grant
from sweepspace_tui.system.marks import OWNER_MARK

_KEPT = ("provider", "providers", "model", "enabled_providers", "disabled_providers", "policies")
_RELATIVE_FILE = re.compile(r"\{file:(?!~/)([^}]+)\}")
_DAY_MS = 24 * 3600 * 1000

Config = dict[str, Any]


def opencode_folder(variable: str, usual: str) -> Path:
    """OpenCode follows the XDG rules on Windows and macOS too."""
    return Path(os.environ.get(variable) or Path.home() / usual) / "opencode"


def users_config() -> Config:
    """Blocks. Raises `FileProblem`."""
    chosen = os.environ.get("OPENCODE_CONFIG_DIR")
    folder = Path(chosen) if chosen else opencode_folder("XDG_CONFIG_HOME", ".config")
    files = [folder / "opencode.json", folder / "opencode.jsonc"]
    if extra := os.environ.get("OPENCODE_CONFIG"):
        files.append(Path(extra).absolute())
    layers = [
        _parse(file.read_text(encoding="utf-8-sig", errors="replace"), file, file.parent)
        for file in files
        if file.is_file()
    ]
    name = "OPENCODE_CONFIG_CONTENT"
    layers.append(_parse(os.environ.get(name, ""), name, folder))
    merged: Config = {}
    for layer in layers:
        merged = _merge(merged, {key: layer[key] for key in _KEPT if key in layer})
    return merged


def default_model(config: Config) -> str | None:
    """`provider/model`, from either spelling and without a variant."""
    model = config.get("model")
    if isinstance(model, dict):
        model = f"{model.get('providerID')}/{model.get('model')}"
    if not isinstance(model, str):
        return None
    named = re.sub(r"\{env:([^}]+)\}", lambda found: os.environ.get(found[1], ""), model)
    return named.partition("#")[0] or None


def named_files(config: Config) -> list[Path]:
    """The files whose text OpenCode puts into the config, such as one with a key."""
    names = re.findall(r"\{file:([^}\"]+)\}", json.dumps(config))
    return [Path(os.path.expanduser(json.loads(f'"{name}"'))) for name in names]


def write_config(folder: Path, users: Config, shell: str, grant: Grant) -> None:
    """Files, not variables: commands inherit those, and Windows limits their length. Blocks."""
    server = {
        "type": "remote",
        "url": grant.mcp_url,
        "headers": {"Authorization": f"Bearer {grant.token}"},
        "oauth": False,
        "codemode": False,
        "timeout": {"execution": _DAY_MS},
    }
    policies = [rule for rule in users.get("policies", []) if rule.get("action") == "provider.use"]
    config = users | {
        "policies": policies,
        # The plugin answers every ask, so one that reaches us over ACP means that it is gone.
        "permissions": [{"action": "*", "resource": "*", "effect": "ask"}],
        "mcp": {"servers": {SERVER_NAME: server}},
        "agents": {"title": {"disabled": True}},
        # It would load the skills in ~/.agents, which no switch turns off.
        "plugins": ["-opencode.config.compatibility"],
        "shell": shell,
        "snapshots": False,
        "share": "disabled",
    }
    connection = {"url": grant.hook_url, "token": grant.token, "ownerMark": OWNER_MARK}
    (folder / "plugins").mkdir(parents=True)
    (folder / "plugins" / "gate.js").write_bytes(Path(__file__).with_name("gate.js").read_bytes())
    (folder / "opencode.json").write_text(json.dumps(config), encoding="utf-8")
    (folder / "connection.json").write_text(json.dumps(connection), encoding="utf-8")


def _parse(text: str, source: object, folder: Path) -> Config:
    text = as_json(text)
    beside = json.dumps(f"{folder}{os.sep}")[1:-1]
    text = _RELATIVE_FILE.sub(
        lambda found: found[0] if os.path.isabs(found[1]) else f"{{file:{beside}{found[1]}}}", text
    )
    try:
        config = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg}). Correct it, then try again."
        raise FileProblem(source, error.lineno, cause) from None
    if not isinstance(config, dict):
        raise FileProblem(source, 1, "it should hold one JSON object.")
    return config


def _merge(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _merge(under.get(key), value) for key, value in over.items()}
    return over
