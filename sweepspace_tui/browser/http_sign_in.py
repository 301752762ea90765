"""Shows a site's HTTP sign-in as a page with a form, which no server ever gets.

Chromium's own dialog is no part of any page: a headless browser has none, Its screen cannot show
it, and nothing could keep a bot's keys out of it. A form has an ordinary password field.
"""

import base64
import html
import uuid
from http import HTTPStatus
from typing import Any

from sweepspace_tui.browser.addresses import site_of
from sweepspace_tui.browser.outgoing import OutgoingRequest
from sweepspace_tui.browser.secrets import Secrets

Reply = dict[str, Any]
"""Parameters of a command of CDP's `Fetch`."""

_MOST_FORMS = 50
_FORM = """<!doctype html><meta charset=utf-8><title>Sign in</title>
<meta name=viewport content="width=device-width">
<body style="font: 18px/2 sans-serif; max-width: 30em; margin: 3em auto">
<h1>Sign in</h1><p>{site} asks for a user name and a password{realm}.</p>{refused}
<form method=post action="{action}">
<p><label>User name <input name=username autofocus></label>
<p><label>Password <input name=password type=password></label>
<p><button>Sign in</button></form>"""
_REFUSED = "<p role=alert>It did not accept the last ones.</p>"


class HttpSignIn:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._action = f"/sweepspace-sign-in/{uuid.uuid4().hex[:8]}/"
        self._realms: dict[str, str] = {}
        """The realm of each address that was challenged, until its response comes."""
        self._addresses: dict[str, str] = {}
        """The challenged address, by the address that its form posts to."""
        self._given: dict[str, Reply] = {}
        self._tried: set[str] = set()

    def answer(self, url: str, realm: str) -> Reply:
        """Answers a tab's challenge. Credentials are sent once, and then Chromium keeps them."""
        if given := self._given.pop(url, None):
            self._tried.add(url)
            return {"response": "ProvideCredentials", **given}
        self._realms[url] = realm
        return {"response": "CancelAuth"}

    def form_for(self, url: str, status: int | None) -> Reply | None:
        """The sign-in form that replaces the response from `url`, if that was a challenge."""
        was_tried, realm = url in self._tried, self._realms.pop(url, None)
        self._tried.discard(url)
        self._given.pop(url, None)
        if realm is None or status != HTTPStatus.UNAUTHORIZED:
            return None
        action = f"{site_of(url)[:-1]}{self._action}{uuid.uuid4().hex[:8]}"
        self._addresses = dict([*self._addresses.items(), (action, url)][-_MOST_FORMS:])
        page = _FORM.format(
            site=html.escape(site_of(url)),
            realm=html.escape(f' for "{realm[:100]}"' if realm else ""),
            refused=_REFUSED * was_tried,
            action=html.escape(action),
        )
        headers = _headers({"Content-Type": "text/html", "Cache-Control": "no-store"})
        body = base64.b64encode(page.encode(errors="replace")).decode()
        return {"responseCode": 200, "responseHeaders": headers, "body": body}

    def take(self, out: OutgoingRequest) -> Reply | None:
        """If `out` posts our form, keeps the credentials and returns a redirect to the site."""
        if not out.path.startswith(self._action):
            return None
        url, fields = self._addresses.get(out.url, site_of(out.url)), dict(out.fields)
        name, password = fields.get("username", ""), fields.get("password", "")
        if name or password:
            self._given[url] = {"username": name, "password": password}
            # As a page that lists the request's headers would show it.
            self._secrets.typed(base64.b64encode(f"{name}:{password}".encode()).decode(), out.url)
        return {"responseCode": 303, "responseHeaders": _headers({"Location": url})}


def _headers(values: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in values.items()]
