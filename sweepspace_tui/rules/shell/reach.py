"""Finds the secret files that a command reaches through a folder or a list of names.

A confined shell sees secret files as blank, so none of this is asked there.
"""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatch

from sweepspace_tui.core.ignore import IgnoreFile
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import UNKNOWN, Word
from sweepspace_tui.rules.shell.roles import Uses, is_remote
from sweepspace_tui.rules.shell.state import Secret, ShellState

_WILD_STEP = regex(rf"[^/]*[*?\[{UNKNOWN}]")


def words_of(uses: Uses, *roles: str) -> list[Word]:
    return [each for role, word in uses if role in roles for each in (word, *word.more)]


def reached(target: Word, reach: str, style: str, cwd: str, state: ShellState) -> list[Secret]:
    """The secret files under `target`. `reach` is `named`, `top`, `visible` or `all`."""
    if listing := state.listings.get(target.text):
        return listing(reach != "named")
    text = target.text.replace("\\", "/")
    wild = _WILD_STEP.search(text)
    # Bash expands a pattern itself, and its matches have been judged by name.
    is_expanded = style == "posix" and target.glob and UNKNOWN not in text
    if (reach == "named" and (not wild or is_expanded)) or is_remote(text):
        return []
    found = below(text[: wild.start()] if wild else text, cwd, state)
    if not found:
        return []
    if reach == "visible":
        found = [each for each in found if "/." not in f"/{each.name}"]
    elif reach == "top":
        found = [each for each in found if "/" not in each.name]
    if not wild:
        return found
    steps = text[wild.start() :].replace(UNKNOWN, "*").rstrip("/").split("/")
    if is_expanded:
        return [each for each in found if _is_in_a_match(each.name, steps, dots=False)]
    return [
        each
        for each in found
        if fnmatch(posixpath.basename(each.name), "*" if steps[-1] == "*.*" else steps[-1])
        or (reach != "named" and UNKNOWN not in text and _is_in_a_match(each.name, steps))
    ]


def below(text: str, cwd: str, state: ShellState) -> list[Secret]:
    folder = state.places.locate(text or ".", cwd)
    return [
        Secret(path, name := path[len(folder) + 1 :], posixpath.join(text, name))
        for path in state.secrets(folder)
    ]


def is_picked(secret: Secret, uses: Uses, cwd: str, state: ShellState) -> bool:
    """Whether the command's own filters leave the file in."""
    name = posixpath.basename(secret.path)
    if any(fnmatch(name, posixpath.basename(word.text)) for word in words_of(uses, "keep")):
        return True
    if any(_skips(pattern, secret) for pattern in _left_out(uses, cwd, state)):
        return False
    wanted = [word.text for word in words_of(uses, "pick", "name") if word.text[:1] != "!"]
    return not wanted or any(
        "{" in each or each == "*.*" or fnmatch(name, posixpath.basename(each)) for each in wanted
    )


def is_ignored(path: str, state: ShellState) -> bool:
    """Whether the project's `.gitignore` files ignore the path. The nearest match wins."""
    places = state.places
    folder, files = places.folder, list[tuple[int, IgnoreFile]]()
    for step in (places.within(path, folder) or "").split("/"):
        text = places.disk.text(f"{folder}/.gitignore") or ""
        files.insert(0, (len(folder) + 1, IgnoreFile(text)))
        folder = f"{folder}/{step}"
        end = "/" if len(folder) < len(path) else ""
        verdicts = (file.ignores(folder[start:] + end) for start, file in files)
        if step and next((each for each in verdicts if each is not None), False):
            return True
    return False


def _is_in_a_match(name: str, patterns: list[str], *, dots: bool = True) -> bool:
    steps = name.split("/")
    return len(steps) > len(patterns) and all(
        fnmatch(step, pattern) and (dots or step[0] != "." or pattern[:1] == ".")
        for step, pattern in zip(steps, patterns, strict=False)
    )


def _left_out(uses: Uses, cwd: str, state: ShellState) -> Iterator[str]:
    """The exclude patterns, normalised: `./a` as spelt, `/a` at the top, `a/` a folder."""
    for word in words_of(uses, "skip"):
        yield word.text
    for word in words_of(uses, "skip-folder"):
        yield f"{word.text}/"
    for word in words_of(uses, "skip-path"):
        # 7-Zip writes `!a` for a path, and `r!a` for a name anywhere.
        yield word.text[2:] if word.text[:2] == "r!" else f"./{word.text.removeprefix('!')}"
    for word in words_of(uses, "pick"):
        if word.text[:1] == "!":
            yield word.text[1:]
    for word in words_of(uses, "skip-list"):
        yield from (state.places.disk.text(state.places.locate(word.text, cwd)) or "").splitlines()


def _skips(pattern: str, secret: Secret) -> bool:
    pattern = pattern.replace("\\", "/").removeprefix("**/")
    is_anchored, is_folder = pattern.startswith(("/", "./")), pattern.endswith("/")
    spelt = posixpath.normpath(secret.spelt)
    spelt = secret.name if spelt[0] == "/" or ":" in spelt else spelt
    paths = [spelt, secret.name] if pattern[:1] == "/" else [spelt]
    pattern = posixpath.normpath(pattern).lstrip("/")
    for path in paths:
        steps = path.split("/")[: -1 if is_folder else None]
        for start in range(1 if is_anchored else len(steps)):
            ends = range(start + 1, len(steps) + 1)
            if any(fnmatch("/".join(steps[start:end]), pattern) for end in ends):
                return True
    return False
