"""One project's rules file and skills, as they are on disk."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.context import folder_rules, invoking, rules_file, skills, texts
from sweepspace_tui.context.folder_rules import FolderRules
from sweepspace_tui.context.rules_file import NAMES, Rules
from sweepspace_tui.context.skills import Scope, Skill, SkillScanner
from sweepspace_tui.core.errors import FileProblem, UserError, file_access
from sweepspace_tui.core.events import Event, Events
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.core.text import one_line
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.paths import project_key

_SKILL_NAME = regex(r"(?!(con|prn|aux|nul|(com|lpt)\d)$)[a-z0-9]+(-[a-z0-9]+)*")
_NEW_SKILL = """\
---
{header}---

# {name}

## Instructions

1. Replace these lines with the steps to take.
"""


@dataclass(frozen=True)
class ContextChanged(Event):
    """The rules, the choice of the active file, or a skill has changed."""


class AlreadyThere(UserError):
    """Saving would replace a file."""


class Context:
    """A project's rules and skills, as of the last `refresh`. That is cheap: call it before use."""

    def __init__(self, root: Path, preferences: Preferences, events: Events) -> None:
        self.root = root
        self.rules = Rules()
        """The active file."""
        self.all_rules = FolderRules()
        self.skills: list[Skill] = []
        """By name, those with a `problem` too."""
        self._preferences, self._events = preferences, events
        self._choice = f"rules_file.{project_key(root)}"
        self._scanner = SkillScanner(root)
        self._looking = asyncio.Lock()

    @property
    def usable_skills(self) -> list[Skill]:
        return [skill for skill in self.skills if not skill.problem]

    @property
    def problems(self) -> list[FileProblem]:
        of_skills = (each for skill in self.skills for each in skill.problems)
        return [*self.rules.problems, *self.all_rules.problems, *of_skills]

    async def refresh(self) -> None:
        async with self._looking:
            before = self._state()
            chosen = await self._preferences.get(self._choice)
            self.rules, self.all_rules, self.skills = await asyncio.to_thread(
                self._look, chosen if isinstance(chosen, str) else None
            )
            changed = before != self._state()
        if changed:
            self._events.emit(ContextChanged())

    async def choose(self, name: str | None) -> None:
        """Sets the active rules file. None goes back to the first of `NAMES` that exists."""
        await self.refresh()
        if name is not None:
            by_case = {each.lower(): each for each in NAMES}
            if name.lower() not in by_case:
                raise UserError(f"`{one_line(name)}` is not a rules file. Use {', '.join(NAMES)}.")
            name = by_case[name.lower()]
            if name not in self.rules.present:
                raise UserError(f"This project has no {name}.")
        await self._preferences.set(self._choice, name)
        await self.refresh()

    async def check_message(self, text: str) -> None:
        """Raises `UserError` for a `/name` whose skill the user cannot start."""
        await self.refresh()
        invoking.parse(self.skills, text)

    async def save_rules(self, text: str, *, overwrite: bool = False) -> Path:
        """Writes `SWEEP.md` and makes it the active file. Raises `AlreadyThere`."""
        path = await asyncio.to_thread(self._save_rules, f"{text.rstrip()}\n".encode(), overwrite)
        await self.choose(None)
        return path

    async def create_skill(self, name: str, description: str, scope: Scope) -> Skill:
        name, description = skills.handle(name), " ".join(description.split())
        if not _SKILL_NAME.fullmatch(name) or len(name) > skills.MAX_NAME:
            raise UserError(
                f"A skill's name is up to {skills.MAX_NAME} letters, digits and hyphens, "
                "such as create-pr."
            )
        if not description:
            raise UserError("Describe when to use the skill. Models choose it by that.")
        await self.refresh()
        for skill in self.skills:
            if name in (skill.command, skills.handle(skill.folder.name)):
                raise AlreadyThere(f"There is a {skill.scope} skill `{name}` already.")
        import yaml  # Slow to import.

        header = {"name": name, "description": description}
        front = yaml.safe_dump(header, sort_keys=False, allow_unicode=True, width=10_000)
        path = skills.folders(self.root)[scope] / name / skills.FILE
        await asyncio.to_thread(_create, path, _NEW_SKILL.format(header=front, name=name).encode())
        await self.refresh()
        return await asyncio.to_thread(skills.read, path, scope)

    def _look(self, chosen: str | None) -> tuple[Rules, FolderRules, list[Skill]]:
        active, opened = rules_file.find(self.root, chosen), subprojects.read(self.root).current
        return active, folder_rules.at_start(self.root, active.parts, opened), self._scanner.scan()

    def _state(self) -> object:
        rules = self.rules
        listed = [(skill.path, skill.name, skill.description, skill.body) for skill in self.skills]
        offered = [(each.for_models, each.for_users, each.argument_hint) for each in self.skills]
        problems, parts = list(map(str, self.problems)), self.all_rules.project
        return rules.present, rules.chosen, rules.path, parts, listed, offered, problems

    def _save_rules(self, content: bytes, overwrite: bool) -> Path:
        path = texts.named(texts.entries(self.root), NAMES[0]) or self.root / NAMES[0]
        if not overwrite or not path.is_file() or path.is_symlink():
            # Through a link, this would replace a file that the user was not asked about.
            if overwrite and path.is_symlink():
                path.unlink()
            _create(path, content)
            return path
        with file_access(path, "written"):
            write_atomically(path, content)
        return path


def _create(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError as error:
        raise AlreadyThere(f"{error.filename} is there already.") from None
    except OSError as error:
        raise FileProblem(path, None, f"it cannot be written ({error.strerror}).") from None
