"""`keys.yaml` in the app folder. All of it blocks: call it in a thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store.user_files import Document, plain_key
from sweepspace_tui.ui.keys.keymap import Keys
from sweepspace_tui.ui.keys.spelling import spelt

MOST_ACTIONS, MOST_KEYS = 1000, 8
EXAMPLE = """\
# Under each group, an action and its keys. Settings › Keys shows the names.
# agents:
#   shell: s
#   zoom: [z, f11]
#   close: none
"""


@dataclass(frozen=True)
class KeyFile:
    """The file as last read. A bad line is left out, and the others count."""

    path: Path
    overrides: Mapping[str, Keys] = field(default_factory=dict)
    lines: Mapping[str, int] = field(default_factory=dict)
    problems: tuple[FileProblem, ...] = ()

    def read_again(self) -> "KeyFile":
        """A file that does not parse keeps the last overrides."""
        try:
            return _read(Document(self.path))
        except FileProblem as problem:
            return KeyFile(self.path, self.overrides, self.lines, (problem,))

    def change(self, overrides: Mapping[str, Keys | None]) -> None:
        """None is the default. Raises `FileProblem`."""
        from sweepspace_tui.store import yaml_edits

        def changed(text: str) -> str:
            for name, keys in overrides.items():
                value = keys and (list(keys) if keys[1:] else keys[0])
                text = yaml_edits.with_value(text, name.split("."), "none" if keys == () else value)
            return text

        yaml_edits.edit(self.path, dict[Any, Any], changed)


def _read(document: Document) -> KeyFile:
    path, data = document.path, {} if document.data is None else document.data
    if not isinstance(data, dict):
        raise FileProblem(path, document.line(), "this should be groups, with actions under each.")
    if sum(len(each) if isinstance(each, dict) else 1 for each in data.values()) > MOST_ACTIONS:
        raise FileProblem(path, None, f"it names more than {MOST_ACTIONS:,} actions.")
    overrides: dict[str, Keys] = {}
    lines: dict[str, int] = {}
    problems = []
    for group, actions in data.items():
        if not isinstance(actions, dict | None):
            first, _, rest = str(group).partition(".")
            cause = f"write `{first}:` on a line, and `{rest or 'action'}: key` indented under it."
            if plain_key(group) == "prefix":
                cause = "the prefix is set in settings.yaml, under `keys`."
            problems.append(FileProblem(path, document.line(group), cause))
            continue
        for action, value in (actions or {}).items():
            name, line = f"{plain_key(group)}.{plain_key(action)}", document.line(group, action)
            try:
                if name in overrides:
                    raise ValueError("it is given twice.")
                overrides[name], lines[name] = _keys(value), line
            except ValueError as error:
                problems.append(FileProblem(path, line, f"{name}: {error}"))
    return KeyFile(path, overrides, lines, tuple(problems))


def _keys(value: object) -> Keys:
    if str(value).strip().lower() == "none" and value is not None:
        return ()
    values = value if isinstance(value, list) else [value]
    if len(values) > MOST_KEYS:
        raise ValueError(f"an action takes at most {MOST_KEYS} keys.")
    if not all(isinstance(each, str | int) and each != "" for each in values):
        raise ValueError('no key is given. Put a sign in quotes, as "#", or write `none`.')
    return tuple(dict.fromkeys(spelt(str(each)) for each in values))
