"""Puts an ask's findings into plain words: what would happen, and why that asks."""

from sweepspace_tui.core.actions import AskSummary
from sweepspace_tui.rules.concerns import UNKNOWN, Concern, Effects, Finding
from sweepspace_tui.rules.web import host_of

_WORDING = {
    Concern.PASSWORD: ("sign in or enter a password", "This acts in your name."),
    Concern.PAYMENT: ("make a payment", "This can spend your money."),
    Concern.SECRET: ("handle keys or passwords", "The model could see a key or a password."),
    Concern.SETTINGS: ("change settings", "This controls what agents or git may do."),
    Concern.WIPE: ("wipe data", ""),
    Concern.PUSH: ("push to another repository", "This sends your code off this machine."),
    Concern.UPLOAD: ("send data", "What leaves this machine cannot be taken back."),
    Concern.DISCARD: ("throw away git work", "That work may be saved nowhere else."),
    Concern.DELETE: ("delete folders", "They may hold the only copy of your work."),
    Concern.SITE_DELETE: ("delete something", "The site may have no way to bring it back."),
    Concern.UNREADABLE: ("run a command that cannot be read beforehand", "It could do anything."),
    Concern.SUBMIT: ("send a form", "The site may act on it."),
    Concern.MCP: ("use a tool of your MCP servers", "It may change something there."),
    Concern.STUFFED: ("open an address full of data", "This can carry data off this machine."),
    Concern.MACHINE: ("change this computer", "This acts outside the project, and has no undo."),
    Concern.UNCONFINED: ("reach past the confinement", ""),
    Concern.OUTSIDE: ("use files elsewhere", "That is outside the project."),
}
"""The usual wish and the cause. Where the cause is empty, the finding's own reason says more."""
_SENDING = (Concern.UPLOAD, Concern.SUBMIT, Concern.SITE_DELETE, Concern.STUFFED)


def summarize(findings: list[Finding], effects: Effects, reason: str) -> AskSummary:
    """Names each kind of concern once, so that many files hide no push."""
    if len(findings) == 1:
        return AskSummary(_wish(findings, effects), _cause(findings[0]), reason)
    kinds: dict[Concern, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.concern, []).append(finding)
    wishes = [_wish(alike, effects) for alike in kinds.values()]
    causes = [_cause(alike[0]) for alike in kinds.values()]
    return AskSummary(", and to ".join(dict.fromkeys(wishes)), " ".join(causes), reason)


def _cause(finding: Finding) -> str:
    return finding.cause or _WORDING[finding.concern][1] or finding.reason


def _wish(alike: list[Finding], effects: Effects) -> str:
    first = alike[0]
    wish = first.wish or _WORDING[first.concern][0]
    if first.concern in _SENDING:
        hosts = {first.host} if first.host else {host_of(it) for it, _ in effects.addresses}
        # With several, the one that receives the data is not known.
        if len(hosts) == 1 and (host := hosts.pop()) and UNKNOWN not in host:
            wish += f" {'to' if first.concern is Concern.UPLOAD else 'on'} {host}"
    others = len(alike) > 1 and len({it.path or it.wish for it in alike}) - 1
    return f"{wish} (and {others:,} more)" if others else wish
