"""One request or WebSocket message that a page wants to send, and how a card shows it."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

from sweepspace_tui.browser.addresses import host_and_port, host_of
from sweepspace_tui.browser.secrets import HIDDEN, Secrets, without_card_numbers

SOCKET = "WebSocket"
_MOST_READ = 200_000
_MOST_SHOWN = 20_000
_PART = re.compile(
    r'form-data; name="([^"]*)"(?:; filename="([^"]*)")?.*?\r\n\r\n(.*?)(?:\r\n--|\Z)', re.DOTALL
)
_SECRET_NAME = re.compile(r"pass(word|wd|code|phrase)|\bpwd\b|card.?num|cv[vc]|csc", re.IGNORECASE)


@dataclass(frozen=True)
class OutgoingRequest:
    method: str
    url: str
    body: str = ""
    kind: str = "Fetch"
    """Chromium's type of resource, such as `Document` or `Ping`."""
    content_type: str = ""
    origin: str = ""
    referrer: str = ""
    redirected: bool = False

    @classmethod
    def paused(cls, event: dict[str, Any]) -> Self:
        """From CDP's `Fetch.requestPaused`."""
        request = event["request"]
        headers = {name.lower(): value for name, value in request["headers"].items()}
        entries = request.get("postDataEntries", ())
        body = b"".join(base64.b64decode(each.get("bytes", "")) for each in entries)
        unseen = "(data that the browser does not show)" if request.get("hasPostData") else ""
        return cls(
            request["method"].upper(),
            request["url"],
            body.decode(errors="replace") or unseen,
            event["resourceType"],
            headers.get("content-type", ""),
            headers.get("origin", ""),
            headers.get("referer", ""),
            "redirectedRequestId" in event,
        )

    @property
    def only_gets(self) -> bool:
        return self.method in ("GET", "HEAD", "OPTIONS")

    @cached_property
    def host(self) -> str:
        return host_of(self.url)

    @cached_property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def target(self) -> str:
        return f"{self.method} {urlsplit(self.url).netloc.rpartition('@')[2]}{self.path[:200]}"

    @cached_property
    def shape(self) -> int:
        """A hash that stays the same when the request is repeated with other numbers.

        In a WebSocket's message a number may be all that names the deed, so there it counts.
        """
        whole = f"{self.path} {self.body[:_MOST_READ]}"
        whole = whole if self.method == SOCKET else re.sub(r"\d+", "0", whole)
        return hash((self.method, host_and_port(self.url), whole))

    @property
    def exact(self) -> int:
        """A hash of the path and the body, numbers included."""
        return hash((self.path, self.body))

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        """The body's names and values. A body with no structure is one field without a name."""
        body = self.body
        if "multipart/" in self.content_type and (parts := _PART.findall(body)):
            return [(name, f"(the file {file})" if file else text) for name, file, text in parts]
        with suppress(ValueError, RecursionError):
            return list(_flat(json.loads(body), ""))
        if "urlencoded" in self.content_type:
            return parse_qsl(body, keep_blank_values=True)
        if "\ufffd" in body[:1000]:
            return [("", f"(about {len(body):,} bytes of binary data)")]
        return [("", body)] if body else []

    def carries(self, text: str) -> bool:
        """Whether it holds what was typed. A text of a letter or two must be a whole value."""
        text = " ".join(text.split())
        if len(text) < 4:
            return any(value == text for _, value in self.query + self.fields)
        return text[:200] in self._content

    def with_only(self, texts: Sequence[str]) -> str:
        """Its address, less the parameters that hold none of `texts`, provided that some do."""
        kept = [pair for pair in self.query if any(text.strip() in pair[1] for text in texts)]
        return f"{self.url.partition('?')[0]}?{urlencode(kept)}" if kept else self.url

    def shown(self, secrets: Secrets) -> str:
        """What goes where, without passwords and card numbers."""

        def shown(name: str, value: str) -> str:
            is_secret = value and (value in secrets or _SECRET_NAME.search(name))
            return HIDDEN if is_secret else without_card_numbers(value)

        lines = [
            f"{name}{': ' * bool(name)}{shown(name, value)}"
            for name, value in self.query + self.fields
        ]
        text = secrets.redact("\n".join([f"{self.method} {self.url.partition('?')[0]}", *lines]))
        rest = len(text) - _MOST_SHOWN
        return f"{text[:_MOST_SHOWN]}\n… and {rest:,} more characters" if rest > 0 else text

    @cached_property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(urlsplit(self.url).query, keep_blank_values=True)

    @cached_property
    def _content(self) -> str:
        address = unquote_plus(self.url.partition("//")[2].partition("/")[2])
        values = [address, *(value for _, value in self.fields), self.body]
        return " ".join(" ".join(each[:_MOST_READ] for each in values).split())


def _flat(value: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(inner, f"{name}.{key}" if name else str(key))
    else:
        yield name, value if isinstance(value, str) else json.dumps(value)
