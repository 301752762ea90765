"""Decides an action, in this order: blocks, safety asks, written rules, answers, defaults."""

from dataclasses import replace
from functools import cache
from operator import attrgetter
from pathlib import Path

from sweepspace_tui.core.actions import Action, Allowance, Decision, Do, Intent, Needs
from sweepspace_tui.rules import modes, web
from sweepspace_tui.rules.concerns import (
    Access,
    Concern,
    Effects,
    Finding,
    Reach,
    Span,
    merged,
    quoted,
)
from sweepspace_tui.rules.containment import is_contained
from sweepspace_tui.rules.places import MAX_PATH, ScopePaths
from sweepspace_tui.rules.scope import MachinePaths, Scope
from sweepspace_tui.rules.shell.reading import find_effects
from sweepspace_tui.rules.summaries import summarize
from sweepspace_tui.rules.windows_confinement import find_unconfinable
from sweepspace_tui.rules.written import ApplicableRules, Rule
from sweepspace_tui.system.paths import short_path

MAX_COMMAND = 200_000
_REASONS_SHOWN = 3
_SHELL = Intent.SHELL
_RANK = attrgetter("concern.rank")
_EVERY_STEP = "This bot asks before every command and file in this run."
_CONTAINED = "Confined, or can be put back"
_EDITING = Decision(Do.ALLOW, "Editing project files")
_OWN_SITE = Decision(Do.ALLOW, "A site that this run serves")
_DEFAULTS = dict.fromkeys(Intent, Decision(Do.ALLOW, "Browsing")) | {
    Intent.FILE: Decision(Do.ALLOW, "Reading the project"),
    Intent.SHELL: Decision(Do.ALLOW, "Running commands in the project"),
    Intent.READ: Decision(Do.ALLOW, "Reading the web"),
    Intent.MCP: Decision(Do.ALLOW, "Lookups in your MCP servers"),
}


