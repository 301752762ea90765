"""Finds a known value that an ordinary tool has encoded, dumped or cut short."""

import base64
import functools
import itertools
import operator
import re
from collections.abc import Iterator

Span = tuple[int, int]

_SHORTEST_PART = 12
_DUMP = re.compile(r"(?m)^(?:[0-9a-f]{6,8}:? .*\n?)+")
_HEX_COLUMNS = re.compile(r"(?: {1,2}(?:[0-9a-f]{2})+(?!\S))*")
_DIGITS_IN_A_ROW = 32
_URL_SAFE = str.maketrans("+/", "-_")


class EncodedValueSearch:
    """The search of one text, for any number of values."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._unwrapped = text.replace("\r", "").replace("\n", "")
        self._rows = [row for dump in _DUMP.finditer(text) for row in _rows(dump)]
        contents = [self._text[start:end] for start, end in self._rows]
        readings = ([_hex_columns(it) for it in contents], [_characters(it) for it in contents])
        self._readings = [
            ("".join(it), [0, *itertools.accumulate(map(len, it))]) for it in readings
        ]

    def of(self, value: str) -> Iterator[Span]:
        for form in _encodings(value):
            if form in self._unwrapped:
                wrapped = r"[\r\n]*".join(map(re.escape, form))
                yield from (found.span() for found in re.finditer(wrapped, self._text))
        yield from self._in_dumps(_bytes(value).hex())
        yield from self._ends(value)

    def _in_dumps(self, digits: str) -> Iterator[Span]:
        """Each row of `xxd`, `hexdump -C` or `od` that holds some of it."""
        for whole, starts in self._readings:
            if digits in whole:
                for found in re.finditer(digits, whole):
                    for row, (start, end) in zip(
                        self._rows, itertools.pairwise(starts), strict=True
                    ):
                        if start < found.end() and found.start() < end:
                            yield row

    def _ends(self, value: str) -> Iterator[Span]:
        """The first or last half or more, as `cut` or a shortened message leaves it.

        A part without a digit may be plain words, as in `django-insecure-`.
        """
        size, text = max(_SHORTEST_PART, len(value) // 2), self._text
        for part, is_start in ((value[:size], True), (value[-size:], False)):
            if part in text and size < len(value) and any(map(str.isdigit, part)):
                for found in re.finditer(re.escape(part), text):
                    start, end = found.span()
                    if is_start:
                        yield start, start + _shared(value, text[start : start + len(value)])
                    else:
                        before = text[max(0, end - len(value)) : end]
                        yield end - _shared(value[::-1], before[::-1]), end


@functools.lru_cache(maxsize=4096)
def _encodings(value: str) -> frozenset[str]:
    """The value itself, in hex, and in Base64 at each of the three places where it can start."""
    data = _bytes(value)
    forms = {value, data.hex(), data.hex().upper()}
    for before in range(3):
        # The first and last characters also depend on the neighbouring bytes.
        start, end = (before * 8 + 5) // 6, (before + len(data)) * 8 // 6
        form = base64.b64encode(bytes(before) + data).decode()[start:end]
        forms |= {form, form.translate(_URL_SAFE)}
    return frozenset(forms)


def _rows(dump: re.Match[str]) -> Iterator[Span]:
    """Each row, less its offset."""
    for row in re.finditer(r"(?m)^\S+( .*)", dump[0]):
        yield dump.start() + row.start(1), dump.start() + row.end(1)


def _hex_columns(row: str) -> str:
    found = _HEX_COLUMNS.match(row)
    return (found[0] if found else "").replace(" ", "")[:_DIGITS_IN_A_ROW]


def _characters(row: str) -> str:
    return _bytes(row.replace(" ", "")).hex()


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _shared(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))
