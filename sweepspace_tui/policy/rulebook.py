"""The rules in force for one project, as they stand on disk at each judgement."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.policy.paths import this_machine
from sweepspace_tui.rules.own_computer import machine_of
from sweepspace_tui.rules.scope import Scope
from sweepspace_tui.rules.written import Rule, RuleSet
from sweepspace_tui.store.file_cache import FileCache
from sweepspace_tui.system import subprojects
from sweepspace_tui.system.paths import project_rules_file, rules_file

if TYPE_CHECKING:
    from sweepspace_tui.rules.judge import ActionJudge


class _RuleFile:
    def __init__(self, path: Path, *, from_project: bool) -> None:
        self._path, self._folder = path, str(path.parent)
        self._from_project = from_project
        self._cache = FileCache[tuple[Rule, ...]]()
        self._missing = False
        self._last: tuple[Rule, ...] = ()

    def current(self) -> tuple[Rule, ...]:
        # Most projects have no such folder, and to learn that from an exception is slower.
        if self._from_project and self._missing and not os.access(self._folder, os.F_OK):
            return ()
        return self._cache.get(self._path, self._read)

    def _read(self, path: Path) -> tuple[Rule, ...]:
        self._missing = _is_missing(path)
        self._last = () if self._missing else self._parse(path)
        return self._last

    def _parse(self, path: Path) -> tuple[Rule, ...]:
        # Most people have no rules file, and need not wait for pydantic.
        from sweepspace_tui.policy.rule_files import read_rules

        try:
            rules = read_rules(path, from_project=self._from_project)
        except FileProblem as problem:
            rules = [Rule(Do.ASK, str(path), problem.line, self._from_project, problem=problem)]
        if any(rule.problem for rule in rules):
            # The slip may be in a rule that blocked until now.
            kept = {rule.when for rule in rules if rule.do is Do.BLOCK}
            rules += [rule for rule in self._last if rule.do is Do.BLOCK and rule.when not in kept]
        return tuple(rules)


def _is_missing(path: Path) -> bool:
    """False for a file that cannot be reached, which must ask and not be ignored."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


class Rulebook:
    def __init__(self, root: Path, app_dir: Path) -> None:
        self.root = root
        self.user_file = rules_file(app_dir)
        self.project_file = project_rules_file(root)
        """Always the user's checkout: a bot's copy in its worktree decides nothing."""
        self._user = _RuleFile(self.user_file, from_project=False)
        self._project = _RuleFile(self.project_file, from_project=True)
        self._subprojects_file = str(subprojects.file_of(root))
        self._subprojects: dict[str, _RuleFile] = {}
        self._machine = this_machine(app_dir)
        self._judges: dict[Scope, ActionJudge] = {}
        self._latest: tuple[Scope, ActionJudge] | None = None

    async def judge(
        self, action: Action, scope: Scope, remembered: frozenset[str] = frozenset()
    ) -> Decision:
        """`remembered` holds the keys of the allowances that this bot was given."""
        import asyncio  # Slow to import, and `rules check` does not need it.

        decision = await asyncio.to_thread(self.judge_blocking, action, scope, remembered)
        if action.intent is Intent.SHELL and scope.confined and decision.do is not Do.BLOCK:
            folders = await asyncio.to_thread(self._open_folders, scope, remembered)
            return replace(decision, needs=replace(decision.needs, folders=folders))
        return decision

    async def in_force(self) -> RuleSet:
        import asyncio

        return await asyncio.to_thread(self.in_force_blocking)

    def judge_blocking(
        self, action: Action, scope: Scope, remembered: frozenset[str] = frozenset()
    ) -> Decision:
        try:
            latest = self._latest
            judge = latest[1] if latest and latest[0] is scope else self._judge_of(scope)
            return judge.decide(action, self._current(), remembered)
        except Exception:
            import logging

            logging.getLogger(__name__).exception("An action could not be judged")
            reason = "Sweepspace failed while judging this. Try a simpler form of it."
            return Decision(Do.BLOCK, "Could not be judged", reason)

    def in_force_blocking(self) -> RuleSet:
        return RuleSet(self._current())

    def _open_folders(self, scope: Scope, remembered: frozenset[str]) -> tuple[str, ...]:
        """What the user has let this bot read for good, so that its scripts may read it too."""
        keys = (key.partition(":") for key in remembered)
        found = [path for kind, _, path in keys if kind in ("read", "write")]
        for rule in self._current():
            is_for_files = not (rule.hosts or rule.intents) or Intent.FILE in rule.intents
            if rule.do is Do.ALLOW and not rule.ignored and rule.is_for(scope) and is_for_files:
                texts = (text.replace("\\", "/").rstrip("*") for text in rule.texts)
                named = filter(os.path.isabs, map(os.path.expanduser, texts))
                found += map(os.path.realpath, named)
        # A path that has become a link since the answer would open something else.
        same = (path for path in map(Path, found) if path.exists() and path.resolve() == path)
        return tuple(sorted(set(map(str, same))))

    def _current(self) -> tuple[Rule, ...]:
        rules = self._user.current() + self._project.current()
        if os.access(self._subprojects_file, os.F_OK):
            for folder in subprojects.read(self.root).known:
                if folder not in self._subprojects:
                    path = project_rules_file(self.root / folder)
                    self._subprojects[folder] = _RuleFile(path, from_project=True)
                rules += self._subprojects[folder].current()
        return rules

    def _judge_of(self, scope: Scope) -> "ActionJudge":
        # The parsers load here, in a thread, so that the first frame does not wait for them.
        from sweepspace_tui.rules.judge import ActionJudge

        machine = machine_of(scope) if scope.own_computer else self._machine
        judge = self._judges.get(scope) or ActionJudge(scope, machine)
        self._judges[scope], self._latest = judge, (scope, judge)
        return judge
