"""Tells sending from reading, among the requests that follow a bot's action.

Sites search, page and count visitors by POST, so the method alone says little. A request that
cannot be placed is never just sent: it asks, or it is held back and the bot is told.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from sweepspace_tui.browser.addresses import host_of, same_site
from sweepspace_tui.browser.outgoing import SOCKET, OutgoingRequest
from sweepspace_tui.rules.web import pays


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})\b")


_CHANGES = _any_of(
    "send submit publish reply save create add update edit delete remove destroy cancel pay buy "
    "purchase checkout donate transfer upload subscribe unsubscribe follow unfollow like vote "
    "upvote star share invite approve merge confirm register signup logout reserve mutation "
    "archive revoke reset charge"
)
_SENDING_LABELS = _any_of("post comment order book apply accept sign.(in|up|out) log.?(in|out)")
_READING_LABELS = _any_of("search find filters? sort more next previous prev show view expand")
_WAVING_AWAY = re.compile(
    r"(accept|allow|agree to|reject|decline|deny|refuse|use|only)( (all|([\w ]+ )?cookies( only)?))"
    r"( and (close|continue))?|close|dismiss|got it|no thanks|not now|maybe later"
)
_LOOKUPS = _any_of("m?search query queries suggest(ions?)? autocomplete typeahead lookup filter")
_GETTERS = _any_of("get find fetch load list browse")
_COUNTING = _any_of(
    "analytics telemetry collect(or)? metrics stats rum vitals pixel envelope heartbeat ping "
    "impressions? csp gen.204"
)
_PERHAPS_COUNTING = _any_of("events? logs? logging track(ing)? beacons? insights")
_COUNTERS = re.compile(
    r"(^|\.)(google-analytics\.com|analytics\.google\.com|googletagmanager\.com|doubleclick\.net"
    r"|googlesyndication\.com|ingest\.(\w+\.)?sentry\.io|segment\.io|nr-data\.net|clarity\.ms"
    r"|hotjar\.io|i\.posthog\.com|api(-js)?\.mixpanel\.com|api2?\.amplitude\.com"
    r"|browser-intake-[\w-]+\.com|cloudflareinsights\.com|bat\.bing\.com"
    r"|ads\.linkedin\.com|(adnxs|amazon-adsystem|casalemedia|criteo|pubmatic|rubiconproject)\.com)$"
)
_HUMAN_CHECKS = re.compile(r"/(cdn-cgi/challenge-platform|recaptcha)/")
_GRAPHQL = re.compile(r"\s*+(#.*+\s++)*+(query\b|fragment\b|\{)")
_MUTATION = re.compile(r"\bmutation\b\s*+\w*+\s*+[({@]")


class Purpose(Enum):
    """What the bot's action looks like."""

    SEARCH = auto()
    BROWSE = auto()
    OTHER = auto()
    SEND = auto()
    """By its label, or because the bot says so."""


class Verdict(Enum):
    PASS = auto()
    DROP = auto()
    """Analytics: not sent, and the user is not asked."""
    HOLD = auto()
    """Not sent, and the bot is told how to ask for it."""
    ASK = auto()


@dataclass(frozen=True)
class TypedText:
    text: str
    search: bool


@dataclass
class Interaction:
    """One click or keystroke of the bot's. The requests that follow are attributed to it."""

    label: str
    """Such as `Click "Apply"`."""
    page: str
    purpose: Purpose
    notes: list[str] = field(default_factory=list)
    """For the model, once the action is over."""
    ended: float | None = None
    left: float | None = None
    """When its tab went on to another page."""
    uploads: bool = False
    """The user has allowed a file to go to this site."""
    refused: set[int] = field(default_factory=set)
    allowed: set[tuple[str, str]] = field(default_factory=set)


def purpose_of(name: str, *, search: bool, browses: bool) -> Purpose:
    words = _words(name)
    if search and not _CHANGES.search(words.replace("submit", "")):
        return Purpose.SEARCH
    if _WAVING_AWAY.fullmatch(words):
        # Behind a banner wait dozens of requests for advertisements.
        return Purpose.BROWSE
    # A headline may hold any word, but a link that acts is as short as a button.
    acts = _CHANGES.search(words) or _SENDING_LABELS.match(words) or pays(words)
    if acts and not (browses and len(words.split()) > 3):
        return Purpose.SEND
    return Purpose.BROWSE if browses or _READING_LABELS.search(words) else Purpose.OTHER


