"""What has gone wrong on a page: console errors, uncaught exceptions and failed requests."""

from collections.abc import Callable

from playwright.async_api import BrowserContext, ConsoleMessage, Request, Response, WebError

from sweepspace_tui.browser.secrets import Secrets
from sweepspace_tui.core.text import one_line

_MOST_TOLD = 5
_MOST_KEPT = 1000
_LONGEST = 200


class Problems:
    def __init__(self, secrets: Secrets, by_user: Callable[[], bool]) -> None:
        self._secrets, self._by_user = secrets, by_user
        self._new: dict[str, None] = {}

    def watch(self, context: BrowserContext) -> None:
        context.on("console", self._logged)
        context.on("weberror", self._thrown)
        context.on("response", self._answered)
        context.on("requestfailed", self._failed)

    def take(self) -> list[str]:
        """Those since the last call, each once. Exceptions come first."""
        new, self._new = sorted(self._new, key=lambda it: not it.startswith("Uncaught")), {}
        lines = [one_line(self._secrets.redact(each))[:_LONGEST] for each in new[:_MOST_TOLD]]
        rest = len(new) - len(lines)
        return [*lines, f"And {rest} more errors."] if rest else lines

    def _add(self, text: str) -> None:
        if not self._by_user() and len(self._new) < _MOST_KEPT:
            self._new[text[:10_000]] = None

    def _logged(self, message: ConsoleMessage) -> None:
        # The request itself is reported, with its address.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self._add(f"Console error: {message.text}")

    def _thrown(self, thrown: WebError) -> None:
        self._add(f"Uncaught {thrown.error.name or 'exception'}: {thrown.error.message}")

    def _answered(self, response: Response) -> None:
        if response.status >= 400 and not response.url.endswith("/favicon.ico"):
            self._add(f"{self._named(response.request)} answered with status {response.status}.")

    def _failed(self, request: Request) -> None:
        # A request is aborted by the gate, which says so itself, or by leaving the page.
        if request.failure != "net::ERR_ABORTED" and not request.url.endswith("/favicon.ico"):
            self._add(f"{self._named(request)} failed: {request.failure}")

    def _named(self, request: Request) -> str:
        return f"{request.method} {self._secrets.redact(request.url).partition('?')[0][:120]}"
