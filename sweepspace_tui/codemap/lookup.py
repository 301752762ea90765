"""Finds the file or definition that somebody means, however they wrote it."""

import difflib
import os
import posixpath
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from sweepspace_tui.codemap.model import FILE, Definition
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.system.secret_files import is_secret_on_disk

if TYPE_CHECKING:
    from sweepspace_tui.codemap.checkout import MapCheckout

MAX_CANDIDATES = 20

_POSITION = re.compile(r"(?::|#L)(\d+)(?:[-:]L?\d+)?$")
_DRIVE = re.compile(r"/?[A-Za-z]:/")
_DRIVE_AS_FOLDER = re.compile(r"^/([A-Za-z]):?/")
_KEYWORDS = re.compile(
    r"^(?:(?:async|export|def|class|function|func|fn|fun|pub|self\.|this\.)\b ?)+"
)
_SEPARATOR = re.compile(r"::|->|(?<=\w)[#:/\\](?=\w)")
_SKIPPED = {
    "oversized": "it is larger than 1 MB",
    "binary": "it is not UTF-8 text",
    "minified": "it is minified",
    "unreadable": "it cannot be opened",
}


class Stored(NamedTuple):
    path: str
    version: int
    digest: bytes


def line_in(written: str) -> int | None:
    """The line number in a path such as `cart.py:12`."""
    found = _POSITION.search(written.strip())
    return int(found[1]) if found else None


def relative(checkout: "MapCheckout", written: str) -> str:
    """The path relative to the folder, with forward slashes. Raises if it lies outside."""
    path = _POSITION.sub("", written.strip().strip("\"'`")).replace("\\", "/")
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    path = posixpath.normpath(visible(path))
    if not (path.startswith(("/", "../", "~/")) or path == ".." or _DRIVE.match(path)):
        return "" if path == "." else path
    # An agent in a worktree often names the file by the project's own path.
    for top in (checkout.folder, checkout.root):
        # Git Bash writes `/c/code` for `C:/code`.
        native = _DRIVE_AS_FOLDER.sub(r"\1:/", path) if top.drive else path
        place = checkout.folder / os.path.expanduser(native)
        # Even looking at another machine's share would connect to it.
        if place.drive.lower() == top.drive.lower() and (top.drive or not _DRIVE.match(path)):
            real = Path(os.path.realpath(place))
            if real.is_relative_to(top):
                return "/".join(real.relative_to(top).parts)
    inside = path.lstrip("/")
    from_top = path == f"/{inside}" and not _DRIVE.match(path)
    if from_top and os.path.lexists(checkout.folder / inside):
        return inside
    raise UserError(
        f"{written} is outside the project, so the map does not have it. Paths start at "
        f"{checkout.folder}."
    )


def find_file(checkout: "MapCheckout", written: str) -> str:
    path = relative(checkout, written)
    paths = checkout.scan.stamps
    if path in paths:
        return path
    if is_secret_on_disk(checkout.folder, path):
        raise UserError(f"{path} may hold secrets, so the map never serves it.")
    if os.path.exists(checkout.folder / path):
        target = relative(checkout, os.path.realpath(checkout.folder / path))
        matches = [known for known in paths if known.lower() == target.lower()]
        matches = [target] if target in paths else matches
        if len(matches) != 1:
            raise UserError(_why_not_mapped(checkout, path))
    else:
        inner = path.removeprefix(f"{checkout.root.name}/")
        matches = files_like(paths, path) or files_like(paths, inner)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise UserError(f"{written} matches several files. Give one of:\n{listed(matches)}")
    raise UserError(f"There is no file {path}. {_file_hint(paths, path)}")


def files_like(paths: Collection[str], path: str) -> list[str]:
    """The paths that match by their end, in any case, without a suffix or as a module."""
    wanted = path.lower()
    stems = {wanted, wanted.replace(".", "/")}
    whole, tails = [], []
    for known in paths:
        low = known.lower()
        stem = low.rpartition(".")[0].removesuffix("/__init__")
        if low == wanted or stem in stems:
            whole.append(known)
        elif low.endswith(f"/{wanted}") or any(stem.endswith(f"/{one}") for one in stems):
            tails.append(known)
    return sorted(whole or tails)


