"""Who is working on which files. A claim warns others; it never locks them out."""

import time
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

LAPSE_SECONDS = 15 * 60

Holder = TypeVar("Holder", bound=Hashable)


class Claims(Generic[Holder]):
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._touched: dict[tuple[Holder, Path], float] = {}
        self._warned: set[tuple[Holder, Holder, Path]] = set()

    def all(self) -> list[tuple[Holder, Path]]:
        oldest = self._clock() - LAPSE_SECONDS
        self._drop([claim for claim, at in self._touched.items() if at < oldest])
        return list(self._touched)

    def held_by(self, holder: Holder) -> list[Path]:
        return [path for each, path in self.all() if each == holder]

    def claim(self, holder: Holder, paths: Iterable[Path]) -> list[tuple[Holder, Path]]:
        """Returns the clashes that it was not yet warned of. Only with none, claims the paths."""
        wanted = set(paths)
        clashes = [
            (other, path)
            for other, path in self.all()
            if path in wanted and other != holder and (holder, other, path) not in self._warned
        ]
        self._warned |= {(holder, other, path) for other, path in clashes}
        if not clashes:
            self._touched |= {(holder, path): self._clock() for path in sorted(wanted)}
        return clashes

    def release(self, holder: Holder) -> None:
        self._drop([claim for claim in self._touched if claim[0] == holder])

    def _drop(self, claims: list[tuple[Holder, Path]]) -> None:
        for claim in claims:
            del self._touched[claim]
        self._warned = {warning for warning in self._warned if warning[1:] in self._touched}
