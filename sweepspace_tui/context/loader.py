"""Hands one agent the skills that it or its user asks for. It reads, and never runs anything."""

import asyncio
import os
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, Field

from sweepspace_tui.context import briefing, invoking, skills, texts
from sweepspace_tui.context.context import Context
from sweepspace_tui.context.invoking import Invocation
from sweepspace_tui.context.skills import NoSuchSkill, Skill
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.core.typed_tools import TypedTool
from sweepspace_tui.system.paths import real

PAGE_BYTES = 30_000
"""Agents cut a tool's result at about 40 KB."""
_FILES_NAMED = 60
_FOLDERS_SEARCHED = 200


class _LoadArguments(BaseModel):
    name: str = Field(description="The skill's name")
    arguments: str = Field(default="", description="What the user gave with it, if anything")
    file: str = Field(default="", description="A file in its folder, such as docs/forms.md")
    page: int = Field(default=1, ge=1)


class Loader:
    def __init__(self, context: Context, folder: Path) -> None:
        """`folder` is where the agent works. Skills always come from the user's own checkout."""
        self.tool: Tool = TypedTool(
            briefing.TOOL,
            "Get the instructions of one of the user's skills, or with `file` another file of "
            "that skill. It needs no approval, and runs nothing.",
            _LoadArguments,
            self._load,
        )
        self._context, self._folder = context, folder
        self._invoked: dict[str, str] = {}

    def invoke(self, message: str) -> Invocation | None:
        """Parses a message of the user's, and lets the model load the skill that it names."""
        if invocation := invoking.parse(self._context.skills, message):
            self._invoked[invocation.skill.command] = invocation.arguments
        return invocation

    def expansion(self, message: str) -> str:
        """The skill's text to append to a `/name` message. Empty for any other message."""
        try:
            invocation = self.invoke(message)
            return f"\n\n{invoking.instructions(invocation, self._folder)}" if invocation else ""
        except UserError as error:
            return f"\n\nThe skill was not loaded, so tell the user this: {error}"

    async def _load(self, asked: _LoadArguments) -> str:
        await self._context.refresh()
        skill = self._find(asked.name)
        text = await asyncio.to_thread(_side_file, skill, asked.file)
        if text is None:
            if not (skill.for_models or skill.command in self._invoked):
                raise UserError(
                    f"Only the user can start this skill. Ask them to send `/{skill.command}`, "
                    "and do not read its file another way."
                )
            arguments = asked.arguments or self._invoked.get(skill.command, "")
            text = invoking.instructions(Invocation(skill, arguments), self._folder)
        return _page(text, asked.page)

    def _find(self, name: str) -> Skill:
        try:
            return skills.lookup(self._context.skills, name)
        except NoSuchSkill:
            # Its suggestion might name a skill that models are not shown.
            names = [each.command for each in self._context.usable_skills if each.for_models]
            known = f"The skills are: {', '.join(names)}." if names else "Go on without one."
            raise UserError(f"There is no such skill. {known}") from None


def _side_file(skill: Skill, name: str) -> str | None:
    """Reads another file in the skill's folder. None if `name` is the skill's own file."""
    name = name.strip().replace("\\", "/").replace("\0", "")
    if name.lower() in ("", skills.FILE.lower()):
        return None
    path = Path(os.path.normpath(skill.folder / name))
    # Some people link a skill file by file, so that the real folder is that of its SKILL.md.
    homes = (real(skill.folder), real(skill.path).parent)
    is_named_inside = any(path.is_relative_to(home) for home in (skill.folder, homes[0]))
    if not (is_named_inside and any(real(path).is_relative_to(home) for home in homes)):
        raise UserError("That is outside the skill's folder. Use your own tools for other files.")
    if not os.path.isfile(path):
        files = ", ".join(_files(skill)) or "none"
        raise UserError(f"The skill has no such file. Its other files: {files}.")
    return None if real(path) == real(skill.path) else texts.read_text(path) or "(empty)"


def _files(skill: Skill) -> list[str]:
    found: list[Path] = []
    for folder, below, names in islice(os.walk(skill.folder), _FOLDERS_SEARCHED):
        below[:] = sorted(name for name in below if name[0] != "." and name != "node_modules")
        found += [Path(folder, name) for name in sorted(names)[:_FILES_NAMED]]
    shown = (path for path in found if path != skill.path and not texts.is_private(path))
    return [path.relative_to(skill.folder).as_posix() for path in islice(shown, _FILES_NAMED)]


def _page(text: str, number: int) -> str:
    pages = []
    while text:
        page = text[:PAGE_BYTES].encode(errors="replace")[:PAGE_BYTES].decode(errors="ignore")
        if len(page) < len(text):
            page = page[: page.rfind("\n", len(page) // 2) + 1 or None]
        pages.append(page)
        text = text[len(page) :]
    if number > len(pages):
        raise UserError(f"The last page is {len(pages)}.")
    more = f"\n[Page {number} of {len(pages)}. Call again with page={number + 1} for the rest.]"
    return pages[number - 1] + (more if number < len(pages) else "")
