"""Finds risks in a change without a model. A flag never quotes a value."""

import asyncio
import re
from pathlib import PurePosixPath

from sweepspace_tui.git import git_crypt
from sweepspace_tui.git.diffs import Diff
from sweepspace_tui.git.listing import plain_path

SCANNED_BYTES = 16 * 1024 * 1024
MOST_FLAGS = 50
LOOSENS = "changes how the checks are set up"

_CONTROLS = {
    "the project's checks": r"sweep\.ya?ml|\.worktreeinclude",
    "git hooks": r"\.husky|\.githooks|\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.ya?ml",
    "what runs in CI": r"\.github/(workflows|actions)|\.gitlab-ci\.yml",
    "rules or settings for agents": (
        r"\.sweepspace(?!/team/)|\.(claude|opencode|codex|gemini|kimi|agents|cursor|cursorrules)"
        r"|\.mcp\.json|opencode\.jsonc?|\.aider\.conf\.ya?ml|\.vscode/mcp\.json"
        r"|(?-i:(SWEEP|CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md)|^(sweep|claude|agents)\.md"
    ),
}
_KEYS = {
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    "an access token": (
        r"\b(sk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|npm|pypi|hf)[-_](?=[\w-]{0,99}\d)"
        r"(?=[\w-]{0,99}([A-Z]|[0-9a-f]{24}))[\w-]{20,}|\b(AKIA|ASIA)[A-Z0-9]{16}\b"
        r"|\bAIza[\w-]{30,}|\beyJ[\w-]{8,999}\.eyJ[\w-]{8,999}\.[\w-]{16,}"
    ),
    "a password in an address": (
        r"://[^\s/:@]{1,99}:(?![$<{%*])[^\s/@]{8,99}@(?!localhost|127\.|[\w.]{0,99}example)"
    ),
    "a password or key": (
        r"(?i:passw(or)?d|secret|token|api_?key|[a-z]_key)[\"']? {0,9}[:=] {0,9}[\"']"
        r"(?=[\w+/=!@#-]{0,99}\d)(?=[\w+/=!@#-]{0,99}[A-Za-z])[\w+/=!@#-]{16,200}[\"']"
    ),
}
_MADE_UP = re.compile(r"example|dummy|fake|changeme|your[-_]|x{6}|placeholder", re.IGNORECASE)
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


async def flags_in(diff: Diff) -> tuple[str, ...]:
    """Returns the risks in a diff of two commits, each as `path:line: what`."""
    found = [
        f"{plain_path(path)}: {what}"
        for file in diff.files
        for path in dict.fromkeys((file.old_path, file.path))
        if (what := controlled_by(path))
    ]
    for file in diff.files:
        if await diff.is_secret(file):
            found.append(f"{plain_path(file.path)}: is a secret file")
    found += [f"{plain_path(path)}: is no longer encrypted" for path in await _decrypted(diff)]
    patch = await diff.patch(limit=SCANNED_BYTES)
    keys = await asyncio.to_thread(keys_in, patch.text)
    found += [f"{path}:{line}: holds what looks like {what}" for path, line, what in keys]
    history = await diff.repository.git.first_bytes(
        SCANNED_BYTES, "log", "-p", "--format=", "--no-color", "--no-ext-diff", "--no-textconv",
        "--no-show-signature", "--dst-prefix=b/", f"{diff.old}..{diff.new}",
    )  # fmt: skip
    earlier = await asyncio.to_thread(keys_in, history.decode(errors="replace"))
    for path in sorted({key[0] for key in earlier} - {key[0] for key in keys}):
        found.append(f"{path}: an earlier commit holds what looks like a key. A squash drops it")
    if patch.cut or len(history) > SCANNED_BYTES:
        found.insert(0, f"Only the first {SCANNED_BYTES >> 20} MB were searched for keys")
    return tuple(found[:MOST_FLAGS])


async def _decrypted(diff: Diff) -> list[str]:
    """Files that git-crypt should encrypt, and that the change stores or moves as plain text."""
    stored = {it.path: it for it in diff.files if it.status != "deleted"}
    covered = await git_crypt.among(diff.repository, [it.path for it in diff.files])
    # A file that moves out of an encrypted folder no longer looks like its old self to git.
    gone = {PurePosixPath(path).name for path in covered - stored.keys()}
    return [
        path
        for path, file in stored.items()
        if (path in covered or (file.status == "added" and PurePosixPath(path).name in gone))
        and "link" not in file.kind
        and "submodule" not in file.kind
        and not git_crypt.is_encrypted(await diff.blob(file, len(git_crypt.HEADER), old=False))
    ]


def controlled_by(path: str) -> str:
    for what, pattern in _CONTROLS.items():
        if re.search(rf"(^|/)({pattern})(/|$)", path, re.IGNORECASE):
            return f"changes {what}"
    return ""


def keys_in(patch: str) -> list[tuple[str, int, str]]:
    """The path, line and kind of each key in the lines that a patch adds."""
    found, path, number = [], "", 0
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            number = 0
        elif hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif not number and line.startswith("+++ "):
            path = plain_path(line[4:].rstrip("\t").strip('"').removeprefix("b/"))
        elif number and line.startswith(("+", " ")):
            if line[0] == "+" and (what := key_in(line)):
                found.append((path, number, what))
            number += 1
    return found


def key_in(text: str) -> str:
    """The kind of the first key, or nothing."""
    for what, shape in _KEYS.items():
        if any(not _MADE_UP.search(key[0]) for key in re.finditer(shape, text)):
            return what
    return ""
