"""Reads and changes a routines.yaml. It blocks."""

from dataclasses import dataclass, field
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store import yaml_edits
from sweepspace_tui.store.user_files import Document, read_text
from sweepspace_tui.store.user_models import OneOrMany
from sweepspace_tui.work.bots.routines.routine import Routine

MOST_ROUTINES = 100


@dataclass(frozen=True)
class RoutinesFile:
    path: Path
    text: str = ""
    routines: tuple[Routine, ...] = ()
    problem: FileProblem | None = field(default=None, compare=False)


def read(path: Path, last: RoutinesFile | None = None) -> RoutinesFile:
    """A file that cannot be used gives a `problem`, and no routines."""
    text = ""
    try:
        text = read_text(path) if path.exists() else ""
        if last and last.text == text and not last.problem:
            return last
        document = Document(path, text.encode())
        routines: list[Routine] = document.validate(OneOrMany[Routine], document.data or [])
        if len(routines) > MOST_ROUTINES:
            raise FileProblem(path, None, f"it can have {MOST_ROUTINES} routines.")
    except FileProblem as problem:
        return RoutinesFile(path, text, problem=problem)
    return RoutinesFile(path, text, tuple(routines))


def change(file: RoutinesFile, old: Routine | None, new: Routine | None) -> RoutinesFile:
    """Adds, replaces or removes one routine. The other entries and their comments stay."""
    if file.problem:
        raise file.problem
    written = [new.model_dump(exclude_none=True)] if new else []
    entries: list[int | dict[str, object]] = []
    for number, routine in enumerate(file.routines):
        entries += written if routine == old else [number]
    entries += [] if old else written
    if len(entries) > MOST_ROUTINES:
        raise FileProblem(file.path, None, f"it can have {MOST_ROUTINES} routines.")
    edited = ""

    def edit(text: str) -> str:
        nonlocal edited
        if text != file.text:
            raise FileProblem(file.path, None, "it was changed meanwhile. Try again.")
        return (edited := yaml_edits.with_entries(text, entries))

    yaml_edits.edit(file.path, OneOrMany[Routine], edit)
    return RoutinesFile(file.path, edited)
