"""Takes one rule out of a `rules.yaml`, and leaves every other byte as it was."""

from contextlib import suppress
from pathlib import Path

import yaml

from sweepspace_tui.core.errors import FileProblem, file_access
from sweepspace_tui.policy.rule_files import read_rules
from sweepspace_tui.rules.written import Rule
from sweepspace_tui.store.user_files import Document, write_atomically


def remove_rule(rule: Rule) -> None:
    """Removes one rule from the file. Raises `FileProblem` if another would change. Blocks."""
    path = Path(rule.path)
    rules = read_rules(path, from_project=rule.from_project)
    if rule.problem or rule not in rules:
        raise FileProblem(path, rule.line, "this rule is broken or has changed. Edit the file.")
    index = rules.index(rule)
    entries = Document(path).data
    others = [entry for at, entry in enumerate(entries) if at != index] if rules[1:] else []
    with file_access(path, "written"), suppress(FileProblem):
        content = path.read_bytes()
        rest = _without_entry(content, index)
        if (Document(path, rest).data or []) == others:
            write_atomically(path, rest)
            return
    raise FileProblem(path, rule.line, "other rules share text with this one. Edit the file.")


def _without_entry(content: bytes, index: int) -> bytes:
    entries = yaml.compose(content, yaml.SafeLoader)
    assert entries
    entry = last = entries.value[index] if isinstance(entries, yaml.SequenceNode) else entries
    # A block ends where the next entry starts, after the comments that belong to that one.
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    lines = content.splitlines(keepends=True)
    end = last.end_mark.line + bool(last.end_mark.column)
    return b"".join(lines[: entry.start_mark.line] + lines[end:])
