"""Failures that are told to a person, or to a model, rather than logged."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM_BYTES = 64 * 1024


class UserError(Exception):
    """Its message is shown as it is, without a traceback: say what happened and what to do next."""


class FileProblem(UserError):
    """A file that somebody wrote cannot be used."""

    def __init__(self, path: object, line: int | None, cause: str) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")
        self.path = str(path)
        self.line = line
        self.cause = cause


class ProjectGone(UserError):
    def __init__(self, root: Path) -> None:
        super().__init__(
            f"The project's folder {root} is gone. Put it back to go on: its tasks and "
            "conversations are kept. Or quit, and stop what still runs."
        )


@contextmanager
def file_access(path: object, verb: str) -> Iterator[None]:
    """Raises an `OSError` as a `FileProblem`. `verb` completes "it cannot be ..."."""
    try:
        yield
    except OSError as error:
        raise FileProblem(path, None, f"it cannot be {verb} ({error.strerror}).") from None


def is_full(folder: Path) -> bool:
    """Whether the disk that holds `folder` has almost no free space."""
    import shutil

    return folder.is_dir() and shutil.disk_usage(folder).free < _NO_ROOM_BYTES


def disk_is_full(path: object) -> str:
    return f"The disk {f'that holds {path} ' if path else ''}is full. Free some space on it."


def in_words(error: BaseException) -> str:
    """A readable message for any exception."""
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_is_full(error.filename)
    cause = error.strerror or str(error) or type(error).__name__
    return f"{error.filename}: {cause}." if error.filename else f"{cause.rstrip('.')}."
