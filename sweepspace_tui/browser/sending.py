"""Tells sending from reading, among the requests that follow a bot's action.

Words, in a label or in a request, can make a request ask or drop it, but never let it through.
A request that is not proven to be a search asks, or it is held back and the bot is told.
"""

import re
import time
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
_DELETES = _any_of("delete[sd]? deletion remove destroy erase purge trash wipe discard drop.table")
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
_HUMAN_CHECKS = re.compile(
    r"[^/]+/cdn-cgi/challenge-platform/|www\.(google\.com|recaptcha\.net)/recaptcha/"
)
# Whole messages, which have no room for anything else.
_HEARTBEAT = re.compile(
    r'\s*|"?p[io]ng"?|\{"(type|event|op|action)": ?("p[io]ng"|"heartbeat")\}|\{"type":6\}\x1e'
    r'|\[null,"\d+","phoenix","heartbeat",\{\}\]',
    re.IGNORECASE,
)
_ENGINE_IO = re.compile(r"[23](probe)?|5|40")
_GRAPHQL_FIELD = re.compile(r"(\d+\.)?(query|operationName|(variables|extensions)(\..*)?)")
_GRAPHQL = re.compile(r"\s*+(#.*+\s++)*+(query\b|fragment\b|\{)")
_NAME = re.compile(r"\S{1,40}")
_MUTATION = re.compile(r"\bmutation\b\s*+\w*+\s*+[({@]")


class Purpose(Enum):
    """What the bot's action looks like."""

    SEARCH = auto()
    """In a field that the page declares to be a search."""
    FILTER = auto()
    """In a field that is a search only by its label."""
    BROWSE = auto()
    OTHER = auto()
    SEND = auto()
    """By its label, or because the bot says so."""


class RequestVerdict(Enum):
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
    deletes: bool = False
    """It, or the step that it confirms, is called a deletion, and no request has been one yet."""
    uploads: bool = False
    """The user has allowed a file to go to this site."""
    refused: set[int] = field(default_factory=set)
    allowed: set[tuple[str, str]] = field(default_factory=set)

    @property
    def age(self) -> float:
        """Seconds since it ended."""
        return 0 if self.ended is None else time.monotonic() - self.ended


def purpose_of(name: str, *, search: bool, browses: bool, declared: bool = True) -> Purpose:
    """`declared` is False for a search that is one only by its label."""
    words = _words(name)
    if search and not _CHANGES.search(words.replace("submit", "")):
        return Purpose.SEARCH if declared else Purpose.FILTER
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
    differs: bool = False,
) -> RequestVerdict:
    """`interaction` is None on a page that the bot has only looked at.

    `late` is long after the deed, and `routine` what the page also sent before it.
    `differs` is such a request with other numbers, just after the deed.
    """
    written = any(out.carries(each.text) for each in entered if not each.search)
    purpose = interaction.purpose if interaction and not late else Purpose.BROWSE
    page = host_of(interaction.page if interaction else out.referrer)
    # On a site called `metrics`, that word says nothing of a request.
    other_host = "" if out.host == page else out.host
    if out.only_gets:
        fetches = out.kind in ("Document", "XHR", "Fetch")
        # Once the action has sent something, what follows reads the result.
        follows = out.redirected or bool(interaction and interaction.allowed)
        sends = written and purpose is Purpose.SEND and fetches and not follows
        return (
            RequestVerdict.ASK
            if sends and not _COUNTERS.search(other_host)
            else RequestVerdict.PASS
        )
    if _only_keeps_alive(out):
        return RequestVerdict.PASS
    if out.kind != "Document" and interaction is None and not written:
        return (
            RequestVerdict.ASK
            if names_a_deletion(f"{out.method} {_request_words(out)}")
            else RequestVerdict.PASS
        )
    if _COUNTERS.search(other_host) or out.kind == "CSPViolationReport":
        return RequestVerdict.DROP
    if _only_queries(out) or (_HUMAN_CHECKS.match(out.host + out.path) and not written):
        return RequestVerdict.PASS
    changes = names_a_change(out) or deletes(out, entered)
    searched = any(out.carries(each.text) for each in entered if each.search)
    if purpose is Purpose.SEARCH and searched and not (changes or written):
        return RequestVerdict.PASS
    if not changes and out.kind not in ("Document", SOCKET):
        place = f"{_words(other_host)} {_request_words(out)}"
        if _COUNTING.search(place) and not (written and purpose is Purpose.SEND):
            return RequestVerdict.DROP
        if _PERHAPS_COUNTING.search(place) and not (written or purpose is Purpose.SEND):
            return RequestVerdict.DROP if out.kind == "Ping" else RequestVerdict.HOLD
    if routine and not (changes or written or purpose is Purpose.SEND):
        # Right after a button, another number may name another deed.
        return RequestVerdict.HOLD if differs and purpose is Purpose.OTHER else RequestVerdict.PASS
    if written or out.kind == "Document" or purpose in (Purpose.SEND, Purpose.OTHER):
        return RequestVerdict.ASK
    return (
        RequestVerdict.ASK
        if changes and not late and same_site(out.host, page)
        else RequestVerdict.HOLD
    )


def names_a_deletion(label: str) -> bool:
    return bool(_DELETES.search(_words(label)))


def deletes(out: OutgoingRequest, entered: Sequence[TypedText]) -> bool:
    """Whether its method, its path or a name near its top says so. Prose and code do not count."""
    typed = {each.text for each in entered}
    names = [out.method, out.path, *_operations(out)]
    names += [each[:200] for each in _graphql(out) if _MUTATION.search(each)]
    for name, value in out.query + out.fields:
        if name.count(".") > 1 or value.lower() in ("", "0", "false", "null", "[]", "{}"):
            continue
        if not name:
            value = value[:40].partition(" ")[0].partition(",")[0]
        names += [name, value] if value not in typed and _NAME.fullmatch(value) else [name]
    return any(map(names_a_deletion, names))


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


def _only_keeps_alive(out: OutgoingRequest) -> bool:
    if any(name == "EIO" for name, _ in out.query) and _ENGINE_IO.fullmatch(out.body):
        return True
    return out.method == SOCKET and bool(_HEARTBEAT.fullmatch(out.body))


def _only_queries(out: OutgoingRequest) -> bool:
    """Whether it is GraphQL's own JSON, and holds nothing but queries."""
    documents = _graphql(out)
    is_json = out.method == "POST" and out.kind != "Document" and out.body.lstrip()[:1] in "[{"
    is_graphql = is_json and all(_GRAPHQL_FIELD.fullmatch(name) for name, _ in out.fields)
    return (
        is_graphql
        and bool(documents)
        and all(
            _GRAPHQL.match(each) and "{" in each and not _MUTATION.search(each)
            for each in documents
        )
    )


def _operations(out: OutgoingRequest) -> list[str]:
    naming = ("operationName", "action", "method", "_method", "op")
    named = [value for name, value in out.query + out.fields if name.rpartition(".")[2] in naming]
    return [each[:100] for each in named[:20]]


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower().strip()
