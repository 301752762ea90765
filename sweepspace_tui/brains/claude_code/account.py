"""Which account Claude Code uses: the user's choice of it, and its name in a run."""

from collections.abc import Mapping
from typing import Any

from sweepspace_tui.system.agent_settings import claude_folder, claude_state_file, read_object
from sweepspace_tui.system.file_ids import stamp

KEY_VARIABLE = "ANTHROPIC_API_KEY"
_KEY_TAIL = 20
_PLAN_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
_CLOUDS = {
    "bedrock": "Amazon Bedrock",
    "vertex": "Google Vertex AI",
    "foundry": "Microsoft Foundry",
}


def is_declined(key: str) -> bool:
    """Whether the user told Claude Code not to use this key, which `--print` ignores. Blocks."""
    answers, tail = _state().get("customApiKeyResponses") or {}, key.strip()[-_KEY_TAIL:]
    return tail in answers.get("rejected", ()) and tail not in answers.get("approved", ())


def sign_in_marks() -> object:
    """Changes when the user signs in or out, and reads no sign-in. Blocks."""
    state = _state()
    person = state.get("oauthAccount") or {}
    ids = [person.get(name) for name in ("accountUuid", "organizationUuid")]
    return ids, state.get("customApiKeyResponses"), stamp(claude_folder() / ".credentials.json")


def _state() -> dict[str, Any]:
    return read_object(claude_folder() / ".config.json") or read_object(claude_state_file())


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
