"""Takes known keys and passwords out of what one run's model is sent."""

import asyncio
import functools
import json
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, unquote

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.credentials import Setting
from sweepspace_tui.core.text import without_escapes
from sweepspace_tui.policy.disguises import EncodedValueSearch
from sweepspace_tui.policy.known_secrets import KnownSecrets

EXPLANATION = (
    "Sweepspace put `[hidden secret NAME]` in place of a key or a password. The real value is "
    "unchanged where it is stored. Never write that placeholder: edit the text around it."
)
PLACEHOLDER_REFUSED = (
    "Not run: it holds `[hidden secret NAME]`, which only stands for a key or a password that you "
    "were not shown. Writing it would destroy the real value. Edit the text around it, or have "
    "the code read the value from its settings."
)

_SHORTEST_ALONE, _SHORTEST_BESIDE_NAME = 8, 4
_ORDINARY = re.compile(r"(?=.{,19}$)(?:(?:[A-Z]?[a-z]++|[A-Z]++)[ _.-]?){1,3}|[\d.:]{,11}")
"""A few words or a number, which other text may hold by chance."""
_NO_SECRET_NAME = re.compile(
    r"(?i)(?:secret|password|token)_(?!.*(?:key|secret|pass|token|prod|live|stag|dev|test|\d))"
    r"|(?:cache|sort|s3|object|storage|partition|routing)_key$|(?:^|_)(?:cookie|auth)$"
)
"""Names such as `PASSWORD_HASHER` and `CACHE_KEY`, which more often hold a plain setting."""
_WORD = r"(?:[a-z]{1,15}+\d{0,3}+[a-z]?|(?:[A-Z][a-z]{2,15}+\d?)++)"
_WORDS = re.compile(rf"{_WORD}(?:[_./@-]{_WORD})+")
_COMMON_NAMES = frozenset({"", "key", "keys", "auth"})


class Redactor:
    def __init__(self, known: KnownSecrets, users_words: Iterable[str] = ()) -> None:
        self._known = known
        self._users_words = list(users_words)
        self._shown: set[str] = set()
        self._placeholders: set[str] = set()
        self._latest: frozenset[Setting] = frozenset()
        self._unexplained = False

    async def close(self) -> None:
        await self._known.close()

    def allow(self, users_words: str) -> None:
        """A secret that the user writes to the model is not hidden from it."""
        if users_words:
            self._users_words.append(users_words)

    async def redact(
        self, data: Any, *, with_history: bool = False, allowed: bool = False, plain: bool = False
    ) -> Any:
        """Returns text or JSON data with placeholders for its secrets.

        If the user has `allowed` it, it stays whole, and its secrets are shown from then on.
        With `plain`, escape sequences go first, since one could split a secret.
        """
        secrets = await self._known.current(with_history=with_history)
        if secrets != self._latest:
            self._latest = secrets
            self._placeholders.update(_placeholder(secret.name) for secret in secrets)
        if plain:
            data = await asyncio.to_thread(_map_text, data, without_escapes)
        if secrets and not (allowed or isinstance(data, str)):
            secrets = await asyncio.to_thread(_found_in, data, secrets)
        change = self._show if allowed else self._hide
        return await asyncio.to_thread(_map_text, data, functools.partial(change, secrets))

    def take_explanation(self) -> str:
        """What the placeholder means, if one was given out since the last call."""
        unexplained, self._unexplained = self._unexplained, False
        return EXPLANATION if unexplained else ""

    def would_write_placeholder(self, action: Action) -> bool:
        writes = action.write or action.intent in (Intent.SHELL, Intent.TYPE)
        text = f"{action.text}\n{action.detail}" if writes else ""
        return "[hidden secret" in text and any(each in text for each in self._placeholders)

    def _show(self, secrets: frozenset[Setting], text: str) -> str:
        self._shown.update(value for _, value in secrets if value in text)
        return text

    def _hide(self, secrets: frozenset[Setting], text: str) -> str:
        original = text
        for spelling, secret in _spellings(secrets) if len(text) >= _SHORTEST_BESIDE_NAME else ():
            if spelling in text and not self._is_shown(secret.value):
                text = _replace(text, spelling, secret)
        if secrets and len(text) >= _SHORTEST_ALONE:
            text = self._hide_disguised(secrets, text)
        self._unexplained |= text != original
        return text

    def _hide_disguised(self, secrets: frozenset[Setting], text: str) -> str:
        search = EncodedValueSearch(text)
        found = sorted(
            (span, secret.name)
            for secret in filter(_stands_alone, secrets)
            for span in search.of(secret.value)
            if not self._is_shown(secret.value)
        )
        parts, at = list[str](), 0
        for (start, end), name in found:
            if start >= at:
                parts += text[at:start], _placeholder(name)
            at = max(at, end)
        return "".join(parts) + text[at:]

    def _is_shown(self, value: str) -> bool:
        return value in self._shown or any(value in words for words in self._users_words)


@functools.lru_cache(maxsize=8)
def _spellings(secrets: frozenset[Setting]) -> list[tuple[str, Setting]]:
    """Each value as it is, in an address and in JSON. Longest first, as one may hold another."""
    found = {
        (spelling, secret)
        for secret in secrets
        for value in (secret.value, unquote(secret.value))
        for spelling in (value, quote(value, safe="", errors="replace"), json.dumps(value)[1:-1])
        if len(value) >= _SHORTEST_BESIDE_NAME
    }
    return sorted(found, key=lambda each: (-len(each[0]), each))


def _stands_alone(secret: Setting) -> bool:
    name, value = secret
    is_setting = _NO_SECRET_NAME.search(name) and _WORDS.fullmatch(value)
    return len(value) >= _SHORTEST_ALONE and not (
        value == name or is_setting or _ORDINARY.fullmatch(value)
    )


def _found_in(data: Any, secrets: frozenset[Setting]) -> frozenset[Setting]:
    """One search of all its texts, which spares searching each text for every secret."""
    texts: list[str] = []
    _map_text(data, texts.append)
    search = EncodedValueSearch(text := "\n".join(texts))
    spelt = {secret for spelling, secret in _spellings(secrets) if spelling in text}
    return frozenset(it for it in secrets if it in spelt or any(search.of(it.value)))


def _replace(text: str, spelling: str, secret: Setting) -> str:
    """A value that could be ordinary text is replaced only where it follows its own name."""
    placeholder = _placeholder(secret.name)
    if _stands_alone(secret):
        return text.replace(spelling, placeholder)
    if secret.name.lower() in _COMMON_NAMES:
        return text
    named = (
        rf"""(?<![^\W_])({re.escape(secret.name)}["']? ?[:=] ?["']?){re.escape(spelling)}(?!\w)"""
    )
    return re.sub(named, lambda found: found[1] + placeholder, text)


def _placeholder(name: str) -> str:
    return f"[hidden secret {re.sub(r'[^A-Za-z0-9_]', '', name)[-40:] or 'value'}]"


def _map_text(data: Any, change: Callable[[str], object]) -> Any:
    if isinstance(data, str):
        return change(data)
    if isinstance(data, list):
        return [_map_text(each, change) for each in data]
    if isinstance(data, dict):
        return {key: _map_text(each, change) for key, each in data.items()}
    return data
