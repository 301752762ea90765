"""Finds the files that a call plainly removes or overwrites, and saves them first. Blocks."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sweepspace_tui.core.actions import Action
from sweepspace_tui.plugins.undo.snapshots import (
    ProjectSnapshot,
    folder_among,
    path_of,
    save_file,
    status_of,
)
from sweepspace_tui.plugins.undo.store import ContentStore, link_key
from sweepspace_tui.policy.effects import effects_of
from sweepspace_tui.rules.concerns import Concern, Span
from sweepspace_tui.rules.scope import Scope

_KEEPS_CONTENT = {
    **dict.fromkeys(("chmod", "chown", "chgrp", "touch"), slice(1, None)),
    "mv": slice(1, -1),
}
"""The arguments that a program changes without losing what they hold."""
_SED_AS_CAT = re.compile(r"\bsed -n ([\"']?)[\d,]+p\1(?= |$)(?![^|;&]* -)")
"""How some agents read a file. Other uses of `sed` can write or run anything."""


def save_targets(
    action: Action, scope: Scope, root: Path, start: ProjectSnapshot, store: ContentStore
) -> tuple[list[str], bool]:
    """Copies into `start` each target that it holds only as a link, or left out.

    Returns the targets that are still not safe, and whether `start` has changed.
    """
    unsaved, folders, changed = [], set[str](), False
    for name, whole_folder in dict.fromkeys(_targets(action, scope)):
        known = start.versions.get(name)
        if known and known.is_folder:
            if whole_folder:
                folders.add(f"{name}/")
        elif known.is_hard_link if known else start.leaves_out(name):
            try:
                status = status_of(root, name)
                # What has been replaced since is not what undo would bring back.
                if status is None or (known and known.key != link_key(status)):
                    continue
                saved = save_file(root, name, store)
            except OSError:
                continue
            if saved and (saved.is_hard_link or (saved.is_folder and whole_folder)):
                unsaved.append(name)
            elif saved:
                start.versions[name] = saved._replace(mode=(known or saved).mode)
                changed = True
    return unsaved + (_not_held(folders, root, start, store) if folders else []), changed


def written_by(action: Action, root: Path) -> set[str] | None:
    """The paths in the project that a command plainly writes. A new one is also a folder.

    None if it can only read.
    """
    action = replace(action, text=_SED_AS_CAT.sub("cat", action.text))
    places, survey = effects_of(action, Scope("", root))
    changes = any(it.write or it.concern.changes for it in survey.findings)
    if not (changes or survey.writes or survey.runs_more):
        return None
    writes = set(survey.writes)
    paths = [path for path, span in survey.paths if span in writes]
    paths += [it.path for it in survey.findings if it.write and it.path]
    names = set(filter(None, (places.within(path, places.folder) for path in paths)))
    return names | {f"{name}/" for name in names if not os.path.lexists(path_of(root, name))}


def _not_held(
    folders: set[str], root: Path, start: ProjectSnapshot, store: ContentStore
) -> list[str]:
    held = store.keys() | {""}
    names = [name for name, it in start.versions.items() if it.key not in held]
    names += [name for name in start.left_out if name.endswith("/")]
    below = (name for name in names if folder_among(name, folders))
    return sorted(name for name in below if os.path.lexists(path_of(root, name)))


def _targets(action: Action, scope: Scope) -> Iterator[tuple[str, bool]]:
    """Each path in the project, and whether all that is below it would be deleted too."""
    places, survey = effects_of(action, scope)
    harmless: set[Span] = {
        word.span
        for words, _ in survey.commands
        if words and (kept := _KEEPS_CONTENT.get(words[0].text))
        for word in words[kept]
    }
    writes = set(survey.writes) - harmless
    found = [(path, False) for path, span in survey.paths if span in writes]
    found += [(it.path, it.concern is Concern.DELETE) for it in survey.findings if it.write]
    for path, whole_folder in found:
        if path and (name := places.within(path, places.folder)):
            yield name, whole_folder
