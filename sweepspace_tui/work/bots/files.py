"""A bot's Markdown file: reading it, and changing it without disturbing the rest. It blocks."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sweepspace_tui.context.front_matter import CLOSING, OPENING
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.rules.written import slug
from sweepspace_tui.store import yaml_edits
from sweepspace_tui.store.user_files import MAX_BYTES, Document, read_text
from sweepspace_tui.work.bots.bot import Bot, FrontMatter, Home

TAKEN_NAMES = ("scout", "forge", "warden", "ledger", "crew", "user", "sweepspace")
"""Names that rules, remembered answers and Team chat already use."""


def read(path: Path, home: Home) -> Bot:
    """Reads a bot's file. One that cannot be used gives a bot with a `problem`."""
    try:
        return parse(path, home, read_text(path))
    except FileProblem as problem:
        return Bot(slug(path.stem), home, path, problem=problem)


def parse(path: Path, home: Home, text: str) -> Bot:
    bot = Bot(slug(path.stem), home, path, text)
    try:
        if bot.name in TAKEN_NAMES:
            raise FileProblem(path, None, f"the name `{bot.name}` is taken. Rename the file.")
        if len(text.encode()) > MAX_BYTES:
            raise FileProblem(path, None, f"it is larger than {MAX_BYTES // 1024} KB.")
        if not text.strip():
            raise FileProblem(path, None, "it is empty. Write the bot's role in it.")
        opening, front, body = _split(path, text)
        document = Document(path, ("\n" * opening.count("\n") + front).encode())
        settings = document.validate(FrontMatter, {} if document.data is None else document.data)
    except FileProblem as problem:
        return replace(bot, problem=problem)
    return replace(bot, settings=settings, role=body.strip())


def changed(path: Path, text: str, fields: Mapping[str, Any], role: str | None = None) -> str:
    """Returns the file with new fields, where None removes one. Order and comments stay."""
    opening, front, body = _split(path, text)
    try:
        for key, value in fields.items():
            front = yaml_edits.with_value(front, [key], value)
    except yaml_edits.UnsafeEdit as error:
        raise FileProblem(path, None, str(error)) from None
    body = body if role is None else f"{role.strip()}\n"
    return (opening or "---\n") + f"{front}---\n{body}"


def _split(path: Path, text: str) -> tuple[str, str, str]:
    opening = OPENING.match(text)
    if not opening:
        # Or the limits in it would pass for a role, and the bot would have every default.
        stray = re.search(r"(?im)^(where|tools|budget) *:.*\n(.+\n)*?\s*---", text[:2000])
        if stray:
            line = text.count("\n", 0, stray.start()) + 1
            raise FileProblem(path, line, "settings count only if the file starts with `---`.")
        return "", "", text
    closing = CLOSING.search(text, opening.end())
    if not closing:
        line = opening[0].count("\n")
        raise FileProblem(path, line, "the settings that start here need a closing `---` line.")
    return opening[0], text[opening.end() : closing.start()], text[closing.end() :]
