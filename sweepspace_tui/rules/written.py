"""The rules that people write in `rules.yaml`, and what each one matches."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sweepspace_tui.core.actions import Action, Do, Intent
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.patterns import regex
from sweepspace_tui.rules.concerns import TEXT, Effects, Finding, Span, Word
from sweepspace_tui.rules.places import ScopePaths
from sweepspace_tui.rules.scope import Scope
from sweepspace_tui.rules.web import host_of

_PROGRAM_SUFFIX = regex(r"\.(exe|cmd|bat|com|ps1)$")


def program_name(word: str) -> str:
    """Returns `git` for `C:\\Git\\GIT.EXE` or `/usr/bin/git`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return _PROGRAM_SUFFIX.sub("", name) if "." in name else name


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


@dataclass(frozen=True)
class Rule:
    """One entry of `rules.yaml`. An empty field matches anything; of several values, any does."""

    do: Do
    path: str
    line: int | None
    from_project: bool = False
    bots: tuple[str, ...] = ()
    intents: tuple[Intent, ...] = ()
    hosts: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    problem: FileProblem | None = None
    """Set where this stands in for a broken rule or file, and asks for all it might cover."""

    @property
    def ignored(self) -> bool:
        """Whether it is a project's `allow`, which has no effect."""
        return self.from_project and self.do is Do.ALLOW

    @property
    def when(self) -> str:
        """The conditions as shown to people: `bot: forge, text: npm`."""
        fields = {"bot": self.bots, "intent": self.intents, "host": self.hosts, "text": self.texts}
        given = [f"{name}: {' or '.join(values)}" for name, values in fields.items() if values]
        return ", ".join(given) or "anything"

    @cached_property
    def title(self) -> str:
        file = ".sweepspace/rules.yaml" if self.from_project else "Your rules.yaml"
        return f"{file}, line {self.line}" if self.line else file

    def is_for(self, scope: Scope) -> bool:
        """Whether it applies to this bot. To allow a project's bot, it must say `project:NAME`."""
        if not self.bots:
            return True
        name = slug(scope.bot)
        if not scope.project_file:
            return name in self._bot_names
        return f"project:{name}" in self._bot_names or (
            self.do is not Do.ALLOW and name in self._bot_names
        )

    @cached_property
    def _bot_names(self) -> set[str]:
        return {
            f"project:{slug(bot[8:])}" if bot.lower().startswith("project:") else slug(bot)
            for bot in self.bots
        }

    def find_match(self, action: Action, effects: Effects, places: ScopePaths) -> Span | None:
        """For `ask` and `block`: where it matches, in the action or in anything that it touches."""
        if self._has_intent(action.intent):
            addresses = (action.host or "", *(each for each, _ in effects.addresses))
            if not self.hosts or any(self._has_host(host_of(each)) for each in addresses):
                if not self.texts:
                    return 0, len(action.text)
                if found := self._anywhere.search(action.text):
                    return found.span()
                for words, span in effects.commands:
                    if self._is_among(words):
                        return span
        if not self.hosts and (self._has_intent(Intent.FILE) or self._has_intent(action.intent)):
            for path, span in effects.paths:
                name = places.within(path, places.folder)
                if (
                    not self.texts
                    or self._anywhere.search(path if name is None else name)
                    or self._holds(path, places)
                ):
                    return span
        if self._has_intent(Intent.READ):
            for address, span in effects.addresses:
                if self._has_host(host_of(address)) and self._anywhere.search(address):
                    return span
        return None

    def covers(self, action: Action, effects: Effects, places: ScopePaths) -> bool:
        """For `allow`: whether it matches the whole action."""
        if action.intent == "shell" and self.texts:
            for words, _ in effects.commands:
                if not self._leads(words):
                    return False
            return self._has_intent(action.intent) and not self.hosts and bool(effects.commands)
        return self._has_intent(action.intent) and bool(self.find_match(action, effects, places))

    def allows_finding(self, finding: Finding, action: Action, places: ScopePaths) -> bool:
        """For `allow`: whether it matches this one finding."""
        if not self._has_host(finding.host):
            return False
        if finding.path and self._has_intent(Intent.FILE) and self._holds(finding.path, places):
            return True
        if not self._has_intent(action.intent):
            return False
        if not self.texts:
            return True
        if action.intent is Intent.SHELL:
            return self._leads(finding.words)
        return action.intent is not Intent.FILE and any(
            re.match(rf"{re.escape(text)}(?![\w.-])", action.text, re.IGNORECASE)
            for text in self.texts
        )

    def _leads(self, words: Sequence[Word]) -> bool:
        """Whether a simple command starts with this rule's words."""
        name = words[0].text.lower() if words else ""
        name = _PROGRAM_SUFFIX.sub("", name) if "." in name else name
        for program, rest in self._commands:
            if words and name == program and tuple(map(TEXT, words[1 : len(rest) + 1])) == rest:
                return True
        return False

    @cached_property
    def _commands(self) -> list[tuple[str, tuple[str, ...]]]:
        split = map(str.split, self.texts)
        return [(_PROGRAM_SUFFIX.sub("", first.lower()), tuple(rest)) for first, *rest in split]

    def _has_intent(self, intent: Intent) -> bool:
        return not self.intents or intent in self.intents

    def _has_host(self, host: str) -> bool:
        return not self.hosts or any(
            host and (fnmatch.fnmatchcase(host, pattern) or host == pattern.removeprefix("*."))
            for pattern in self.hosts
        )

    def _holds(self, path: str, places: ScopePaths) -> bool:
        """Whether `text`, read as a file or folder, holds this real path."""
        folders = [text.replace("\\", "/").removesuffix("/**") for text in self.texts]
        return not folders or any(
            places.within(path, places.locate(each.removesuffix("/*"), places.folder)) is not None
            for each in folders
        )

    def _is_among(self, words: Sequence[Word]) -> bool:
        """Whether the rule's words occur in order, as `git push` does in `git -C . push`."""
        given = [program_name(words[0].text), *(word.text.lower() for word in words[1:])]
        for text in self.texts:
            rest = iter(given)
            if all(word in rest for word in text.lower().split()):
                return True
        return False

    @cached_property
    def _anywhere(self) -> re.Pattern[str]:
        return re.compile("|".join(map(_whole_words, self.texts)), re.IGNORECASE)


