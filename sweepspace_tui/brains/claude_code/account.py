"""Which account Claude Code uses: the user's choice of it, and its name in a run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sweepspace_tui.system.agent_settings import read_object
from sweepspace_tui.system.file_ids import stamp

KEY_VARIABLE = "ANTHROPIC_API_KEY"
_KEY_TAIL = 20
_PLAN_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
_CLOUDS = {
    "bedrock": "Amazon Bedrock",
    "vertex": "Google Vertex AI",
    "foundry": "Microsoft Foundry",
}


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def is_declined(key: str) -> bool:
    """Whether the user told Claude Code not to use this key, which `--print` ignores. Blocks."""
    answers, tail = _state().get("customApiKeyResponses") or {}, key.strip()[-_KEY_TAIL:]
    return tail in answers.get("rejected", ()) and tail not in answers.get("approved", ())


def sign_in_marks() -> object:
    """Changes when the user signs in or out, and reads no sign-in. Blocks."""
    state = _state()
    person = state.get("oauthAccount") or {}
    ids = [person.get(name) for name in ("accountUuid", "organizationUuid")]
    return ids, state.get("customApiKeyResponses"), stamp(config_folder() / ".credentials.json")


def _state() -> dict[str, Any]:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home())
    return read_object(config_folder() / ".config.json") or read_object(home / ".claude.json")


def describe(account: Mapping[str, Any]) -> tuple[str, bool]:
    """Returns the name of the account in an `initialize` reply, and whether it pays by the token.

    The name holds no address or organisation, since it goes into bug reports.
    """
    provider, token = account.get("apiProvider", "firstParty"), account.get("tokenSource", "none")
    if provider != "firstParty":
        return _CLOUDS.get(provider, provider), True
    if source := account.get("apiKeySource"):
        return f"API key ({source})", True
    if token.startswith(_PLAN_TOKEN):
        return f"Claude plan ({_PLAN_TOKEN})", False
    if plan := account.get("subscriptionType"):
        return f"{plan} plan", False
    return "" if token == "none" else f"Token ({token})", True
