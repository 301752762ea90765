"""The map's own process, so that indexing never holds the GIL that key echo needs.

It reads `MapRequest`s from stdin and writes `Reply`s and `Building`s to stdout, until stdin closes.
"""

import os
import pickle
import queue
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

from sweepspace_tui.codemap import (
    changes,
    lookup,
    overview,
    refs,
    related_tests,
    replies,
    search,
    task_context,
)
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.index import Index
from sweepspace_tui.codemap.model import HEADER, Building, FileDetails, MapRequest, Reply, frame
from sweepspace_tui.core.errors import UserError


def _details(checkout: MapCheckout, path: str) -> FileDetails:
    file = lookup.stored(checkout, lookup.find_file(checkout, path))
    graph = checkout.graph()
    return FileDetails(
        file.path,
        graph.language(file.path).lexer,
        checkout.cache.text(file.version),
        checkout.cache.definitions(file.version)[1:],
        graph.imports[file.path],
        graph.imported_by[file.path],
    )


_QUESTIONS: dict[str, Callable[..., Any]] = {
    "summary": MapCheckout.summary,
    "files": lambda checkout: list(checkout.versions()),
    "details": _details,
    "hits": search.search,
    "definitions": replies.outline,
    "uses of": refs.use_hits,
    "tests of": related_tests.hits_on_tests,
    "users": refs.users,
    "overview": overview.overview_text,
    "search": replies.search_text,
    "outline": replies.outline_text,
    "read": replies.read_text,
    "refs": refs.refs_text,
    "context": task_context.context_text,
    "tests": related_tests.tests_text,
}


def _send(message: object) -> None:
    sys.stdout.buffer.write(frame(message))
    sys.stdout.buffer.flush()


def _receive(requests: queue.SimpleQueue[MapRequest]) -> None:
    while header := sys.stdin.buffer.read(HEADER):
        requests.put(pickle.loads(sys.stdin.buffer.read(int.from_bytes(header))))
    # The owner is gone. SQLite undoes a write that this cuts short.
    os._exit(0)


def _serve(index: Index, request: MapRequest) -> Generator[None, None, None]:
    try:
        if request.question == "changes":
            value = changes.changed_definitions(**request.arguments)
        else:
            question = partial(_QUESTIONS[request.question], **request.arguments)
            value = yield from _reporting(
                index.steps(request.folder.resolve(), question, request.need)
            )
        _send(Reply(request.number, value))
    except UserError as error:
        _send(Reply(request.number, refusal=str(error)))
    except Exception:
        _send(Reply(request.number, fault=traceback.format_exc()))


def _reporting(steps: Generator[MapCheckout, None, Any]) -> Generator[None, None, Any]:
    while True:
        try:
            checkout = next(steps)
        except StopIteration as end:
            return end.value
        if checkout.pending:
            total = len(checkout.scan.stamps)
            _send(Building(total - len(checkout.pending), total))
        yield


def main(root: str, cache_dir: str) -> None:
    requests: queue.SimpleQueue[MapRequest] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(requests,), daemon=True).start()
    index = Index(Path(root), Path(cache_dir))
    jobs: deque[Generator[None, None, None]] = deque()
    while True:
        while not (jobs and requests.empty()):
            jobs.append(_serve(index, requests.get()))
        job = jobs.popleft()
        if next(job, True) is None:
            jobs.append(job)


if __name__ == "__main__":
    main(*sys.argv[1:])
