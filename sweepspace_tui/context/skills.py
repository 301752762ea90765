"""Finds and reads skills. All of it blocks."""

import difflib
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from sweepspace_tui.context import front_matter, texts
from sweepspace_tui.context.front_matter import Form, Header
from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.core.text import one_line
from sweepspace_tui.store.file_cache import FileCache
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.agent_settings import claude_folder
from sweepspace_tui.system.paths import real

Scope = Literal["personal", "project"]

FILE = "SKILL.md"
MAX_SKILLS = 500
MAX_DEPTH = 6
MAX_NAME = 64
MAX_DESCRIPTION = 1536

_MAX_ENTRIES = 5000
_KEYS = ("name", "description", "when-to-use", "argument-hint", "arguments")
_SWITCHES = ("disable-model-invocation", "user-invocable")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_INLINE_COMMAND = regex(r"(?<!\S)!`|```!")
_HEADER_KEY = regex(r"^---[ \t]*\n(name|description) *:", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    scope: Scope
    path: Path
    """Its `SKILL.md`."""
    description: str = ""
    body: str = ""
    argument_hint: str = ""
    argument_names: tuple[str, ...] = ()
    for_models: bool = True
    """False with `disable-model-invocation`: only `/name` loads it."""
    for_users: bool = True
    """False with `user-invocable: false`: only a model loads it."""
    form: Form = "odd"
    problem: FileProblem | None = None
    """Why it is not in use: it cannot be read, or another of its name comes first."""
    warnings: tuple[FileProblem, ...] = ()
    """It is in use all the same."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def command(self) -> str:
        """What follows the `/`."""
        return handle(self.name)

    @property
    def has_commands(self) -> bool:
        """Whether its body has a `!` command, which Claude Code runs as it loads the skill."""
        return bool(_INLINE_COMMAND.search(self.body))

    @property
    def problems(self) -> tuple[FileProblem, ...]:
        return (self.problem,) if self.problem else self.warnings

    def facts(self, root: Path) -> dict[str, str]:
        """Its fields, as commands print them."""
        path = self.path.relative_to(root) if self.scope == "project" else self.path
        named = {"name": self.name, "description": self.description, "scope": self.scope}
        return named | {"path": path.as_posix(), "command": f"/{self.command}"}


def handle(name: str) -> str:
    return "-".join(name.casefold().split()).removeprefix("/")


def folders(root: Path) -> dict[Scope, Path]:
    """Where new skills are created."""
    return {"personal": claude_folder() / "skills", "project": root / ".claude" / "skills"}


def _searched(root: Path) -> Iterator[tuple[Scope, Path]]:
    """The folders that hold skills. Of two skills with one name, the earlier is used."""
    yield "personal", folders(root)["personal"]
    places = [*(root / name for name in reversed(subprojects.read(root).current)), root]
    for tool in (".claude", ".agents"):
        yield from (("project", place / tool / "skills") for place in places)
    yield "personal", Path.home() / ".agents" / "skills"


def lookup(skills: Sequence[Skill], name: str) -> Skill:
    """Finds a skill by its name, or else its folder's. Raises `UserError` if none is in use."""
    wanted = handle(name)
    usable = [skill for skill in skills if not skill.problem]
    for group in (usable, skills):
        matches = [skill for skill in group if skill.command == wanted]
        matches += [skill for skill in group if handle(skill.folder.name) == wanted]
        if matches and matches[0].problem:
            raise UserError(f"That skill cannot be used. {matches[0].problem}")
        if matches:
            return matches[0]
    close = difflib.get_close_matches(wanted[:MAX_NAME], [skill.command for skill in usable], 1)
    hint = f" Did you mean `{close[0]}`?" if close else ""
    raise NoSuchSkill(f"There is no skill `{one_line(name)[:MAX_NAME]}`.{hint}")


class NoSuchSkill(UserError):
    pass


class SkillScanner:
    """Lists the skills. Reads only the files that have changed since its last scan."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._cache = FileCache[Skill]()

    def scan(self) -> list[Skill]:
        seen: set[Path] = set()
        skills: list[Skill] = []
        in_use: dict[str, Skill] = {}
        files: set[Path] = set()
        for scope, folder in _searched(self._root):
            for found in _skill_files(scope, folder):
                if isinstance(found, Skill):
                    skills.append(found)
                elif (file := real(found)) not in files:
                    files.add(file)
                    seen.add(found)
                    skill = self._cache.get(found, partial(read, scope=scope))
                    if skill.problem:
                        skills.append(skill)
                    elif not _is_copy(skill, in_use.get(skill.command)):
                        skills.append(_ranked(skill, in_use))
        self._cache.keep_only(seen)
        return sorted(skills, key=lambda skill: skill.command)


def read(path: Path, scope: Scope) -> Skill:
    skill = Skill(path.parent.name, scope, path)
    try:
        text = texts.read_markdown(path, path.parent)
        if not text.strip():
            raise FileProblem(path, None, "it is empty. Write the skill's instructions in it.")
        header, body = front_matter.split(path, text)
        hidden, offered = (_switch(path, header, key) for key in _SWITCHES)
    except FileProblem as problem:
        return replace(skill, problem=problem)
    name, description = header.text("name"), header.text("description")
    described = f"{description or _first_paragraph(body)} {header.text('when-to-use')}"
    return replace(
        skill,
        name=name if 0 < len(name) <= MAX_NAME else skill.name,
        description=described.strip()[:MAX_DESCRIPTION],
        body=body.strip(),
        argument_hint=header.text("argument-hint"),
        argument_names=tuple(re.findall(r"[^\W\d][\w-]*", header.text("arguments"))),
        for_models=hidden is not True,
        for_users=offered is not False,
        form=header.form,
        warnings=tuple(_warnings(path, header, body)),
    )


def _skill_files(scope: Scope, folder: Path) -> Iterator[Path | Skill]:
    """Yields each `SKILL.md`, or a skill with a `problem` for what cannot be read."""

    def broken(place: Path, cause: str) -> Skill:
        return Skill(place.name, scope, place / FILE, problem=FileProblem(place, None, cause))

    pending, found, looked = deque([(folder, 0)]), 0, 0
    while pending and found < MAX_SKILLS and looked < _MAX_ENTRIES:
        place, depth = pending.popleft()
        looked += 1
        try:
            inside = texts.entries(place)
        except FileProblem as problem:
            yield broken(place, problem.cause)
            continue
        if depth and (file := texts.named(inside, FILE)):
            found += 1
            yield file
        elif depth and not os.path.exists(place):
            yield broken(place, "it links to nothing.")
        elif place.name.lower() == FILE.lower():
            yield broken(place, f"a skill needs a folder of its own: move it to NAME/{FILE}.")
        elif depth < MAX_DEPTH and place.name != "node_modules":
            pending += [(each, depth + 1) for each in inside if not each.name.startswith(".")]
    if pending:
        yield broken(folder, f"only its first {found} skills are read.")


def _is_copy(skill: Skill, first: Skill | None) -> bool:
    """Whether it equals `first`. Installers put one skill in the folders of several agents."""
    if first is None or skill.folder.name != first.folder.name:
        return False
    return (skill.description, skill.body) == (first.description, first.body)


def _ranked(skill: Skill, in_use: dict[str, Skill]) -> Skill:
    """Resolves a clash of names: the skill takes its folder's name, or gets a `problem`."""
    first = in_use.get(skill.command)
    folder = handle(skill.folder.name)
    if first and folder != handle(first.folder.name) and folder not in in_use:
        cause = f"{first.path} is also named `{skill.name}`, so this one goes by its folder's name."
        warning = FileProblem(skill.path, None, cause)
        skill = replace(skill, name=skill.folder.name, warnings=(*skill.warnings, warning))
    elif first:
        cause = f"it is not used, because the {first.scope} skill of this name comes first."
        return replace(skill, problem=FileProblem(skill.path, None, cause))
    in_use[skill.command] = skill
    return skill


def _switch(path: Path, header: Header, key: str) -> bool | None:
    word = header.text(key).partition("#")[0].strip().lower()
    if word and word not in (*_YES, *_NO):
        raise FileProblem(path, header.lines.get(key), f"`{key}` should be true or false.")
    return word in _YES if word else None


def _first_paragraph(body: str) -> str:
    for paragraph in re.split(r"\n\s*\n", body):
        if words := " ".join(re.sub(r"(?m)^ *(#+ |```.*|---+ *$)", "", paragraph).split()):
            return words
    return ""


def _warnings(path: Path, header: Header, body: str) -> Iterator[FileProblem]:
    """Reports misspelt keys and a misplaced header. Other tools' keys are ignored."""
    known = (*_KEYS, *_SWITCHES)
    for key, line in header.lines.items():
        close = [] if key in known else difflib.get_close_matches(key[:MAX_NAME], known, 1, 0.75)
        if close and close[0] not in header.values:
            yield FileProblem(path, line, f"`{key}` is ignored. Did you mean `{close[0]}`?")
    if len(header.text("name")) > MAX_NAME:
        cause = f"the name is longer than {MAX_NAME} characters, so the folder's stands in."
        yield FileProblem(path, header.lines.get("name"), cause)
    if not header.values and (stray := _HEADER_KEY.search(body[:500])):
        line = body.count("\n", 0, stray.start()) + 1
        yield FileProblem(path, line, "a header counts only if the file starts with its `---`.")
