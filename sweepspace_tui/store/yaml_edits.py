"""Changes a YAML file that people also edit, and leaves their comments and layout as they are."""

import re
import textwrap
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from sweepspace_tui.core.errors import FileProblem, UserError, file_access
from sweepspace_tui.store.user_files import MAX_BYTES, Document, plain_key, write_atomically

Location = Sequence[str | int]

_BOM = "\ufeff"


class UnsafeEdit(UserError):
    """The edit cannot be made without changing another value or a comment."""

    def __init__(self) -> None:
        super().__init__("its anchors or braces keep this from being changed alone. Edit the file.")


def edit(path: Path, kind: type, change: Callable[[str], str]) -> None:
    """`change` sees no byte order mark or CRLF. It blocks.

    Raises `FileProblem`, with nothing written, unless the file is a `kind` before and after.
    """
    before = Document(path)
    _check(before, kind)
    saved = before.content.decode(before.encoding)
    try:
        text = change(re.sub(r"\r\n?", "\n", saved.removeprefix(_BOM)))
    except UnsafeEdit as error:
        raise FileProblem(path, None, str(error)) from None
    text = text.replace("\n", "\r\n") if "\r\n" in saved else text
    content = (_BOM * saved.startswith(_BOM) + text).encode(before.encoding)
    _check(Document(path, content), kind)
    with file_access(path, "written"):
        write_atomically(path, content)


def with_value(text: str, location: Location, value: object) -> str:
    """None removes the key. Keys match in any letter case, and missing ones are added."""
    text = _ended(text)
    data = _data(text)
    wanted = _changed(data, location, value)
    if _pruned(wanted) == _pruned(data):
        return text
    if data is None:
        return _checked(text + _dump(wanted), wanted)
    return _checked(_spliced(text, _compose(text), wanted, location), wanted)


def with_entries(text: str, entries: Sequence[int | dict[str, Any]]) -> str:
    """For a file that is a list. A number keeps that entry, with the comments right above it."""
    text = _as_block_list(_ended(text))
    data = _data(text) or []
    root = _compose(text) if data else None
    head, kept, start = text, list[str](), 0
    for node in root.value if root else ():
        end = _line_end(text, _end(text, node))
        if not kept:
            # What stands above the first entry is about the whole file.
            dashes = re.finditer(r"(?m)^ *-\s", text[: node.start_mark.index])
            start = list(dashes)[-1].start()
            head = text[:start]
        kept.append(text[start:end])
        start = end
    indent = " " * (root.start_mark.column if root else 0)
    parts = [
        kept[entry] if isinstance(entry, int) else textwrap.indent(_dump([entry]), indent)
        for entry in entries
    ]
    wanted = [data[entry] if isinstance(entry, int) else entry for entry in entries]
    return _checked(head + ("".join(parts) or "[]\n") + (text[start:] if root else ""), wanted)


def _check(document: Document, kind: type) -> None:
    if document.data is not None:
        document.validate(kind, document.data)


def _as_block_list(text: str) -> str:
    data = _data(text)
    if data is None:
        return text
    root = _compose(text)
    start, end = root.start_mark.index, _end(text, root)
    if isinstance(root, yaml.MappingNode):
        start -= root.start_mark.column
        return f"{text[:start]}- {textwrap.indent(text[start:end], '  ')[2:]}{text[end:]}"
    if root.flow_style:
        return _in_place_of(text, root, _dump(data).rstrip() if data else "")
    return text


def _spliced(text: str, node: Any, wanted: Any, location: Location) -> str:
    """`wanted` is what the collection `node` is to hold."""
    step, *rest = location
    if node.flow_style:
        return _in_place_of(text, node, _dump(_pruned(wanted) or {}, flow=True).rstrip())
    if isinstance(step, int):
        return _spliced(text, node.value[step], wanted[step], rest)
    name = _key_in(wanted, step)
    indent = " " * node.value[0][0].start_mark.column
    lines = textwrap.indent(_dump({name: wanted[name]}), indent) if name in wanted else ""
    for key, value in node.value:
        if plain_key(key.value) != plain_key(step):
            continue
        if rest and isinstance(value, yaml.CollectionNode):
            return _spliced(text, value, wanted[name], rest)
        end = max(_end(text, value), key.end_mark.index + 1)
        before, remark = text[: key.start_mark.index], text[end : _line_end(text, end) - 1]
        first, _, others = lines.lstrip().partition("\n")
        line = first + (remark if first else remark.lstrip())
        kept = f"{before}{line}\n" if line else before.rstrip(" ")
        return kept + others + text[_line_end(text, end) :]
    end = _line_end(text, _end(text, node))
    return text[:end] + lines + text[end:]


def _in_place_of(text: str, node: yaml.Node, new: str) -> str:
    """Replaces a collection in braces or brackets, unless it holds a comment."""
    start, end = node.start_mark.index, node.end_mark.index
    if re.search(r"\s#.*\n", text[start:end]):
        raise UnsafeEdit
    return text[:start] + new + (text[end:] if new else text[end:].removeprefix("\n"))


def _changed(data: Any, location: Location, value: object) -> Any:
    if not location:
        return value
    step, *rest = location
    if isinstance(step, int):
        return [*data[:step], _changed(data[step], rest, value), *data[step + 1 :]]
    mapping = dict(data) if isinstance(data, dict) else {}
    key = _key_in(mapping, step)
    mapping[key] = _changed(mapping.get(key), rest, value)
    if mapping[key] is None:
        del mapping[key]
    return mapping


def _key_in(mapping: dict[Any, Any], name: str) -> Any:
    return next((key for key in mapping if plain_key(key) == plain_key(name)), name)


def _pruned(data: Any) -> Any:
    """Drops empty keys, which mean the same as missing ones."""
    if isinstance(data, dict):
        pairs = ((key, _pruned(value)) for key, value in data.items())
        return {key: value for key, value in pairs if value is not None} or None
    return list(map(_pruned, data)) if isinstance(data, list) else data


def _checked(text: str, wanted: object) -> str:
    with suppress(FileProblem):
        if _pruned(_data(text)) == _pruned(wanted):
            return text
    raise UnsafeEdit


def _data(text: str) -> Any:
    return Document(Path(), text.encode()).data


def _compose(text: str) -> Any:
    return yaml.compose(text, yaml.SafeLoader)


def _end(text: str, node: Any) -> int:
    """Where the node's text ends. PyYAML's own mark includes the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return len(text[: node.end_mark.index].rstrip())


def _line_end(text: str, at: int) -> int:
    return text.index("\n", at) + 1


def _ended(text: str) -> str:
    return f"{text}\n" if text and not text.endswith("\n") else text


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        # In any other style, these would be taken for the end of a line, or for a slip.
        style = '"' if re.search("[\x85\xa0\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_items(self, items: list[object]) -> yaml.Node:
        short = not any(isinstance(item, dict | list) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, short or None)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)


def _dump(data: object, flow: bool = False) -> str:
    return yaml.dump(
        data,
        Dumper=_Dumper,
        default_flow_style=flow,
        sort_keys=False,
        allow_unicode=True,
        width=MAX_BYTES,
    )
