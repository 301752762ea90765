"""Reading and writing the files that people edit. All of it blocks: call it in a thread."""

import difflib
import functools
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.renaming import replace

if TYPE_CHECKING:
    from yaml import Node, SafeLoader

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000
MAX_EXPANDED = 1024 * 1024

_ADVICE = {
    "mapping values are not allowed": "Check the indent, or put quotes round text that holds `: `.",
    "found character '\\t'": "Indent with spaces, not tabs.",
    "found character '`'": "Take out any ``` lines, and put quotes round text that starts with `.",
    "cannot start any token": "Put quotes round text that starts with a sign.",
    "expected alphabetic or numeric": "Put quotes round text that starts with `*` or `&`.",
    "unknown escape character": "Put single quotes round a Windows path.",
    "expected escape sequence": "Put single quotes round a Windows path.",
}
_NOT_UTF8 = "this is not UTF-8 text. Save it as UTF-8."
_NO_BREAK = "a no-break space, as copied from a web page, is no space in YAML. Type it again."
_NO_BREAK_AS_SPACE = re.compile(r"(-|[\w-]+:)?\xa0")
_EXPECTED = {
    "bool_parsing": "true or false",
    "int_parsing": "a whole number, in digits alone",
    "float_parsing": "a number such as 2.5",
    "string_type": "text. If it is, put quotes round it",
}

T = TypeVar("T")


def suggestion(typed: object, known: Sequence[str], otherwise: str = "") -> str:
    close = difflib.get_close_matches(plain_key(typed)[:100], known, 1)
    return f"Did you mean `{close[0]}`?" if close else otherwise or f"Use {', '.join(known)}."


@functools.cache
def _adapter(kind: Any) -> Any:
    """Each new one would build the model's schema again."""
    from pydantic import TypeAdapter

    adapter = TypeAdapter(kind)
    # Left to its first use, the build fails when two threads read such a file at once.
    adapter.rebuild()
    return adapter


@functools.cache
def _loader() -> "type[SafeLoader]":
    """Keeps `1.10`, `007`, `no` and dates as typed. A field that wants a number still gets one."""
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    def as_typed(loader: Loader, node: yaml.ScalarNode) -> object:
        value = yaml.SafeLoader.yaml_constructors[node.tag](loader, node)
        same = isinstance(value, int | float) and str(value).lower() == node.value.lower()
        return value if same else node.value

    for tag in ("bool", "int", "float", "timestamp"):
        Loader.add_constructor(f"tag:yaml.org,2002:{tag}", as_typed)
    return Loader


