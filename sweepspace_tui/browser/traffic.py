"""Stops every request of the browser, and lets it go only once it has been judged."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import nullcontext, suppress
from typing import Any, Protocol
from urllib.parse import quote

from playwright.async_api import BrowserContext, CDPSession, Error, Page, WebSocketRoute

from sweepspace_tui.browser.addresses import (
    AddressFilter,
    file_path,
    host_and_port,
    host_of,
    is_within,
    same_site,
    site_of,
)
from sweepspace_tui.browser.http_sign_in import HttpSignIn
from sweepspace_tui.browser.outgoing import SOCKET, OutgoingRequest
from sweepspace_tui.browser.secrets import Secrets, has_card_number
from sweepspace_tui.browser.sending import (
    Interaction,
    Purpose,
    RequestVerdict,
    TypedText,
    deletes,
    names_a_change,
    verdict,
)
from sweepspace_tui.browser.workers import WORKER_KINDS, WorkerSockets
from sweepspace_tui.core.actions import Action, Gate, Intent, Ruling
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.screens import ScreenControl
from sweepspace_tui.rules.web import pays

log = logging.getLogger(__name__)

LATE_SECONDS = 15
_LEAVING_SECONDS = 3
_PROMPT_SECONDS = 2
_LONG_ENTRY = 30
_MOST_REMEMBERED = 2000
_MOST_NAMED = 3
_HELD_BACK = (
    "Held back, as it may change something. Only if what you wanted did not happen, repeat your "
    "action with `sends: true`, and the user is asked:"
)
_SIGN_IN = "This site asks for a sign-in, which is the user's to give. Call `browser_ask_user`."
_BY_ITSELF = "The page, by itself"
_NO_RUN = Ruling(False, "No run was there to ask the user.")


class TrafficGate(Gate, Protocol):
    async def allows(self, action: Action) -> bool:
        """Whether the action would need no card."""


class Traffic:
    def __init__(self, bounds: AddressFilter, secrets: Secrets, control: ScreenControl) -> None:
        self.gate: TrafficGate | None = None
        self.by_user = False
        """The last input was the user's own, so what follows is neither judged nor logged."""
        self.entered: list[TypedText] = []
        self.notes: list[str] = []
        """For the bot's next result."""
        self.interactions: dict[Page, Interaction] = {}
        self.shared_workers: set[str] = set()
        """Their scripts' addresses. No page is told when such a request ends."""
        self.cleared = ""
        """An address that the gate has just allowed."""
        self._bounds, self._secrets, self._control = bounds, secrets, control
        self._sign_in = HttpSignIn(secrets)
        self._tabs: set[str] = set()
        self._frames: dict[str, asyncio.Task[Ruling]] = {}
        self._routine: dict[int, int] = {}
        """What pages have sent by themselves: the latest `exact` of each shape."""
        self._denied: dict[int, str] = {}
        """The label of the action that first wanted to send each, by the request's shape."""
        self._one_card = asyncio.Lock()
        """Sendings ask in turn, since the answer to one may cover the next."""
        self._dropped: set[str] = set()
        self._autosaves: set[str] = set()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._checks: set[asyncio.Task[Ruling]] = set()

    @property
    def asking(self) -> bool:
        return bool(self._checks)

    async def watch(self, context: BrowserContext) -> None:
        """Intercepts requests browser-wide, as `context.route` misses redirects and beacons."""
        assert context.browser
        cdp = await context.browser.new_browser_cdp_session()
        sockets = WorkerSockets(cdp, self._allows_message)
        cdp.on("Target.targetCreated", lambda event: self._created(event["targetInfo"], sockets))
        cdp.on("Target.receivedMessageFromTarget", lambda it: self._start(sockets.receive(it)))
        cdp.on("Fetch.requestPaused", lambda event: self._start(self._answer(cdp, event)))
        cdp.on("Fetch.authRequired", lambda event: self._start(self._challenged(cdp, event)))
        kinds = [{"type": kind} for kind in ("page", *WORKER_KINDS)]
        await cdp.send("Target.setDiscoverTargets", {"discover": True, "filter": kinds})
        patterns = [{"urlPattern": "*"}, {"resourceType": "Document", "requestStage": "Response"}]
        await cdp.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})
        await context.route_web_socket(lambda _: True, self._relay)

    def leave(self) -> None:
        """Call when the run ends. Requests that wait for a card are not sent."""
        self.gate = None
        self._frames.clear()
        self._autosaves.clear()
        self._dropped.clear()
        for check in self._checks:
            check.cancel()

    async def close(self) -> None:
        self.interactions.clear()
        self._frames.clear()
        await cancel_all(*self._tasks)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes[:] = [*self.notes[-9:], text]

    def _created(self, target: dict[str, Any], sockets: WorkerSockets) -> None:
        if target["type"] == "page":
            self._tabs.add(target["targetId"])
        else:
            self._start(sockets.attach(target["targetId"]))
        if target["type"] == "shared_worker":
            self.shared_workers.add(target["url"])

    def _start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _answer(self, cdp: CDPSession, event: dict[str, Any]) -> None:
        allowed, stand_in, request = False, None, {"requestId": event["requestId"]}
        try:
            if "responseStatusCode" in event or "responseErrorReason" in event:
                url, status = event["request"]["url"], event.get("responseStatusCode")
                allowed, stand_in = True, self._sign_in.form_for(url, status)
                if stand_in and not self.by_user:
                    self.note(_SIGN_IN)
            else:
                out = OutgoingRequest.paused(event)
                if await self._allows(out, is_tab=self._is_tab(event)):
                    allowed, stand_in = True, self._sign_in.take(out)
        except Exception as error:
            # Its message might quote the request.
            log.error("A request could not be judged: %s", type(error).__name__)
        with suppress(Error):
            if stand_in:
                await cdp.send("Fetch.fulfillRequest", request | stand_in)
            elif allowed:
                await cdp.send("Fetch.continueRequest", request)
            else:
                # Unlike the other reasons, this one leaves the page and its form as they are.
                await cdp.send("Fetch.failRequest", request | {"errorReason": "Aborted"})

    async def _challenged(self, cdp: CDPSession, event: dict[str, Any]) -> None:
        challenge, url = event["authChallenge"], event["request"]["url"]
        if challenge.get("source") == "Proxy":
            # A form on the site's own origin is no place for a proxy's password.
            answer = {"response": "Default"}
        elif self._is_tab(event):
            answer = self._sign_in.answer(url, challenge["realm"])
        else:
            answer = {"response": "CancelAuth"}
            address = url.partition("?")[0][:200]
            self.note(f"{address} asks for a sign-in. If you need it, open that address.")
        reply = {"requestId": event["requestId"], "authChallengeResponse": answer}
        with suppress(Error):
            await cdp.send("Fetch.continueWithAuth", reply)

    def _is_tab(self, event: dict[str, Any]) -> bool:
        return event["resourceType"] == "Document" and event["frameId"] in self._tabs

    async def _relay(self, page: WebSocketRoute) -> None:
        if refusal := await self._bounds.refusal(page.url):
            self.note(f"A WebSocket was refused. {refusal}")
            await page.close()
            return
        server, in_order = page.connect_to_server(), asyncio.Lock()

        async def forward(message: str | bytes) -> None:
            text = message if isinstance(message, str) else message.decode(errors="replace")
            async with in_order:
                if await self._allows_message(page.url, text):
                    server.send(message)

        page.on_message(lambda message: self._start(forward(message)) and None)

    async def _allows_message(self, address: str, text: str) -> bool:
        return await self._allows(OutgoingRequest(SOCKET, address, text, SOCKET), is_tab=False)

    async def _allows(self, out: OutgoingRequest, *, is_tab: bool) -> bool:
        if refusal := await self._bounds.refusal(out.url):
            self.note(f"A request was refused. {refusal}")
            return False
        if self.by_user or (self._control.with_user and out.only_gets):
            return True
        if out.url.startswith("file:"):
            return await self._may_get(out, Action(Intent.FILE, file_path(out.url)))
        interaction = self._interaction_behind(out) or self._interaction_continued_by(out)
        age = interaction.age if interaction else 0
        routine = not out.only_gets and out.shape in self._routine
        differs = routine and age < _PROMPT_SECONDS and self._routine[out.shape] != out.exact
        late = age > LATE_SECONDS
        found = verdict(out, interaction, self.entered, late=late, routine=routine, differs=differs)
        if (
            out.shape in self._denied
            and not routine
            and (found is RequestVerdict.PASS or not interaction)
        ):
            # A page may keep what it could not send, and try again when it is next opened.
            found = RequestVerdict.HOLD
        if found is RequestVerdict.ASK:
            return await self._may_send(out, interaction)
        page = host_of(interaction.page) if interaction else ""
        is_wanted = found is RequestVerdict.HOLD or (
            found is RequestVerdict.DROP and out.host == page
        )
        if is_wanted and self.gate and out.shape not in self._denied:
            sending = self._sending(out, interaction)
            if await self.gate.allows(sending):
                return (await self._check(sending)).allowed
        if found is RequestVerdict.HOLD:
            self._note_held(out, is_own=same_site(out.host, page))
        if found is RequestVerdict.DROP and same_site(out.host, page):
            self._note_dropped(out)
        if found is not RequestVerdict.PASS:
            return False
        if interaction is None and not out.only_gets and len(self._routine) < _MOST_REMEMBERED:
            self._routine[out.shape] = out.exact
        address = out.url if is_tab else ""
        searches = interaction and interaction.purpose in (Purpose.SEARCH, Purpose.FILTER)
        if address and searches and out.host == page:
            # Search engines fill the address with long codes of their own, which tell them nothing.
            address = address if out.redirected else out.with_only([it.text for it in self.entered])
        return await self._may_read(out, address)

    def _note_held(self, out: OutgoingRequest, *, is_own: bool) -> None:
        """Lists held requests in one note, the site's own first, so trackers cannot fill it."""
        at = next((n for n, it in enumerate(self.notes) if it.startswith(_HELD_BACK)), None)
        held = [] if at is None else self.notes.pop(at).split("\n")[1:]
        held.insert(0 if is_own else len(held), out.target)
        self.note("\n".join([_HELD_BACK, *list(dict.fromkeys(held))[:_MOST_NAMED]]))

    def _note_sent(self, out: OutgoingRequest, interaction: Interaction | None) -> None:
        """Leaves out a page's autosave, once the bot has been told of it."""
        is_meant = interaction and interaction.purpose is Purpose.SEND
        if out.method == "PUT" and not (is_meant or any(out.carries(e.text) for e in self.entered)):
            if out.target in self._autosaves:
                return
            self._autosaves.add(out.target)
        self.note(f"Sent: {out.target}")

    def _note_dropped(self, out: OutgoingRequest) -> None:
        """Tells the bot once, as it might otherwise report the page as broken."""
        if out.kind != "Ping" and out.path not in self._dropped:
            self._dropped.add(out.path)
            self.note(f"Your browser drops {out.target}, which it takes for analytics.")

    async def _may_read(self, out: OutgoingRequest, address: str) -> bool:
        """`address` is empty unless a tab goes there."""
        is_tab = bool(address)
        if self.gate is None:
            # Between runs, the user may be typing addresses into the window.
            return True
        if out.kind == "Document" and not is_tab and not await self._may_frame(out):
            return False
        addresses = [address] if is_tab else []
        # A search is a way out for data too, whatever carries it.
        addresses += [
            f"{out.url.partition('?')[0]}?{quote(each.text, safe='')}"
            for each in self.entered
            if len(each.text) > _LONG_ENTRY and not (is_tab and out.only_gets)
            if out.carries(each.text)
        ]
        for address in addresses:
            if not await self._may_get(out, Action(Intent.READ, address, host=out.host)):
                return False
        return True

    async def _may_frame(self, out: OutgoingRequest) -> bool:
        """Judges a frame by its host, once a run, as pages hold dozens with long addresses."""
        if out.host not in self._frames:
            action = Action(Intent.READ, site_of(out.url), host=out.host, detail="In a frame")
            self._frames[out.host] = self._start(self._check(action))
        return (await asyncio.shield(self._frames[out.host])).allowed

    async def _may_get(self, out: OutgoingRequest, action: Action) -> bool:
        if out.url.rstrip("/") == self.cleared.partition("#")[0].rstrip("/"):
            self.cleared = ""
            return True
        ruling = await self._check(action)
        if not ruling.allowed:
            self.note(f"{self._secrets.redact(out.url)[:200]} was not opened. {ruling.message}")
        return ruling.allowed

    def _sending(self, out: OutgoingRequest, interaction: Interaction | None) -> Action:
        page = interaction.page if interaction else out.origin or out.referrer
        page = page if host_of(page) else out.url
        values = [value for _, value in out.query + out.fields]
        label = interaction.label if interaction else _BY_ITSELF
        text = f"{label}: {out.target}"
        if (first := self._denied.get(out.shape, label)) != label and pays(first):
            # Always allow for the site's forms must not let a denied payment through.
            text += f", as denied for {first}"
        if any(map(has_card_number, values)):
            text += ", with a card number"
        elif any(value in self._secrets for value in values):
            text += ", with a password"
        return Action(
            Intent.SUBMIT,
            text,
            write=any(value.startswith("(the file ") for value in values),
            host=host_of(page),
            detail=out.shown(self._secrets),
            to=out.host,
            sites=(host_and_port(page), host_and_port(out.url)),
            deletes=bool(interaction and interaction.deletes) or deletes(out, self.entered),
        )

    async def _may_send(self, out: OutgoingRequest, interaction: Interaction | None) -> bool:
        action = self._sending(out, interaction)
        if interaction:
            if out.shape in interaction.refused:
                return False
            if out.redirected and (host_and_port(out.url), out.body) in interaction.allowed:
                return True
            is_upload = interaction.uploads and interaction.ended is None and not action.deletes
            if is_upload and is_within(out.url, interaction.page):
                return True
        label = interaction.label if interaction else _BY_ITSELF
        first = self._denied.get(out.shape, label)
        ruling = await self._check(action)
        if ruling.allowed:
            self._note_sent(out, interaction)
            self._denied.pop(out.shape, None)
        else:
            self.note(f"Not sent: {out.target}. {ruling.message}")
        if not ruling.allowed and not out.only_gets and len(self._denied) < _MOST_REMEMBERED:
            self._denied[out.shape] = first if pays(first) else label
        if interaction and ruling.allowed:
            interaction.allowed.add((host_and_port(out.url), out.body))
            interaction.deletes &= not deletes(out, self.entered)
        elif interaction:
            interaction.refused.add(out.shape)
        return ruling.allowed

    async def _check(self, action: Action) -> Ruling:
        if self.gate is None:
            return _NO_RUN
        gate = self.gate

        async def in_turn() -> Ruling:
            async with self._one_card if action.intent is Intent.SUBMIT else nullcontext():
                return await gate.check(action)

        check = self._start(in_turn())
        self._checks.add(check)
        try:
            await asyncio.wait([check])
        finally:
            self._checks.discard(check)
        return _NO_RUN if check.cancelled() else check.result()

    def _interaction_behind(self, out: OutgoingRequest) -> Interaction | None:
        """The latest interaction on a page that could have made the request."""
        origin = host_of(out.origin)
        for page, interaction in reversed(self.interactions.items()):
            if interaction.left is None:
                if not origin or any(host_of(frame.url) == origin for frame in page.frames):
                    return interaction
            elif time.monotonic() - interaction.left < _LEAVING_SECONDS and (
                out.kind in ("Ping", "Document")
                or out.referrer == interaction.page.partition("#")[0]
            ):
                return interaction
        return None

    def _interaction_continued_by(self, out: OutgoingRequest) -> Interaction | None:
        """The interaction that led here: Confirm may open a page whose script does the sending."""
        interaction = next(reversed(self.interactions.values()), None)
        if not interaction or interaction.purpose is not Purpose.SEND or interaction.allowed:
            return None
        is_recent = interaction.age < LATE_SECONDS
        is_own = same_site(out.host, host_of(out.origin))
        changes = names_a_change(out) or (pays(interaction.label) and not out.only_gets)
        return interaction if is_recent and is_own and changes else None
