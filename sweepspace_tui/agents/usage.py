"""Reads an agent's reports of its usage, where its file says that they are."""

import json
import math
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from sweepspace_tui.agents.definition import Agent, UsageFields
from sweepspace_tui.core.small_files import cut_lines
from sweepspace_tui.core.usage import PlanLimit, Reported, UsageReport

MAX_LINE_BYTES = 16 * 1024 * 1024
_LARGEST_NUMBER = 10**12


class UsageReader:
    """For one launch. What a resumed conversation used before it is left out."""

    def __init__(self, agent: Agent) -> None:
        self._fields, self._plan = agent.usage, agent.title
        self._started = time.time()
        self._posted: list[Reported] = []
        self._transcripts: set[Path] = set()
        self._read_up_to: dict[Path, int] = {}
        self._reading = threading.Lock()

    def heard(self, message: Mapping[str, Any]) -> None:
        """Takes what a hook posted."""
        if self._fields and self._fields.source == "hook":
            self._posted += self._in_record(self._fields, message)
        elif (file := Path(str(message.get("transcript_path")))).suffix == ".jsonl":
            self._transcripts.add(file)

    def take(self) -> list[Reported]:
        """Returns what is new since the last call. Blocks."""
        if not (fields := self._fields):
            return []
        with self._reading:
            found = [self._posted.pop(0) for _ in range(len(self._posted))]
            for transcript in self._transcripts.copy():
                with suppress(OSError, ValueError):
                    folder = transcript.with_suffix("")
                    beside = (it for pattern in fields.subagents for it in folder.glob(pattern))
                    for file in filter(Path.is_file, (transcript, *beside)):
                        for record in self._new_records(file):
                            found += self._in_record(fields, record)
        return found

    def _new_records(self, file: Path) -> Iterator[object]:
        with file.open("rb") as lines:
            start = self._read_up_to.get(file, 0)
            self._read_up_to[file] = lines.seek(start if start <= file.stat().st_size else 0)
            for line in cut_lines(lines, MAX_LINE_BYTES):
                if not line.endswith(b"\n"):
                    # It is still being written.
                    return
                self._read_up_to[file] = lines.tell()
                with suppress(ValueError, RecursionError):
                    yield json.loads(line) if b"token" in line else None

    def _in_record(self, fields: UsageFields, record: object) -> Iterator[Reported]:
        def total(*paths: str) -> int:
            return int(sum(_number(record, path) or 0 for path in paths))

        at = _moment(_field(record, fields.at)) if fields.at else time.time()
        if at < self._started:
            return
        name, tokens = _field(record, fields.id), total(*fields.input, *fields.output)
        if name and tokens:
            yield UsageReport(
                str(name),
                at,
                tokens,
                total(*fields.output),
                total(fields.cache_read),
                total(fields.cache_write),
                total(fields.cache_write_1h),
                # An agent that knows no price for its model says zero.
                _number(record, fields.cost) or None,
                str(_field(record, fields.model) or ""),
            )
        for limit in fields.limits:
            used, resets_at = _number(record, limit.used_percent), _number(record, limit.resets_at)
            if used is not None and resets_at:
                yield PlanLimit(self._plan, total(limit.minutes), used, resets_at)


def _field(record: object, path: str) -> object:
    for name in path.split("."):
        record = record.get(name) if isinstance(record, dict) else None
    return record


def _number(record: object, path: str) -> float | None:
    value = _field(record, path)
    return value if isinstance(value, int | float) and 0 <= value < _LARGEST_NUMBER else None


def _moment(value: object) -> float:
    try:
        return datetime.fromisoformat(str(value)).timestamp()
    except ValueError:
        return -math.inf