class Document:
    """A parsed file that remembers which line each value came from."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """A missing file is an empty document. `content` stands in for it. Raises `FileProblem`."""
        self.path = path
        self.data: Any = None
        self.content, self.encoding = b"", "utf-8"
        self._root: Node | None = None
        try:
            content = _read(path) if content is None else content
        except (FileNotFoundError, NotADirectoryError):
            return
        _check_size(path, content)
        import yaml  # Slow to import, and most of these files are missing.

        try:
            loader = _loader()(content)
            self.content, self.encoding = content, loader.encoding or self.encoding
            self._root = loader.get_single_node()
            if self._root:
                self._check_shape(self._root)
                self.data = loader.construct_document(self._root)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            for number, text in list(enumerate(content.splitlines()[:line], 1))[-3:]:
                if _NO_BREAK_AS_SPACE.match(text.decode(errors="replace").lstrip(" -")):
                    raise FileProblem(path, number, _NO_BREAK) from None
            advice = next((_ADVICE[part] for part in _ADVICE if part in str(error.problem)), "")
            cause = f"this is not valid YAML ({error.problem}). {advice}".rstrip()
            raise FileProblem(path, line, cause) from None
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise FileProblem(path, line, _NOT_UTF8) from None
        except RecursionError:
            raise FileProblem(path, None, f"it nests deeper than {MAX_DEPTH} levels.") from None
        except (ValueError, LookupError, AttributeError, OverflowError) as error:
            # PyYAML lets these out for a value that does not fit its tag, as in `!!bool maybe`.
            raise FileProblem(path, None, f"a value cannot be read ({error}).") from None

    def line(self, *location: str | int) -> int:
        """The line of the value at `location`, or of the nearest one that holds it."""
        import yaml

        node, line = self._root, self._root.start_mark.line if self._root else 0
        for step in location:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if plain_key(key.value) == plain_key(step):
                        node, line = value, key.start_mark.line
                        break
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
                line = node.start_mark.line
        return line + 1

    def validate(self, kind: type[T], data: object, at: Sequence[str | int] = ()) -> T:
        """Check `data`, which stands at `at` in the file. Raises `FileProblem`."""
        from pydantic import ValidationError  # Slow to import, and reading text does not need it.

        try:
            return cast(T, _adapter(cast(Any, kind)).validate_python(data))
        except ValidationError as error:
            fault = error.errors()[0]
        location = [*at, *fault["loc"]]
        names = ".".join(step for step in fault["loc"] if isinstance(step, str))
        if fault["type"] == "unknown_key":
            location.append(fault["ctx"]["key"])
            cause = fault["msg"]
        elif fault["type"] == "missing":
            cause = f"`{names}` is missing."
        elif fault["type"] == "model_type":
            cause = f"{f'`{names}`' if names else 'this'} should be `key: value` lines."
        elif fault["type"] in ("literal_error", "enum"):
            known = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
            typed = str(fault["input"])[:100]
            cause = f"`{names}` cannot be `{typed}`. {suggestion(typed, known)}"
        elif fault["type"] in _EXPECTED and names:
            cause = f"`{names}` should be {_EXPECTED[fault['type']]}."
        else:
            message = fault["msg"].removeprefix("Value error, ").rstrip(".")
            rule = re.sub(r"^(Input|String|List|Value)(?= should )", "", message)
            cause = f"`{names}`{': ' * (rule == message)}{rule}." if names else f"{message}."
        raise FileProblem(self.path, self.line(*location), cause)

    def _check_shape(self, root: "Node") -> None:
        """Enforces the limits on depth and size. An alias counts each time that it is used."""
        import yaml

        pending, values, characters = [(root, 0)], 0, 0
        while pending:
            node, depth = pending.pop()
            values += 1
            if depth > MAX_DEPTH or values > MAX_VALUES:
                cause = f"it has more than {MAX_DEPTH} levels or {MAX_VALUES:,} values."
                raise FileProblem(self.path, node.start_mark.line + 1, cause)
            if isinstance(node, yaml.ScalarNode):
                characters += len(node.value)
                if not node.style and _NO_BREAK_AS_SPACE.match(node.value):
                    raise FileProblem(self.path, node.start_mark.line + 1, _NO_BREAK)
            elif isinstance(node, yaml.SequenceNode):
                pending += [(item, depth + 1) for item in node.value]
            elif isinstance(node, yaml.MappingNode):
                seen = set()
                for key, value in node.value:
                    line = key.start_mark.line + 1
                    if not isinstance(key, yaml.ScalarNode):
                        raise FileProblem(self.path, line, "a key must be plain text.")
                    if key.value in seen:
                        raise FileProblem(self.path, line, f"`{key.value}` is given twice.")
                    seen.add(key.value)
                    pending += [(key, depth), (value, depth + 1)]
            if characters > MAX_EXPANDED:
                cause = f"its aliases make more than {MAX_EXPANDED >> 20} MB of text."
                raise FileProblem(self.path, node.start_mark.line + 1, cause)


def load(path: Path, kind: type[T]) -> T:
    """A missing or empty file gives the defaults. Raises `FileProblem`."""
    document = Document(path)
    return document.validate(kind, {} if document.data is None else document.data)


def read_text(path: Path) -> str:
    """With plain newlines and no byte order mark. Raises `FileProblem`."""
    try:
        content = _read(path)
    except (FileNotFoundError, NotADirectoryError):
        cause = "it links to nothing." if os.path.islink(path) else "it is not there."
        raise FileProblem(path, None, cause) from None
    return as_text(path, content)


def as_text(path: Path | str, content: bytes) -> str:
    """Like `read_text`, for what was read already."""
    _check_size(path, content)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        fault = error.object.count(b"\n", 0, error.start)
    else:
        if "\0" not in text:
            return re.sub(r"\r\n?", "\n", text)
        fault = text.count("\n", 0, text.index("\0"))
    raise FileProblem(path, fault + 1, _NOT_UTF8)


def _read(path: Path) -> bytes:
    """Reads up to one byte past the limit. The error for a missing file is passed on."""
    try:
        # Opening a pipe would wait for ever.
        if path.exists() and not path.is_file():
            raise FileProblem(path, None, "it is not a plain file.")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise
    except OSError as error:
        raise FileProblem(path, None, f"it cannot be read ({error.strerror}).") from None


def _check_size(path: Path | str, content: bytes) -> None:
    if len(content) > MAX_BYTES:
        raise FileProblem(path, None, f"it is larger than {MAX_BYTES // 1024} KB.")


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old content or the new, even after a crash. A new file is owner-only."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            os.chmod(temporary, path.stat().st_mode)
        replace(temporary, path)
    except BaseException:
        # Windows does not delete a read-only file.
        os.chmod(temporary, 0o600)
        os.unlink(temporary)
        raise


def plain_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")