def verdict(
    out: OutgoingRequest,
    interaction: Interaction | None,
    entered: Sequence[TypedText],
    *,
    late: bool,
    routine: bool,
) -> Verdict:
    """`interaction` is None on a page that the bot has only looked at.

    `late` is long after the deed, and `routine` what the page also sent before it.
    """
    written = any(out.carries(each.text) for each in entered if not each.search)
    purpose = interaction.purpose if interaction and not late else Purpose.BROWSE
    page = host_of(interaction.page if interaction else out.referrer)
    # On a site called `metrics`, that word says nothing of a request.
    other_host = "" if out.host == page else out.host
    if out.only_gets:
        fetches = out.kind in ("Document", "XHR", "Fetch")
        sends = written and purpose is Purpose.SEND and fetches and not out.redirected
        return Verdict.ASK if sends and not _COUNTERS.search(other_host) else Verdict.PASS
    if out.kind != "Document" and interaction is None and not written:
        return Verdict.PASS
    if _COUNTERS.search(other_host) or out.kind == "CSPViolationReport":
        return Verdict.DROP
    if _only_queries(out) or (_HUMAN_CHECKS.match(out.path) and not written):
        return Verdict.PASS
    changes = names_a_change(out)
    if out.method == SOCKET:
        # Holding back a heartbeat or a subscription would break the page.
        idle = routine or len(out.body) < 8 or bool(_COUNTING.search(_words(out.body[:60])))
        acts = purpose is Purpose.SEND or (purpose is Purpose.OTHER and not idle)
        return Verdict.ASK if written or (acts and len(out.body) > 1) else Verdict.PASS
    looks_up = purpose is not Purpose.SEND and _is_lookup(out, purpose)
    looks_up &= not (written and purpose is Purpose.OTHER)
    if not (changes or looks_up) and out.kind != "Document":
        place = f"{_words(other_host)} {_request_words(out)}"
        if _COUNTING.search(place) and not (written and purpose is Purpose.SEND):
            return Verdict.DROP
        if _PERHAPS_COUNTING.search(place) and not (written or purpose is Purpose.SEND):
            return Verdict.DROP if out.kind == "Ping" else Verdict.HOLD
    if not changes and purpose is not Purpose.SEND:
        searched = any(out.carries(each.text) for each in entered if each.search)
        if (purpose is Purpose.SEARCH and searched and not written) or looks_up:
            return Verdict.PASS
        if routine and not written:
            return Verdict.PASS
    if written or out.kind == "Document" or purpose in (Purpose.SEND, Purpose.OTHER):
        return Verdict.ASK
    return Verdict.ASK if changes and not late and same_site(out.host, page) else Verdict.HOLD


def names_a_change(out: OutgoingRequest) -> bool:
    return not out.only_gets and (
        out.method not in ("POST", SOCKET)
        or bool(_CHANGES.search(_request_words(out)))
        or any(_MUTATION.search(each) for each in _graphql(out))
    )


def _request_words(out: OutgoingRequest) -> str:
    return _words(" ".join([out.path, *_operations(out)]))


def _graphql(out: OutgoingRequest) -> list[str]:
    return [value for name, value in out.fields if name.rpartition(".")[2] == "query"]


def _only_queries(out: OutgoingRequest) -> bool:
    documents = _graphql(out)
    return bool(documents) and all(
        _GRAPHQL.match(each) and "{" in each and not _MUTATION.search(each) for each in documents
    )


def _operations(out: OutgoingRequest) -> list[str]:
    naming = ("operationName", "action", "method", "_method", "op")
    named = [value for name, value in out.query + out.fields if name.rpartition(".")[2] in naming]
    return [each[:100] for each in named[:20]]


def _is_lookup(out: OutgoingRequest, purpose: Purpose) -> bool:
    """Whether the request only reads, judged by the operations it names, else by its path."""
    names = map(_words, _operations(out) or [out.path.rstrip("/").rpartition("/")[2]])
    # Alone, `list` may be a thing that a button makes.
    return all(
        _LOOKUPS.search(name)
        or (_GETTERS.match(name) and (" " in name or purpose != Purpose.OTHER))
        for name in names
    )


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower().strip()