class ActionJudge:
    """Judges the actions of one scope."""

    def __init__(self, scope: Scope, machine: MachinePaths) -> None:
        self._scope = scope
        self._places = ScopePaths(scope, machine)
        # File tools run in the brain's own process, where `/tmp` is the real one.
        self._unconfined_places = self._places
        if scope.confined:
            self._unconfined_places = ScopePaths(replace(scope, confined=False), machine)
        self._is_restricted = modes.rules_out_anything(scope)
        self._relevant: dict[Intent, ApplicableRules] = {}

    def decide(
        self, action: Action, written: tuple[Rule, ...], remembered: frozenset[str]
    ) -> Decision:
        decision = self._decide(action, written, remembered)
        if not self._scope.ask_all or action.intent not in (Intent.SHELL, Intent.FILE):
            return decision
        if decision.do is Do.ALLOW:
            decision = Decision(Do.ASK, "Asking at every step", needs=decision.needs)
        if decision.do is Do.ASK:
            decision = replace(decision, reason=f"{decision.reason} {self._scope.ask_all}".lstrip())
        return replace(decision, allowances=(), no_always=decision.no_always or _EVERY_STEP)

    def _decide(
        self, action: Action, written: tuple[Rule, ...], remembered: frozenset[str]
    ) -> Decision:
        intent, places, effects = action.intent, self._places, Effects()
        limit = MAX_COMMAND if intent is _SHELL else MAX_PATH
        if len(action.text) > limit or (action.cwd and len(action.cwd) > MAX_PATH):
            reason = f"It is longer than {limit:,} characters. Send it in smaller pieces."
            return Decision(Do.BLOCK, "Too long to judge", reason)
        if intent is _SHELL:
            cwd = _start(action.cwd, places) if action.cwd else places.folder
            find_effects(action.text, action.shell, cwd, places, effects)
            if self._scope.confined and places.machine.windows:
                find_unconfinable(action.text, effects)
        else:
            self._find_tool_effects(action, effects)
            if refusal := self._unseen_temp(action, effects):
                return refusal
        findings, contained = effects.findings, None
        rules = self._relevant.get(intent)
        if rules is None or rules.written != written:
            rules = self._relevant[intent] = ApplicableRules(written, self._scope, intent)
        if findings and is_contained(findings, places, has_strict_rules=bool(rules.strict)):
            contained = [each for each in findings if each.reach is not Reach.TEMP]
            findings = effects.findings = []
        if self._is_restricted and (refusal := modes.refusal(action, effects, places)):
            return refusal
        caught = self._strictest(action, effects, rules.strict) if rules.strict else None
        if caught and caught[0].do is Do.BLOCK:
            rule, span = caught
            reason = f"A rule blocks this ({rule.when}). Do not look for another way to do it."
            return Decision(Do.BLOCK, rule.title, reason, spans=(span,))
        if not (findings or caught or contained or effects.signs_in):
            # The defaults would allow it too, but the log names the rule that its user wrote.
            for rule in rules.allowing:
                if rule.covers(action, effects, places):
                    return Decision(Do.ALLOW, rule.title)
            return _default(action)

        if len(findings) > 1:
            findings.sort(key=_RANK)
        needs = _needs(contained or findings, effects)
        if findings and findings[0].concern.safety:
            return _ask(findings, effects, needs)
        if caught:
            return _ask_by_rule(*caught, findings, needs)
        answers = [self._answer(each, action, rules.allowing, remembered) for each in findings]
        unanswered = [each for each, by in zip(findings, answers, strict=True) if not by]
        # A server is such code itself, and its card says what that opens.
        opens = any(each.opens not in ("", "loopback") for each in findings)
        if self._scope.confined and effects.runs_more and opens:
            shared = "The rest of this command line would get out of the confinement with it."
            opening = [each for each in findings if each.opens or each in unanswered]
            asked = _ask(opening, effects, needs)
            reason = f"{asked.reason} {shared}"
            return replace(asked, reason=reason, allowances=(), no_always=shared)
        if unanswered:
            return _ask(unanswered, effects, needs)
        usual = _CONTAINED if contained else _default(action).rule
        return Decision(Do.ALLOW, answers[0] if answers else usual, needs=needs)

    def _unseen_temp(self, action: Action, effects: Effects) -> Decision | None:
        """Refuses a file tool's use of a confined shell's `/tmp`, which no yes could show it."""
        places = self._places
        if not (self._scope.confined and self._scope.worktree and action.intent is Intent.FILE):
            return None
        outside = [path for path, _ in effects.paths if places.within(path, places.folder) is None]
        if not any(map(places.is_own_temp, outside)):
            return None
        reason = "Only your commands see that folder. A command may read or write the file."
        return Decision(Do.BLOCK, "Temporary files of commands", reason)

    def _find_tool_effects(self, action: Action, effects: Effects) -> None:
        places = self._unconfined_places
        cwd = _start(action.cwd, places) if action.cwd else places.folder
        whole = 0, len(action.text)
        if action.intent is Intent.MCP:
            effects.findings += [_changing_tool(action.text)] if action.write else []
        elif action.intent is Intent.FILE or action.text.lstrip()[:5].lower() == "file:":
            access: Access = "write" if action.write else "read"
            places.touch(action.text.strip().replace("\\", "/"), cwd, access, whole, effects)
        elif action.intent is Intent.READ:
            web.visit(action.text, whole, effects)
        else:
            web.use_page(action, effects)

    def _strictest(
        self, action: Action, effects: Effects, rules: list[Rule]
    ) -> tuple[Rule, Span] | None:
        asking = None
        for rule in rules:
            if span := rule.find_match(action, effects, self._places):
                if rule.do is Do.BLOCK:
                    return rule, span
                asking = asking or (rule, span)
        return asking

    def _answer(
        self, finding: Finding, action: Action, rules: list[Rule], remembered: frozenset[str]
    ) -> str:
        """The name of the rule or the remembered answer that allows a finding, if any does."""
        for rule in rules:
            if rule.allows_finding(finding, action, self._places):
                return rule.title
        if remembered and finding.path:
            known = self._places.is_remembered(finding, remembered)
        else:
            known = bool(finding.allowance and finding.allowance.key in remembered)
        return "Always allow" if known else ""


