"""What goes along with a Custom Prompt: selected code, or the current changes."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.secrets import has_secret_name, is_secret
from sweepspace_tui.core.text import count, paragraphs, visible
from sweepspace_tui.git import staging
from sweepspace_tui.git.diffs import Diff, Patch
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.git.repository import Repository

MAX_CHARACTERS = 60_000
MAX_FILES = 100

_DIFF = ("diff", "-M", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")

_Names = tuple[str, ...]
"""A changed file's path, after its old one if it was renamed."""


@dataclass(frozen=True)
class Excerpt:
    where: str
    """Such as `shop/cart.py, lines 4-6`."""
    text: str
    language: str = ""
    on_disk: bool = False
    """An agent can find the text from `where` alone."""
    note: str = ""


def of_file(path: str, first: int, lines: Sequence[str], language: str = "") -> Excerpt:
    where = f"{plain_path(path)}, {line_span(first, first + len(lines) - 1)}"
    return Excerpt(where, "\n".join(lines), language, on_disk=True)


def line_span(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first}-{last}"


def message(prompt: str, excerpt: Excerpt | None) -> str:
    """Joins the prompt and its excerpt, with no control character but newlines and tabs."""
    parts = [prompt]
    if excerpt:
        if len(excerpt.text) > MAX_CHARACTERS:
            raise UserError(f"A selection can have {MAX_CHARACTERS:,} characters. Select less.")
        # Longer than any in the text, which then cannot end its own block.
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", excerpt.text))])
        block = f"{excerpt.where}:\n{fence}{excerpt.language}\n{excerpt.text}\n{fence}"
        parts += [block, excerpt.note]
    return visible(paragraphs(*parts).replace("\r\n", "\n"))


async def of_diff(diff: Diff, where: str) -> Excerpt:
    files = {(file.old_path, file.path): file for file in diff.files}

    async def patch(names: _Names) -> str:
        return (await diff.patch(files[names[0], names[-1]], MAX_CHARACTERS + 1)).text

    return await _changes(where, list(files), patch, on_disk=False)


async def of_paths(
    where: str, paths: Sequence[str], patch: Callable[[str], Awaitable[Patch]]
) -> Excerpt:
    async def text(names: _Names) -> str:
        return (await patch(names[0])).text

    return await _changes(where, [(path,) for path in paths], text, on_disk=False)


async def of_uncommitted(root: Path) -> Excerpt:
    """Staged, unstaged and new files. It writes nothing, in `.git` either."""
    repository = Repository(root)
    facts = await repository.facts()
    if not facts.is_repository:
        raise UserError("This folder is not in git, so it has no changes. Select some code first.")
    git = repository.git.with_variables(GIT_LITERAL_PATHSPECS="1")
    git = git.with_settings({"diff.autoRefreshIndex": "false"})
    base = facts.commit or await git.text("hash-object", "-t", "tree", "--stdin")
    fields = iter(await git.fields(*_DIFF, "--name-status", "-z", base, "--"))
    tracked = [tuple(next(fields) for _ in range(1 + (kind[0] in "RC"))) for kind in fields]
    found = await staging.new_files(repository.git)
    new = {(path,): None for path in (*found.added, *filter(has_secret_name, found.left_out))}

    async def patch(names: _Names) -> str:
        if names in new and names not in tracked:
            return await asyncio.to_thread(_new_file, root, names[0])
        output = await git.first_bytes(MAX_CHARACTERS, *_DIFF, base, "--", *names)
        return output.decode(errors="replace")

    files = list(dict.fromkeys([*tracked, *new]))
    return await _changes("The uncommitted changes", files, patch, on_disk=True)


async def _changes(
    where: str, files: Sequence[_Names], patch: Callable[[_Names], Awaitable[str]], *, on_disk: bool
) -> Excerpt:
    """Joins the patches that fit whole, and names the other files in the note."""
    secret = [
        names
        for names in files
        if any(map(has_secret_name, names)) and _shows_a_secret(names, await patch(names))
    ]
    patches: list[str] = []
    too_much, room = [], MAX_CHARACTERS
    for at, names in enumerate(each for each in files if each not in secret):
        text = await patch(names) if at < MAX_FILES else None
        if text is None or len(text.encode()) > room:
            too_much.append(names[-1])
        elif text:
            patches.append(text)
            room -= len(text.encode())
    if not patches and not too_much:
        but = " but in secret files" if secret else ""
        raise UserError(f"There are no changes{but}. Select some code first.")
    notes = [
        f"Also changed, but too much to show here: {listing(too_much, 50)}." if too_much else "",
        f"Left out: {count(len(secret), 'secret file')}." if secret else "",
    ]
    text = "".join(patches).removesuffix("\n")
    return Excerpt(where, text, "diff", on_disk, " ".join(filter(None, notes)))


def _shows_a_secret(names: _Names, patch: str) -> bool:
    """Judges the lines of the patch as the content of its file."""
    lines = patch.partition("\n@@")[2].split("\n")[1:]
    content = "\n".join(line[1:] for line in lines if line.startswith(("+", "-", " ")))
    return any(is_secret(name, content.encode(errors="replace"), tracked=False) for name in names)


def _new_file(root: Path, name: str) -> str:
    path, head = root / name, f"--- /dev/null\n+++ b/{plain_path(name)}\n"
    try:
        # What a link leads to may be a secret, or outside the project.
        if path.is_symlink():
            return f"{head}A link to {os.readlink(path)}\n"
        if not path.is_file():
            return f"{head}Not a plain file\n"
        with path.open("rb") as file:
            content = file.read(MAX_CHARACTERS)
    except OSError as error:
        return f"{head}It cannot be read ({error.strerror}).\n"
    if b"\0" in content:
        return f"{head}A binary file\n"
    lines = content.decode(errors="replace").removesuffix("\n").split("\n") if content else []
    return f"{head}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)