def find_place(checkout: "MapCheckout", written: str) -> str:
    """A file's path, or a folder's with its closing slash. Empty for the whole project."""
    path = relative(checkout, written.rstrip("*"))
    if not path or path in checkout.scan.stamps:
        return path
    folders = set()
    for known in checkout.scan.stamps:
        start = f"/{known.lower()}".find(f"/{path.lower()}/")
        if start >= 0:
            folders.add((start > 0, known[: start + len(path) + 1]))
    if not folders and path.lower() == checkout.root.name.lower():
        return ""
    best = sorted(folder for deeper, folder in folders if deeper == min(folders)[0])
    if len(best) > 1:
        raise UserError(f"{written} matches several folders. Give one of:\n{listed(best)}")
    return best[0] if best else find_file(checkout, written)


def stored(checkout: "MapCheckout", path: str) -> Stored:
    row = checkout.cache.sql.execute(
        """SELECT version, digest, skipped FROM files f JOIN versions v ON v.id = f.version
           WHERE checkout = ? AND f.path = ?""",
        (checkout.id, path),
    ).fetchone()
    if row is None:
        raise UserError(f"{path} was just moved or deleted. Use search to find it.")
    if row[2]:
        raise UserError(f"{path} is not on the map: {_SKIPPED[row[2]]}.")
    return Stored(path, row[0], row[1])


def plain_symbol(written: str) -> str:
    """`def Cart::total(self)` gives `Cart.total`."""
    symbol = _KEYWORDS.sub("", written.strip().strip("\"'`")) or written
    return _SEPARATOR.sub(".", re.sub(r"(?<=\w)\s*\(.*", "", symbol)).strip(" :")


def matching(definitions: Sequence[Definition], written: str) -> list[Definition]:
    """The definitions that fit best: by exact letter case, real before test title, whole name."""
    real = [one for one in definitions if one.kind != FILE]
    for wanted in (written.strip(), plain_symbol(written), written.lstrip("# ")):
        for fold in (str, str.lower):
            found = [one for one in real if fold(f".{one.symbol}").endswith(fold(f".{wanted}"))]
            found = [one for one in found if one.kind != "test"] or found
            if found:
                return [one for one in found if fold(one.symbol) == fold(wanted)] or found
    return []


def enclosing(definitions: Sequence[Definition], line: int) -> Definition | None:
    """The innermost definition that holds a line."""
    around = [one for one in definitions if one.first_line <= line <= one.end_line]
    return around[-1] if around and around[-1].kind != FILE else None


def listed(lines: Sequence[str]) -> str:
    more = len(lines) - MAX_CANDIDATES
    return "\n".join([*lines[:MAX_CANDIDATES], *([f"and {more} more"] if more > 0 else [])])


def _why_not_mapped(checkout: "MapCheckout", path: str) -> str:
    if (checkout.folder / path).is_dir():
        return f"{path or '.'} is a folder. Give a file; overview with this path lists its files."
    if path in checkout.scan.others:
        return (
            f"{path} is data or a document, which the map leaves out. Read it with your file tool."
        )
    return f"{path} is not on the map: it is ignored, a dependency, or a link to such a file."


def _file_hint(paths: Collection[str], path: str) -> str:
    by_name: dict[str, list[str]] = {}
    for known in paths:
        by_name.setdefault(posixpath.basename(known).lower(), []).append(known)
    names = difflib.get_close_matches(posixpath.basename(path).lower(), by_name, 3, 0.7)
    close = [known for name in names for known in by_name[name][:200]]
    close.sort(key=lambda known: -difflib.SequenceMatcher(None, known, path).ratio())
    return f"Did you mean {' or '.join(close[:3])}?" if close else "Use search to find it."
