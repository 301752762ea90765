"""`sweep.yaml`. Other tools have read this file too, so keys that we do not know are ignored."""

import difflib
import glob
import posixpath
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from sweepspace_tui.checks.commands import in_folder
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store.user_files import Document, load, plain_key
from sweepspace_tui.system import subprojects

FILE_NAME = "sweep.yaml"
TRUNK_INSTALL = ("trunk init",)
TRUNK_CHECK = ("trunk fmt {file_path}", "trunk check --fix {file_path}")


def _as_typed(item: object) -> object:
    """Restores an unquoted command: YAML reads `echo a: b` as a mapping and `true` as a switch."""
    if isinstance(item, dict) and len(item) == 1:
        [(before, after)] = item.items()
        return f"{before}: {after}" if isinstance(after, str | int) else item
    return str(item).lower() if isinstance(item, bool) else item


def _lines(value: object) -> list[object]:
    items = value if isinstance(value, list) else [value]
    return [_as_typed(item) for item in items if item is not None and str(item).strip()]


Lines = Annotated[tuple[str, ...], BeforeValidator(_lines)]


class _Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        keys = [plain_key(key) for key in data]
        if len(set(keys)) < len(keys):
            raise ValueError("a key is given twice, in different letter case")
        pairs = zip(keys, data.values(), strict=True)
        return {key: value for key, value in pairs if value not in (None, "")}


class SandboxSection(_Section):
    install: Lines = ()
    check: Lines = ()
    formatter: Lines = ()
    linter: Lines = ()
    test: Lines = ()


class SweepConfig(_Section):
    branch: str | None = None
    description: str = ""
    gha_enabled: bool = True
    blocked_dirs: Lines = ()
    rules: Lines = ()
    sandbox: SandboxSection | None = None
    parameters: Any = None
    """Only the Weights & Biases file of the same name has it."""
    _files_to_trust: tuple[str, ...] = ()

    @property
    def files_to_trust(self) -> tuple[str, ...]:
        """The files whose commands would run, relative to the project."""
        return self._files_to_trust if self.check else ()

    @property
    def install(self) -> tuple[str, ...]:
        return self.sandbox.install if self.sandbox else TRUNK_INSTALL

    @property
    def check(self) -> tuple[str, ...]:
        if not self.sandbox:
            return TRUNK_CHECK
        return (*self.sandbox.formatter, *self.sandbox.linter, *self.sandbox.check)

    @property
    def test(self) -> tuple[str, ...]:
        return self.sandbox.test if self.sandbox else ()

    def blocks(self, path: str) -> bool:
        """Whether `blocked_dirs` covers `path`, which is relative and has forward slashes."""
        name = PurePosixPath(path.lower())
        patterns = (
            PurePosixPath(d.lower().replace("\\", "/").strip("/")) for d in self.blocked_dirs
        )
        return any(
            fnmatchcase(str(part), str(pattern))
            for pattern in patterns
            for part in (name, *name.parents)
        )

    def branch_among(self, branches: Iterable[str]) -> str | None:
        """The branch that `branch` means: people write `Main` for `main`."""
        alike = [name for name in branches if name.lower() == (self.branch or "").lower()]
        return alike[0] if len(alike) == 1 else self.branch


def read_config(root: Path) -> SweepConfig:
    """The root's file, with those of the opened subprojects. Raises `FileProblem`. Blocks.

    A missing file gives the defaults.
    """
    config = _read_one(root)
    files = [FILE_NAME] if config.sandbox else []
    for folder in subprojects.read(root).known:
        inner = _read_one(root / folder)
        files += [f"{folder}/{FILE_NAME}"] if inner.sandbox else []
        config = _with_subproject(config, folder, inner)
    config._files_to_trust = tuple(files)
    return config


def _read_one(folder: Path) -> SweepConfig:
    config = load(folder / FILE_NAME, SweepConfig)
    if config.parameters is not None and not config.sandbox:
        return SweepConfig(parameters=config.parameters)
    return config


def _with_subproject(outer: SweepConfig, folder: str, inner: SweepConfig) -> SweepConfig:
    description = inner.description and f"{folder}: {inner.description}"
    blocked = (posixpath.normpath(f"{glob.escape(folder)}/{each}") for each in inner.blocked_dirs)
    merged: dict[str, object] = {
        "branch": outer.branch or inner.branch,
        "description": "\n".join(filter(None, [outer.description, description])),
        "blocked_dirs": (*outer.blocked_dirs, *blocked),
        "rules": (*outer.rules, *(f"In {folder}: {rule}" for rule in inner.rules)),
    }
    if inner.sandbox:
        first = outer.sandbox or SandboxSection()
        lists = {
            key: [*getattr(first, key), *(in_folder(folder, line) for line in lines)]
            for key, lines in inner.sandbox
        }
        merged["sandbox"] = SandboxSection.model_validate(lists)
    return outer.model_copy(update=merged)


def misspelt_keys(root: Path) -> list[FileProblem]:
    """Warnings for unknown keys that resemble real ones, such as `blocked_dir`.

    Raises `FileProblem`. Blocks.
    """
    folders = ("", *subprojects.read(root).known)
    documents = (Document(root / folder / FILE_NAME) for folder in folders)
    return [slip for each in documents for slip in _misspelt(each, each.data, SweepConfig)]


def _misspelt(
    document: Document, data: object, section: type[_Section], *at: str
) -> Iterator[FileProblem]:
    if not isinstance(data, dict):
        return
    given = {plain_key(key): value for key, value in data.items()}
    missing = section.model_fields.keys() - {*given, "parameters"}
    for key, value in given.items():
        if key == "sandbox" and not at:
            yield from _misspelt(document, value, SandboxSection, key)
        elif key not in section.model_fields:
            for meant in difflib.get_close_matches(key[:100], missing, 1, cutoff=0.8):
                cause = f"`{key}` is ignored. Did you mean `{meant}`?"
                yield FileProblem(document.path, document.line(*at, key), cause)