def _start(cwd: str, places: ScopePaths) -> str:
    return places.locate(cwd.replace("\\", "/"), places.folder)


def _default(action: Action) -> Decision:
    if action.own_site:
        return _OWN_SITE
    return _EDITING if action.write and action.intent is Intent.FILE else _DEFAULTS[action.intent]


def _changing_tool(name: str) -> Finding:
    reason = f"The server does not say that {quoted(name)} only looks things up."
    allowance = Allowance(f"mcp:{name}", f"use the tool {name}")
    return Finding(Concern.MCP, reason, (0, len(name)), allowance, wish=allowance.label)


def _ask(findings: list[Finding], effects: Effects, needs: Needs) -> Decision:
    first = findings[0]
    concern, no_always = first.concern, ""
    allowances: tuple[Allowance, ...] = ()
    spans: tuple[Span, ...]
    if concern.safety:
        no_always = f"“{concern.title}” is a safety ask, which asks every time."
    elif all(each.allowance for each in findings):
        allowances = tuple({f.allowance.key: f.allowance for f in findings if f.allowance}.values())
    else:
        no_always = "This is too broad to remember."
    reason, spans = first.reason, (first.span,)
    if len(findings) > 1:
        reason, spans = _reasons(findings), merged([each.span for each in findings])
    summary = summarize(findings, effects, reason)
    return Decision(
        Do.ASK, concern.title, reason, concern.safety, spans, allowances, no_always, needs, summary
    )


def _ask_by_rule(rule: Rule, span: Span, findings: list[Finding], needs: Needs) -> Decision:
    if rule.problem:
        reason = f"{rule.problem} Until that is mended, whatever it might cover asks."
    else:
        reason = f"A rule asks for this ({rule.when})."
    file = short_path(Path(rule.path))
    return Decision(
        Do.ASK,
        rule.title,
        f"{reason} {_reasons(findings)}".rstrip(),
        spans=merged([span, *(each.span for each in findings)]),
        no_always=f"A rule outranks a remembered answer. Change it in {quoted(file, 200)}.",
        needs=needs,
    )


def _reasons(findings: list[Finding]) -> str:
    """Joins the findings' reasons, one of each kind first, so that many files hide no push."""
    firsts = {each.concern.rank: each.reason for each in reversed(findings)}
    reasons = list(dict.fromkeys([*reversed(firsts.values()), *(f.reason for f in findings)]))
    shown = max(_REASONS_SHOWN, len(firsts))
    more = [f"And {len(reasons) - shown:,} more."] if len(reasons) > shown else []
    return " ".join(reasons[:shown] + more)


@cache
def _opening(credentials: bool, git_settings: bool, machine: bool) -> Needs:
    return Needs((), (), (), credentials, git_settings, machine)


def _needs(findings: list[Finding], effects: Effects) -> Needs:
    reads, writes, variables = {}, {}, {}
    opens = {"credentials"} if effects.signs_in and not effects.runs_more else set()
    for each in findings:
        opens.add(each.opens)
        if each.variable:
            variables[each.variable] = True
        elif each.write and each.path:
            writes[each.path] = True
        elif each.path:
            reads[each.path] = True
    if not (reads or writes or variables or "loopback" in opens):
        return _opening("credentials" in opens, "git_settings" in opens, "machine" in opens)
    return Needs(
        tuple([path for path in reads if path not in writes]),
        tuple(writes),
        tuple(variables),
        "credentials" in opens,
        "git_settings" in opens,
        "machine" in opens,
        "loopback" in opens,
    )
