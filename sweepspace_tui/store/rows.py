"""Converts between dataclasses and the rows that store them.

A field is in the column of its name, or in the one that `metadata={COLUMN: ...}` names. Tuples,
lists and pydantic models are stored as JSON.
"""

import functools
import json
import sqlite3
from collections.abc import Callable
from dataclasses import astuple, fields
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin

T = TypeVar("T")

Decoder = Callable[[Any], Any]

COLUMN = "column"


def from_row(kind: type[T], row: sqlite3.Row, /, **given: object) -> T:
    """A field that is neither `given` nor in the row gets its default."""
    stored = dict(zip(row.keys(), row, strict=True))
    for name, column, decode in _columns(cast(Any, kind)):
        if name not in given and column in stored:
            given[name] = decode(stored[column])
    return kind(**given)


def to_row(record: object, /, *omitted: str) -> dict[str, Any]:
    """The value of each column, but for the fields that are `omitted`."""
    columns = _columns(cast(Any, type(record)))
    return {column: getattr(record, name) for name, column, _ in columns if name not in omitted}


def storable(value: object) -> object:
    if isinstance(value, str):
        # A model's JSON can hold lone surrogates, which SQLite refuses.
        return value.encode(errors="replace").decode()
    if isinstance(value, tuple | list):
        return json.dumps(value, default=astuple)
    # A model is known by its methods, since pydantic is slow to import.
    return value.model_dump_json() if hasattr(value, "model_dump_json") else value


@functools.cache
def _columns(kind: Any) -> list[tuple[str, str, Decoder]]:
    return [(it.name, it.metadata.get(COLUMN, it.name), _decoder(it.type)) for it in fields(kind)]


def _decoder(kind: Any) -> Decoder:
    if isinstance(kind, UnionType):
        decode = _decoder(get_args(kind)[0])
        return lambda value: None if value is None else decode(value)
    if container := get_origin(kind):
        item = get_args(kind)[0]
        return lambda text: container(_item(item, each) for each in json.loads(text))
    if hasattr(kind, "model_validate_json"):
        return lambda text: kind.model_validate_json(text or "{}")
    return (lambda text: text or "") if kind is str else kind


def _item(kind: Any, value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return tuple(value) if get_origin(kind) else kind(*value)
