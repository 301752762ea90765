"""Settles the conflict that nearly any two branches have: each adds an entry to the changelog."""

import re

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.git.command import Git
from sweepspace_tui.git.trees import with_entries

NAME = re.compile(r"(?i)(^|/)(change(s|log)|history|news|release[-_]?notes)(\.(md|rst|txt|adoc))?$")
_MARKER = rb"(?:<{7}|\|{7}|>{7}) "
_LINES = rb"((?:(?!" + _MARKER + rb"|={7}\r?\n).*\n)+)"
# A conflict in the diff3 style, with nothing on the side of the merge base.
_BOTH_ADD = regex(rb"(?m)^<{7} .*\n" + _LINES + rb"\|{7} .*\n={7}\r?\n" + _LINES + rb">{7} .*\n")


def with_both_entries(marked: bytes) -> bytes | None:
    """None unless each conflict is two additions that share no line, such as a new heading."""

    def both(found: re.Match[bytes]) -> bytes:
        ours, theirs = ({line.strip() for line in it.splitlines()} for it in found.groups())
        return found[0] if any(ours & theirs) else found[1] + found[2]

    text = _BOTH_ADD.sub(both, marked)
    return None if text == marked or re.search(rb"(?m)^" + _MARKER, text) else text


async def settle(git: Git, tree: str, diff3: str, paths: list[str]) -> tuple[str, list[str]]:
    """Returns `tree` with those of `paths` settled that can be, and their names.

    `diff3` is the same merge, with its conflicts in that style.
    """
    entries = {}
    for path in paths:
        for entry in await git.fields("ls-tree", "-z", "--full-tree", diff3, "--", path):
            mode, kind, blob = entry.split()[:3]
            marked = (await git.run("cat-file", kind, blob)).stdout if kind == "blob" else b""
            if text := with_both_entries(marked):
                blob = await git.text("hash-object", "-w", "--stdin", stdin=text)
                entries[path] = f"{mode} {blob}\t{path}"
    return await with_entries(git, tree, list(entries.values())), list(entries)
