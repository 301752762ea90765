"""One folder's view of the map: the project, or a worktree of it."""

from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from sweepspace_tui.codemap.cache import COLUMNS, Cache
from sweepspace_tui.codemap.graph import Graph
from sweepspace_tui.codemap.loaders import AT_ONCE, WORTH_PROCESSES, Loaders, load_batch
from sweepspace_tui.codemap.model import FILE, UNSETTLED, Definition, Hit, MapSummary
from sweepspace_tui.codemap.scan import FileScanner, Scan
from sweepspace_tui.codemap.sources import SourceFile, is_test
from sweepspace_tui.core.text import visible

BATCH = 200


class MapCheckout:
    """One folder's files. `look` finds what changed, and `work` stores it in batches."""

    def __init__(
        self, number: int, folder: Path, root: Path, cache: Cache, loaders: Loaders
    ) -> None:
        self.folder = folder
        self.root = root
        self.cache = cache
        self.id = number
        self.scan = Scan()
        self.parsed = 0
        self.pending: dict[str, int] = {}
        """The stamp of each file whose present content is not stored yet."""
        self._loaders = loaders
        self._scanner = FileScanner(folder)
        self._stored: dict[str, int] = {}
        self._seen_writes = -1
        self._urgent: set[str] = set()
        self._queue: deque[str] = deque()
        self._loading: deque[Future[list[SourceFile]]] = deque()
        self._many = False
        self.known_graph = Graph()
        """The graph as `graph` last left it."""

    def look(self) -> None:
        if not self.pending:
            self.parsed = 0
        while self._loading:
            self._store(self._loading.popleft().result())
        self.scan = self._scanner.scan()
        # This number moves when another process writes.
        if (writes := self.cache.value("PRAGMA data_version")) != self._seen_writes:
            query = "SELECT path, stamp FROM files WHERE checkout = ?"
            self._seen_writes = writes
            self._stored = dict(self.cache.sql.execute(query, (self.id,)))
        stamps, stored = self.scan.stamps, self._stored
        if gone := [path for path in stored if path not in stamps]:
            self.cache.remove(self.id, gone)
            for path in gone:
                del stored[path]
        self.pending = {
            path: stamp
            for path, stamp in stamps.items()
            if stamp == UNSETTLED or stored.get(path) != stamp
        }
        self._many = len(self.pending) >= WORTH_PROCESSES
        self._urgent = {path for path in self.pending if path in stored or not is_test(path)}
        self._queue = deque(sorted(self.pending, key=lambda path: (path not in self._urgent, path)))

    @property
    def lacks_only_new_tests(self) -> bool:
        """Whether everything is stored and current, apart from new test files."""
        return not self._urgent

    def work(self) -> None:
        while self._queue and len(self._loading) <= AT_ONCE:
            paths = [self._queue.popleft() for _ in range(min(BATCH, len(self._queue)))]
            stamps = {path: self.pending[path] for path in paths if path in self.pending}
            cached = self.cache.digests(paths)
            # A worktree's files are mostly cached already, and only need reading.
            apart = self._many and len(cached) < len(paths)
            self._loading.append(self._loaders.submit(self.folder, stamps, cached, apart))
        self._store(self._loading.popleft().result())
        if not self._loading:
            self._loaders.stop_idle()

    def store_now(self, path: str) -> None:
        """Store one file now, ahead of its turn."""
        if path in self.pending:
            self._store(
                load_batch(self.folder, {path: self.pending[path]}, self.cache.digests([path]))
            )

    def _store(self, sources: Sequence[SourceFile]) -> None:
        sources = [source for source in sources if source.path in self.pending]
        for source in sources:
            self.parsed += source.text is not None
            self._stored[source.path] = source.stamp
            self._urgent.discard(source.path)
            del self.pending[source.path]
        if lost := self.cache.store(self.id, sources):
            stamps = {one.path: one.stamp for one in lost}
            self.cache.store(self.id, load_batch(self.folder, stamps, set()))

    def summary(self) -> MapSummary:
        rows = self.cache.sql.execute(
            """SELECT skipped, count(*), sum(symbols) FROM files f JOIN versions v
               ON v.id = f.version WHERE checkout = ? GROUP BY skipped""",
            (self.id,),
        ).fetchall()
        files, symbols = next((row[1:] for row in rows if not row[0]), (0, 0))
        skipped = self.scan.skipped + Counter({row[0]: row[1] for row in rows if row[0]})
        return MapSummary(files, symbols, self.parsed, dict(sorted(skipped.items())))

    def versions(self) -> dict[str, int]:
        """Each mapped file's version, in path order."""
        query = """SELECT f.path, version FROM files f JOIN versions v ON v.id = f.version
                   WHERE checkout = ? AND skipped = '' ORDER BY f.path"""
        return dict(self.cache.sql.execute(query, (self.id,)))

    def text(self, path: str) -> str:
        return self.cache.text(self._version(path))

    def definitions(self, path: str) -> list[Definition]:
        return self.cache.definitions(self._version(path))

    def _version(self, path: str) -> int:
        query = "SELECT version FROM files WHERE checkout = ? AND path = ?"
        return self.cache.value(query, self.id, path)

    def graph(self) -> Graph:
        self.known_graph.update(self.cache, self.id, self.folder, self.scan)
        return self.known_graph

    def named(self, name: str) -> list[Hit]:
        """The definitions of a bare name, in any letter case."""
        rows = self.cache.sql.execute(
            f"""SELECT f.path, {COLUMNS} FROM definitions d CROSS JOIN files f USING (version)
                WHERE name = ? AND checkout = ? AND kind != ? ORDER BY f.path, line""",
            (visible(name), self.id, FILE),
        )
        return [Hit(row[0], Definition._make(row[1:])) for row in rows]
