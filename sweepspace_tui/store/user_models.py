"""The base of the models for files that people edit."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    model_validator,
)
from pydantic_core import PydanticCustomError

from sweepspace_tui.store.user_files import plain_key, suggestion

T = TypeVar("T")

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
"""`Annotated[Literal["ask"], AnyCase]` also takes `Ask`."""
OneOrMany = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]


class UserModel(BaseModel):
    """Keys in any letter case; a key left empty has its default; a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if len({plain_key(key) for key in data}) < len(data):
            raise ValueError("a key is given twice, in different letter case")
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if plain_key(key) not in known:
                raise unknown_key(key, known)
        return {plain_key(key): value for key, value in data.items() if value is not None}


def unknown_key(key: object, known: Iterable[str]) -> PydanticCustomError:
    """Raise it in a validator of the mapping that holds `key`."""
    context = {"key": key, "hint": suggestion(key, list(known))}
    return PydanticCustomError("unknown_key", "`{key}` is not a key here. {hint}", context)
