"""The themes that ship, and the user's own. Reading blocks: call it in a thread."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store.file_cache import FileCache
from sweepspace_tui.store.user_files import Document, suggestion
from sweepspace_tui.ui.themes.theme import Theme, read_theme

SHIPPED = ("dark", "light", "high-contrast", "terminal")
MOST_THEMES = 200

_PACKAGE = Path(__file__).parents[2]
# A wheel has them inside the package, and a checkout beside it.
SHIPPED_FOLDER = (
    _PACKAGE / "themes" if (_PACKAGE / "themes").is_dir() else _PACKAGE.parent / "themes"
)


@functools.cache
def shipped(name: str) -> Theme:
    if name not in SHIPPED:
        raise ValueError(f"`{name}` is not a theme that ships. {suggestion(name, SHIPPED)}")
    return read_theme(name, Document(SHIPPED_FOLDER / f"{name}.yaml"), None)


@dataclass(frozen=True)
class ThemeCatalog:
    """The user's folder of themes, as it was when it was last read."""

    folder: Path
    files: Mapping[str, Path] = field(default_factory=dict)
    themes: Mapping[str, Theme] = field(default_factory=dict)
    """A file that has broken keeps its last good colours, so that it can be mended by them."""
    problems: Mapping[str, FileProblem] = field(default_factory=dict)
    cache: FileCache[Theme | FileProblem] = field(default_factory=FileCache)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*SHIPPED, *self.files]))

    def get(self, name: str) -> Theme | None:
        return self.themes.get(name) or (shipped(name) if name in SHIPPED else None)

    def read_again(self) -> "ThemeCatalog":
        """Returns itself if nothing has changed."""
        found = [
            path
            for path in sorted(self.folder.glob("*"))
            if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
        ]
        self.cache.keep_only(set(found))
        files: dict[str, Path] = {}
        themes: dict[str, Theme] = {}
        problems: dict[str, FileProblem] = {}
        for path in found[: MOST_THEMES + 1]:
            name = path.stem.lower()
            if name in files:
                cause = f"{files[name].name} has the same name, and is the one in use."
                problems[name] = FileProblem(path, None, cause)
                continue
            if name in self.themes:
                themes[name] = self.themes[name]
            files[name] = path
            too_many = FileProblem(path, None, f"only the first {MOST_THEMES} themes are read.")
            theme = too_many if len(files) > MOST_THEMES else self.cache.get(path, _read)
            if isinstance(theme, Theme):
                themes[name] = theme
            else:
                problems[name] = theme
        same = (files, themes, str(problems)) == (self.files, self.themes, str(self.problems))
        return self if same else ThemeCatalog(self.folder, files, themes, problems, self.cache)


def _read(path: Path) -> Theme | FileProblem:
    try:
        return read_theme(path.stem.lower(), Document(path), shipped)
    except FileProblem as problem:
        return problem
