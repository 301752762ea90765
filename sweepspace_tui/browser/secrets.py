"""The values seen in password and card fields, kept in memory only so as to hide them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus

HIDDEN = "[hidden]"
_SHORTEST_IN_TEXT = 4
_SHORTEST_UNGUESSABLE = 12
# Playwright runs these as JavaScript too. An escape such as `%20` or `\n` is no part of a word.
_WORD_START = r"(?:(?<![\w/])(?<!\w[-.@])|(?<=%[0-9A-F]{2})|(?<=\\[nt]))"
_WORD_END = r"(?![-.@/]?\w)"
_CARD_NUMBER = re.compile(r"(?<![\d.])[2-6]\d{3}(?:[ -]?\d){11,12}(?!\d)")


class Secrets:
    def __init__(self) -> None:
        self._typed: dict[str, str] = {}
        self._seen: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self._recordings: list[Secrets] = []

    def __contains__(self, value: str) -> bool:
        return any(value in (each, " ".join(each.split())) for each in self._all)

    def typed(self, value: str, field: str) -> None:
        """Records a typed value. It replaces the field's last, or each key would add a secret."""
        self._keep(self._typed, value, field)
        for each in self._recordings:
            each.typed(value, f"{field} {value}")

    def seen(self, value: str, field: str) -> None:
        """Records a value that may be half typed. Hiding `spring` would give away `spring2024`."""
        self._keep(self._seen, value, field)
        for each in self._recordings:
            each.seen(value, f"{field} {value}")

    @contextmanager
    def recording(self) -> Iterator["Secrets"]:
        """Collects every value until the block ends, as a page read meanwhile may hold any."""
        kept = Secrets()
        kept._typed, kept._seen, kept._pattern = dict(self._typed), dict(self._seen), self._pattern
        self._recordings.append(kept)
        try:
            yield kept
        finally:
            self._recordings.remove(kept)

    @property
    def pattern(self) -> re.Pattern[str] | None:
        """Matches the secrets, except those as short as a card's code, which any text contains."""
        return self._pattern

    def redact(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, text) if self._pattern else text

    @property
    def _all(self) -> list[str]:
        return [*self._typed.values(), *self._seen.values()]

    def _keep(self, by_field: dict[str, str], value: str, field: str) -> None:
        if not value.strip() or by_field.get(field) == value:
            return
        by_field[field] = value
        whole = [*self._typed.values()] + [
            each
            for each in self._seen.values()
            if not any(other != each and other.startswith(each) for other in self._all)
        ]
        spellings = sorted({it for each in whole for it in _spellings(each)}, key=len, reverse=True)
        self._pattern = re.compile("|".join(spellings)) if spellings else None


def has_card_number(text: str) -> bool:
    return any(_passes_luhn(re.sub(r"\D", "", each)) for each in _CARD_NUMBER.findall(text))


def without_card_numbers(text: str) -> str:
    return _CARD_NUMBER.sub(lambda found: HIDDEN if has_card_number(found[0]) else found[0], text)


def _spellings(value: str) -> set[str]:
    if len(value.strip()) < _SHORTEST_IN_TEXT:
        return set()
    if re.fullmatch(r"[\d -]{12,}", value):
        return {"(?:[ +-]|%20)?".join(re.findall(r"\d", value))}
    as_a_form = quote_plus(value, safe="*").replace("~", "%7E")
    plain = (value, " ".join(value.split()), json.dumps(value, ensure_ascii=False)[1:-1])
    escaped = (as_a_form, quote(value, safe="!*'()"), quote(value, safe="!*'();/?:@&=+$,#"))
    spellings = {re.escape(each) for each in (*plain, *escaped)}
    if len(value) >= _SHORTEST_UNGUESSABLE and not value.isalpha():
        return {re.sub("[A-Za-z]", lambda it: f"[{it[0]}{it[0].swapcase()}]", s) for s in spellings}
    # A gap in `administration`, `/admin/` or `Admin` would tell a reader what the password is.
    return {f"{_WORD_START}{each}{_WORD_END}|(?<=:){each}(?=@)" for each in spellings}


def _passes_luhn(digits: str) -> bool:
    doubled = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return sum(each // 10 + each % 10 for each in doubled) % 10 == 0
