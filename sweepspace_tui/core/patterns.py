"""Regular expressions that cost nothing until they are used."""

import re
from typing import AnyStr, cast


class _Later:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, which runs when one of the result's methods is first used."""
    return cast("re.Pattern[AnyStr]", _Later(pattern, flags))
