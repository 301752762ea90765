"""Reads tasks from a Markdown list. No I/O."""

import re
import textwrap
from dataclasses import dataclass

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.text import without_escapes
from sweepspace_tui.work.crew.texts import checked

MAX_TASKS = 200
_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s*")
_CHECKBOX = re.compile(r"\[([ xX]?)\](?:\s+|$)")
_FRONT_MATTER = re.compile(r"---[ \t]*\n\w+:.*?\n---[ \t]*\n", re.DOTALL)
# As word processors and chat programs write a bullet.
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣–][ \t]", re.MULTILINE)


@dataclass(frozen=True)
class NewTask:
    title: str
    body: str


def parse(text: str, name: str) -> list[NewTask]:
    """One task for each unticked top-level item. The lines below an item are its details.

    Raises `FileProblem`, which calls the text `name`.
    """
    from markdown_it import MarkdownIt  # Slow to import.

    text = re.sub(r"\r\n?", "\n", without_escapes(text.removeprefix("\ufeff")).replace("\xa0", " "))
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    text = _BULLET.sub(r"\1- ", textwrap.dedent(text))
    lines, tasks, ticked = text.split("\n"), list[NewTask](), False
    for token in MarkdownIt().disable("inline").parse(text):
        if token.type != "list_item_open" or token.level != 1 or not token.map:
            continue
        first, *rest = (line.rstrip() for line in lines[token.map[0] : token.map[1]])
        title = _MARKER.sub("", first, count=1)
        if box := _CHECKBOX.match(title):
            title = title[box.end() :]
            if box[1].strip():
                ticked = True
                continue
        body = textwrap.dedent("\n".join(rest).expandtabs(4))
        if not (title or body.strip()):
            continue
        try:
            if len(tasks) == MAX_TASKS:
                raise UserError(f"A list can have {MAX_TASKS} tasks.")
            tasks.append(NewTask(*checked(title, body)))
        except UserError as error:
            raise FileProblem(name, token.map[0] + 1, f"{error} Nothing was added.") from None
    if not tasks:
        cause = "every item is ticked." if ticked else "it has no list. Start each task with `- `."
        raise FileProblem(name, None, cause)
    return tasks
