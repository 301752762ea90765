"""A project in brief, as its host publishes it for the sidebar, the inbox and the command line."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from sweepspace_tui.core.text import one_line

LONGEST_TEXT = 300
MOST_ITEMS = 2000
_LONGEST_PATH = 4096
_LARGEST_NUMBER = 1e15


class SummaryRow(NamedTuple):
    """A pane, a task or a bot."""

    id: str | int = ""
    kind: str = ""
    name: str = ""
    state: str = ""
    branch: str | None = None
    tokens: int | None = None
    cost: float | None = None
    message: str = ""
    """The last thing that it said."""
    since: float = 0.0
    """When it came to be in this state, in Unix seconds."""
    waits: bool = False
    """Whether it needs the user."""
    queued: bool = False
    """A task that waits for a free place, or for another task."""

    @property
    def shown_state(self) -> str:
        return "queued" if self.queued else self.state


class Waiting(NamedTuple):
    """An item of the inbox."""

    id: str | int = ""
    kind: str = ""
    who: str = ""
    title: str = ""
    """A sentence that holds no command and nothing that a program said. Notifications send it."""
    detail: str = ""
    about: str = ""
    """What `id` names: `card`, `pane`, `task`, `bot` or `chat`."""
    key: str = ""
    """Tells this event from every other in its project, also after a restart."""
    urgency: int = 0
    """The lowest comes first."""
    lasting: bool = False
    """It still waits when its host has ended."""
    news: bool = False
    """It leaves the inbox once it has been seen."""
    since: float = 0.0

    @property
    def text(self) -> str:
        return f"{self.title}: {self.detail}" if self.detail else self.title


class Summary(NamedTuple):
    project: str = ""
    """Its path. Empty in the entry that stands for a machine that cannot be reached."""
    machine: str | None = None
    running: bool = False
    updated: float = 0.0
    rows: tuple[SummaryRow, ...] = ()
    waiting: tuple[Waiting, ...] = ()
    problem: str = ""
    """Why this may be out of date."""

    @property
    def name(self) -> str:
        """The folder's name, whichever system its path is of, and its machine's."""
        folder = one_line(self.project.replace("\\", "/").rpartition("/")[2])
        return ":".join(filter(None, (self.machine, folder)))

    @property
    def place(self) -> str:
        """Tells it from every other project on every machine."""
        return f"{self.machine or ''}:{self.project}"

    def stopped(self) -> "Summary":
        """What is still true once its host has ended."""
        lasting = tuple(item for item in self.waiting if item.lasting)
        return self._replace(running=False, rows=(), waiting=lasting)

    def to_json(self) -> dict[str, Any]:
        rows, waiting = ([it._asdict() for it in items] for items in (self.rows, self.waiting))
        return {**self._asdict(), "rows": rows, "waiting": waiting}

    def json_of(self, item: SummaryRow | Waiting) -> dict[str, Any]:
        """A row or an item as commands print it."""
        fields = item._asdict()
        if isinstance(item, Waiting):
            shown = ("id", "kind", "who", "since")
            fields = {name: fields[name] for name in shown} | {"text": item.text}
        return {"project": self.project, "machine": self.machine, **fields}


Summaries = dict[str, Summary]
"""By `place`."""

T = TypeVar("T", SummaryRow, Waiting, Summary)

_NUMBER = (int, float)
_TYPES: dict[str, tuple[type, ...]] = {
    "id": (str, int),
    "branch": (str,),
    "machine": (str,),
    "tokens": (int,),
    "cost": _NUMBER,
    "since": _NUMBER,
    "updated": _NUMBER,
}


def read_summary(value: Any) -> Summary:
    """Reads what may have come from another machine. Raises `ValueError` if it is no summary.

    Texts become single short lines, and a field of the wrong type gets its default.
    """
    try:
        project = value["project"]
        if not isinstance(project, str) or len(project) > _LONGEST_PATH:
            raise ValueError("not a path")
        return _read(Summary, value)._replace(
            project=project,
            rows=tuple(_read(SummaryRow, it) for it in value["rows"][:MOST_ITEMS]),
            waiting=tuple(_read(Waiting, it) for it in value["waiting"][:MOST_ITEMS]),
        )
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("not a summary") from error


def read_item(value: object) -> Waiting:
    return _read(Waiting, value if isinstance(value, dict) else {})


def _read(kind: type[T], given: Mapping[str, Any]) -> T:
    fields: dict[str, Any] = {}
    for name, default in kind._field_defaults.items():
        value = given.get(name)
        if type(value) not in _TYPES.get(name, (type(default),)):
            continue
        if isinstance(value, str):
            text = value[:LONGEST_TEXT]
            fields[name] = text if text.isprintable() else one_line(text)[:LONGEST_TEXT]
        elif isinstance(value, _NUMBER) and abs(value) < _LARGEST_NUMBER:
            fields[name] = value
    return kind(**fields)


def changes(before: Summaries, now: Summaries) -> dict[str, Any]:
    """What a reader who has `before` needs, as JSON. None stands for a project that has gone."""
    changed = {place: it.to_json() for place, it in now.items() if it != before.get(place)}
    return dict.fromkeys(before.keys() - now.keys()) | changed


def inbox(summaries: Iterable[Summary]) -> list[tuple[Summary, Waiting]]:
    """All that waits: the most urgent kind first, and the oldest first within it."""
    items = [(summary, item) for summary in summaries for item in summary.waiting]
    return sorted(items, key=lambda pair: (pair[1].urgency, pair[1].since))


def age(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return "<1m"


def spending(row: SummaryRow) -> str:
    """As in `12k tok $0.40`. What is unknown is left out."""
    parts = []
    if tokens := row.tokens:
        thousands = f"{tokens / 1e6:.1f}M" if tokens >= 999_500 else f"{tokens / 1000:.0f}k"
        parts.append(f"{tokens if tokens < 1000 else thousands} tok")
    if row.cost:
        parts.append(f"${row.cost:.2f}" if row.cost >= 0.01 else "<$0.01")
    return " ".join(parts)
