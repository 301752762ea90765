"""Decides a confined command's connection: Read only, written rules, answers, what is free."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from sweepspace_tui.core.actions import Action, Allowance, AskSummary, Decision, Do, Intent, Needs
from sweepspace_tui.core.addresses import is_loopback
from sweepspace_tui.policy.effects import effects_of
from sweepspace_tui.rules.concerns import Concern, Effects, Finding, Span, quoted
from sweepspace_tui.rules.scope import Scope
from sweepspace_tui.rules.written import Rule, program_name
from sweepspace_tui.sandbox.network.registries import (
    Endpoint,
    Registries,
    endpoint,
    endpoint_of,
    only_fetches,
)
from sweepspace_tui.sandbox.network.requests import Request

OTHER_HOSTS = "Connecting to other hosts"
YOUR_SERVICES = "Using a service on this computer"

_SENDING = (Concern.PUSH, Concern.UPLOAD, Concern.PAYMENT)
_FETCHERS = frozenset(
    {"curl", "wget", "http", "https", "xh", "invoke-webrequest", "invoke-restmethod", "iwr", "irm"}
)
# Beside a fetch, these run nothing that could use its host.
_PLAIN = _FETCHERS | {
    "cd", "mkdir", "mv", "cp", "chmod", "tee", "tar", "unzip", "gunzip", "gzip", "sed", "jq",
    "sleep", "timeout", "true", "sha256sum",
}  # fmt: skip


@dataclass(frozen=True)
class Subject:
    """What an answer to a request covers."""

    allowance: Allowance
    wish: str
    cause: str

    @classmethod
    def of(cls, request: Request) -> "Subject":
        if not request.local:
            wish = f"connect to {request.host}"
            cause = "What a command sends there cannot be checked."
            return cls(Allowance(f"host:{request.host}", wish), wish, cause)
        where = f"port {request.port} of this computer" if request.port else request.host
        wish = f"use the service on {where}"
        cause = "It is not one of this run's servers, and a change there cannot be undone."
        return cls(Allowance(f"service:{request.port or request.host}", wish), wish, cause)


class ConnectionJudge:
    """Judges the connections of one command, which the rules or the user have let run."""

    def __init__(self, command: Action, needs: Needs, scope: Scope, registries: Registries) -> None:
        """Blocks."""
        from sweepspace_tui.rules.shell.table import UNLISTED, table

        self._command, self._scope, self._registries = command, scope, registries
        self._places, self._effects = effects_of(command, scope)
        effects = self._effects
        self._opened: set[Endpoint] = set()
        self._is_plain = all(
            not {"/", "\\"} & set(words[0].text)
            and (
                (name := program_name(words[0].text)) in _PLAIN
                or table()[""].get(name, UNLISTED).only_looks
            )
            for words, _ in effects.commands
            if words
        )
        sending = [each.span for each in effects.findings if each.concern in _SENDING]
        self._sends = bool(sending)
        # An address that is only handed to a script opens nothing.
        spans = [
            span
            for words, span in effects.commands
            if (words and program_name(words[0].text) in _FETCHERS)
            or any(_within(each, span) for each in sending)
        ]
        named = [
            text if "://" in text else f"http://{text}"
            for text, at in effects.addresses
            if any(_within(at, span) for span in spans)
        ]
        self._named = [(found, address) for address in named if (found := endpoint(address))]
        # A push or a `git fetch` takes its host from settings that no command can change unasked.
        self._any_host = needs.credentials or (self._sends and not effects.runs_more)

    def decide(
        self, request: Request, written: tuple[Rule, ...], remembered: Collection[str]
    ) -> Decision:
        free, subject = self._why_free(request), Subject.of(request)
        if self._scope.read_only and not free and (request.local or not only_fetches(request)):
            reason = f"This role changes nothing, so it may only read pages from {request.target}."
            return Decision(Do.BLOCK, "Read only", reason)
        rules = [rule for rule in written if rule.is_for(self._scope) and not rule.ignored]
        matching = [rule for rule in rules if self._matches(rule, request)]
        by_verdict = {rule.do: rule for rule in reversed(matching)}
        if rule := by_verdict.get(Do.BLOCK):
            return Decision(Do.BLOCK, rule.title, f"A rule blocks this ({rule.when}).")
        # The command's own card has asked about an address that it names.
        if (rule := by_verdict.get(Do.ASK)) and not self._has_asked(rule):
            reason = f"A rule asks for this ({rule.when})."
            summary = AskSummary(subject.wish, reason, reason)
            outranks = "A rule outranks a remembered answer."
            return Decision(Do.ASK, rule.title, reason, no_always=outranks, summary=summary)
        if rule := rule or by_verdict.get(Do.ALLOW):
            return Decision(Do.ALLOW, rule.title)
        if free or subject.allowance.key in remembered:
            return Decision(Do.ALLOW, free or "Always allow")
        tries = f"send {request.method} to" if request.method else "connect to"
        reason = f"{quoted(self._command.text)} would {tries} {request.target}."
        return Decision(
            Do.ASK,
            YOUR_SERVICES if request.local else OTHER_HOSTS,
            reason,
            allowances=(subject.allowance,),
            summary=AskSummary(subject.wish, subject.cause, reason),
        )

    def _why_free(self, request: Request) -> str:
        if self._registries.serve(request, self._opened):
            return "Package registries"
        if request.local and request.reads:
            return "Reading pages on this computer"
        host, port = endpoint_of(request)
        named = [(at[1], address) for at, address in self._named if at[0] == host]
        if self._sends and (self._any_host or named):
            return "Allowed with its command"
        if request.local or not only_fetches(request):
            return ""
        # Sites move a request from http to https.
        is_named = any(port in (its_port, 443) for its_port, _ in named)
        is_exact = request.reads and any(_page(it) == _page(request.url) for _, it in named)
        return (
            "Reading the web" if self._any_host or is_exact or (is_named and self._is_plain) else ""
        )

    def _has_asked(self, rule: Rule) -> bool:
        return bool(rule.find_match(self._command, self._effects, self._places))

    def _matches(self, rule: Rule, request: Request) -> bool:
        """Only a rule that names a host, or this intent, is about connections."""
        if not (rule.hosts or Intent.CONNECT in rule.intents):
            return False
        host = f"[{request.host}]" if ":" in request.host else request.host
        names = {host, "localhost"} if is_loopback(request.host) else {host}
        seen_as = [(Intent.CONNECT, request.target)]
        if request.reads or rule.do is not Do.ALLOW:
            seen_as.append((Intent.READ, request.url or request.target))
        if rule.do is not Do.ALLOW:
            actions = (
                Action(intent, text, host=name)
                for intent, text in (*seen_as, (Intent.SHELL, self._command.text))
                for name in names
            )
            return any(rule.find_match(each, Effects(), self._places) for each in actions)
        commands = [words for words, _ in self._effects.commands] or [()]
        return any(
            all(
                rule.allows_finding(
                    Finding(Concern.UPLOAD, "", (0, 0), host=name.strip("[]"), words=words),
                    Action(intent, text),
                    self._places,
                )
                for words in commands
            )
            for intent, text in (*seen_as, (Intent.SHELL, self._command.text))
            for name in names
        )


def _within(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _page(address: str) -> tuple[object, ...]:
    parts = urlsplit(address)
    return endpoint(address), parts.path or "/", parts.query
