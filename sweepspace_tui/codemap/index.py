"""Brings a folder's map up to date, then runs a query on it. All of it blocks."""

import gc
import sqlite3
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TypeVar

from sweepspace_tui.codemap.cache import Cache, cache_file, discard
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.loaders import Loaders
from sweepspace_tui.codemap.lookup import find_file
from sweepspace_tui.codemap.model import EVERYTHING, Need
from sweepspace_tui.core.errors import UserError

T = TypeVar("T")

WORTH_WAITING_FOR = 200
"""This many test files take too little time to answer without them."""

_NOT_DAMAGE = frozenset({sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL})


class Index:
    def __init__(self, root: Path, cache_dir: Path) -> None:
        # Indexing makes many tuples and no cycles, so collecting as often as usual is waste.
        gc.set_threshold(100_000)
        self.root = root
        self._file = cache_file(cache_dir)
        self._cache: Cache | None = None
        self._checkouts: dict[Path, MapCheckout] = {}
        self._loaders = Loaders()

    def close(self) -> None:
        self._loaders.close()
        self._let_go()

    def answer(self, question: Callable[[MapCheckout], T], need: Need = EVERYTHING) -> T:
        steps = self.steps(self.root, question, need)
        while True:
            try:
                next(steps)
            except StopIteration as end:
                result: T = end.value
                return result

    def steps(
        self, folder: Path, question: Callable[[MapCheckout], T], need: Need
    ) -> Generator[MapCheckout, None, T]:
        """Yields after each batch of files, so that other questions can take turns with it."""
        failure: Exception | None = None
        for _ in range(3):
            cache = None
            try:
                cache = self._open()
                checkout = self._checkout(folder, cache)
                checkout.look()
                if need.only:
                    checkout.store_now(find_file(checkout, need.only))
                while not _is_ready(checkout, need):
                    checkout.work()
                    yield checkout
                with cache.reading():
                    return question(checkout)
            except (sqlite3.DatabaseError, OSError) as error:
                failure = error
                if cache not in (None, self._cache):
                    continue  # Another question has started it afresh already.
                self._let_go()
                if getattr(error, "sqlite_errorcode", None) in _NOT_DAMAGE:
                    break
                discard(self._file.parent.glob(f"{self._file.name}*"))
        raise UserError(
            f"The map's cache in {self._file.parent} cannot be used: {failure}. Check that the "
            "disk has room and the folder can be written. The folder is safe to delete."
        )

    def _open(self) -> Cache:
        if self._cache and not self._cache.is_in_place():
            self._let_go()
        self._cache = self._cache or Cache(self._file)
        return self._cache

    def _let_go(self) -> None:
        if self._cache:
            self._cache.close()
        self._cache = None
        self._checkouts = {}

    def _checkout(self, folder: Path, cache: Cache) -> MapCheckout:
        if not folder.is_dir():
            raise UserError(f"{folder} is gone, so it has no map.")
        number = cache.checkout(folder)
        self._checkouts = {path: one for path, one in self._checkouts.items() if path.is_dir()}
        if folder not in self._checkouts or self._checkouts[folder].id != number:
            self._checkouts[folder] = MapCheckout(number, folder, self.root, cache, self._loaders)
        return self._checkouts[folder]


def _is_ready(checkout: MapCheckout, need: Need) -> bool:
    if need.only or not checkout.pending:
        return True
    many = len(checkout.pending) > WORTH_WAITING_FOR
    return many and not need.tests and checkout.lacks_only_new_tests
