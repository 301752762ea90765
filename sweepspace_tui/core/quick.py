"""What the quickest commands use in place of `typing`, `json` and `contextlib`.

Those import `re`, `enum` and `collections`, which take as long again as Python's own start.
`tests/cli/test_start_up.py` names the commands; all other code uses the standard modules.
"""

from __future__ import annotations

import os
from _json import encode_basestring_ascii, make_encoder, make_scanner
from _operator import itemgetter

TYPE_CHECKING = False

if TYPE_CHECKING:
    from contextlib import suppress as suppress
    from typing import Any as Any
    from typing import NamedTuple as NamedTuple
else:
    Any = object

    class NamedTuple(tuple):
        def __init_subclass__(cls):
            cls._fields = tuple(cls.__annotations__)
            cls._field_defaults = {it: vars(cls)[it] for it in cls._fields if it in vars(cls)}
            for index, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(index)))

        def __new__(cls, *values, **named):
            given = cls._field_defaults | dict(zip(cls._fields, values, strict=False)) | named
            if given.keys() ^ cls._fields or len(values) > len(given):
                raise TypeError(f"{cls.__name__} has the fields {', '.join(cls._fields)}.")
            return super().__new__(cls, map(given.get, cls._fields))

        def __getnewargs__(self):
            return tuple(self)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changed):
            return type(self)(*self, **changed)

    class suppress:
        def __init__(self, *kinds):
            self._kinds = kinds

        def __enter__(self):
            pass

        def __exit__(self, _kind, error, _traceback):
            return isinstance(error, self._kinds)


class _Defaults:
    """Those of `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def _refuse(value: object) -> Any:
    raise TypeError(f"A {type(value).__name__} cannot be written as JSON.")


# The scanner and the encoder that `json` itself uses.
_scan = make_scanner(_Defaults)  # type: ignore[arg-type]
_encode = make_encoder(None, _refuse, encode_basestring_ascii, None, ": ", ", ", False, False, True)


def loads(data: bytes) -> Any:
    """As `json.loads`."""
    with suppress(Exception):
        text = data.decode()
        value, end = _scan(text, 0)
        if not text[end:].strip(" \t\r\n"):
            return value
    import json  # It knows other encodings, and says what is wrong.

    return json.loads(data)


def dumps(value: object) -> str:
    """As `json.dumps`."""
    return "".join(_encode(value, 0))


def read_bytes(*path: Any) -> bytes:

    with open(os.path.join(*path), "rb") as file:
        return file.read()