def _whole_words(text: str) -> str:
    """A pattern that matches `text` as whole words. A `*` is any part of one word."""
    pieces = [re.sub(r"(\\\s)+", r"\\s+", re.escape(each)) for each in text.split("*") if each]
    # Atomic groups keep a rule with many stars from taking exponential time.
    body = "".join(pieces[:1] + [rf"(?>\S{{0,200}}?{piece})" for piece in pieces[1:]])
    before = r"(?<!\w)" if text[0].isalnum() else ""
    return before + body + (r"(?!\w)" if text[-1].isalnum() else "")


class ApplicableRules:
    """The written rules that apply to one bot and one intent."""

    def __init__(self, written: tuple[Rule, ...], scope: Scope, intent: Intent) -> None:
        # A command's paths and addresses are matched as `file` and `read`.
        intents = {intent, Intent.FILE, Intent.READ}
        rules = [
            rule
            for rule in written
            if rule.is_for(scope) and (not rule.intents or intents.intersection(rule.intents))
        ]
        self.written = written
        self.strict = [rule for rule in rules if rule.do is not Do.ALLOW]
        self.allowing = [rule for rule in rules if rule.do is Do.ALLOW and not rule.ignored]


@dataclass(frozen=True)
class RuleSet:
    rules: tuple[Rule, ...] = ()
    """The user's, then the project's, with those that are ignored or stand in for a problem."""

    @property
    def problems(self) -> tuple[FileProblem, ...]:
        return tuple(rule.problem for rule in self.rules if rule.problem)
