"""Reads every file that people write, as the workspace would, and runs nothing in them."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path

from sweepspace_tui.checks.config import misspelt_keys, read_config
from sweepspace_tui.context import folder_rules, prompts, rules_file, skills
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.events import Events
from sweepspace_tui.policy.rule_files import read_rules
from sweepspace_tui.store.settings import Settings, SettingsFile
from sweepspace_tui.store.user_files import load
from sweepspace_tui.system import paths, subprojects
from sweepspace_tui.ui.keys.user_keys import UserKeys
from sweepspace_tui.ui.themes.catalog import ThemeCatalog
from sweepspace_tui.work.bots import scanner


def broken_files(folder: Path) -> list[FileProblem]:
    """Returns the faults in the user's files and the project's, apart from agent files."""
    root = paths.find_project(folder)
    bots = scanner.BotScanner(root).scan().values()
    opened = subprojects.read(root)
    project_rules = [paths.project_rules_file(root / name) for name in ("", *opened.known)]
    return [
        *_raised(lambda: load(paths.settings_file(), Settings)),
        *_raised(lambda: prompts.read_prompts(paths.prompts_file())),
        *_of_rules(paths.rules_file()),
        *ThemeCatalog(paths.themes_dir()).read_again().problems.values(),
        *asyncio.run(_of_keys()),
        *(_raised(lambda: read_config(root)) or misspelt_keys(root)),
        *(problem for file in project_rules for problem in _of_rules(file)),
        *(bot.problem for bot in bots if bot.problem),
        *rules_file.find(root, None).problems,
        *folder_rules.at_start(root, (), opened.current).problems,
        *(problem for skill in skills.SkillScanner(root).scan() for problem in skill.problems),
    ]


def _raised(read: Callable[[], object]) -> Iterable[FileProblem]:
    try:
        read()
    except FileProblem as problem:
        return [problem]
    return []


async def _of_keys() -> Iterable[FileProblem]:
    settings = SettingsFile(paths.settings_file(), Events())
    await settings.reload()
    keys = UserKeys(paths.keys_file(), settings, lambda: None)
    await keys.read()
    if keys.file.overrides:
        await keys.learn_all()
    return keys.problems()


def _of_rules(path: Path) -> Iterable[FileProblem]:
    try:
        return [rule.problem for rule in read_rules(path, from_project=False) if rule.problem]
    except FileProblem as problem:
        return [problem]
