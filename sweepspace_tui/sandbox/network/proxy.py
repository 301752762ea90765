"""An HTTP proxy that judges each tunnel and each plain request. It never opens TLS."""

import asyncio
import base64
import re
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import SplitResult, urlsplit

import h11

from sweepspace_tui.core.addresses import is_loopback, literal_address
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.sandbox.network import dialing
from sweepspace_tui.sandbox.network.dialing import DialRefused
from sweepspace_tui.sandbox.network.requests import Caller, Request
from sweepspace_tui.sandbox.network.streams import CHUNK, Stream, splice

FIRST_BYTES_SECONDS = 1.0
"""How long a client may stay silent before it is taken to wait for a server's greeting."""

FindCaller = Callable[[str], Caller | None]
"""Gets the password of the proxy's address, which is empty if there is none."""
DialOwn = Callable[[int], Awaitable[Stream | None]]
"""Connects to the run's own server on a loopback port, if it has one."""

_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*|[0-9a-f:.]+")
_HTTP = re.compile(rb"[A-Z]{3,10} /\S*( HTTP/1\.[01]\r?\n|$)")
_NOT_PASSED_ON = {b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization"}
_MORE_THAN_A_READ = {b"transfer-encoding", b"upgrade", b"x-http-method-override"}


async def serve_proxy(client: Stream, find_caller: FindCaller, own: DialOwn | None = None) -> None:
    """Serves a connection to the proxy's port."""
    await _Connection(client, find_caller, own).serve()


async def serve_port(client: Stream, caller: Caller, host: str, port: int) -> None:
    """Serves a connection that was meant for a loopback service outside the run."""
    service, first = Request(host, port, local=True), b""
    with suppress(TimeoutError):
        if not (first := await asyncio.wait_for(client[0].read(CHUNK), FIRST_BYTES_SECONDS)):
            return
    if _HTTP.match(first):
        await _Connection(client, lambda _: caller, None, service).serve(first)
    elif not await caller.refusal(service):
        server = await dialing.directly(service, caller)
        server[1].write(first)
        await splice(client, server)


class _Peer:
    """One side of an HTTP connection."""

    def __init__(self, stream: Stream, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.stream = stream
        self.http = h11.Connection(role, max_incomplete_event_size=CHUNK)

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.stream[0].read(CHUNK))
        return event

    async def send(self, event: h11.Event) -> None:
        self.stream[1].write(self.http.send(event) or b"")
        await self.stream[1].drain()

    async def pass_body_to(self, other: "_Peer") -> None:
        while isinstance(event := await self.receive(), h11.Data):
            await other.send(event)
        await other.send(h11.EndOfMessage())


class _Connection:
    def __init__(
        self,
        client: Stream,
        find_caller: FindCaller,
        own: DialOwn | None,
        service: Request | None = None,
    ) -> None:
        """With `service`, the client does not know that it talks to a proxy."""
        self._client = _Peer(client, h11.SERVER)
        self._find_caller, self._own, self._service = find_caller, own, service

    async def serve(self, first: bytes = b"") -> None:
        http = self._client.http
        if first:
            http.receive_data(first)
        try:
            while isinstance(head := await self._client.receive(), h11.Request):
                await self._answer(head)
                if http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
                    return
                http.start_next_cycle()
        except DialRefused as refusal:
            await self._fail(HTTPStatus.FORBIDDEN, str(refusal))
        except (h11.ProtocolError, ValueError) as error:
            await self._fail(HTTPStatus.BAD_REQUEST, f"This cannot be passed on: {error}")
        except OSError as error:
            cause = str(error) or "it did not answer"
            await self._fail(HTTPStatus.BAD_GATEWAY, f"The host could not be reached: {cause}")

    async def _answer(self, head: h11.Request) -> None:
        if (caller := self._find_caller(_password(head))) is None:
            status = HTTPStatus.PROXY_AUTHENTICATION_REQUIRED
            await self._fail(status, "This proxy serves only Sweepspace's own commands.")
            return
        if dict(head.headers).get(b"upgrade") == b"h2c":
            # cargo and Java offer HTTP/2 with each request. Its requests could not be judged.
            headers = _passed_on(head, b"upgrade", b"http2-settings")
            head = h11.Request(method=head.method, target=head.target, headers=headers)
        request = _request_of(head, self._service)
        server, proxy = await self._open(request, caller)
        with closing(server[1]):
            if request.method:
                await self._forward(head, request, _Peer(server, h11.CLIENT), proxy)
            else:
                self._client.stream[1].write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                await self._tunnel(server)

    async def _open(self, request: Request, caller: Caller) -> tuple[Stream, SplitResult | None]:
        if request.local and self._own and (own := await self._own(request.port)):
            return own, None
        if ip := literal_address(request.host):
            dialing.refuse_metadata(request.host, [ip])
        # Before the name is looked up, since a look-up can carry data too.
        if why := await caller.refusal(request):
            raise DialRefused(why)
        if not request.local and (proxy := await asyncio.to_thread(dialing.users_proxy, request)):
            return await dialing.through(proxy, request), proxy
        return await dialing.directly(request, caller), None

    async def _tunnel(self, server: Stream) -> None:
        server[1].write(self._client.http.trailing_data[0])
        await splice(self._client.stream, server)

    async def _forward(
        self, head: h11.Request, request: Request, server: _Peer, proxy: SplitResult | None
    ) -> None:
        client, address = self._client, urlsplit(request.url)
        named = dict(head.headers)
        host = named.get(b"host") if self._service else None
        headers = [
            (b"Host", host or address.netloc.encode()),
            *_passed_on(head, b"host", b"expect"),
            (b"Connection", b"upgrade" if b"upgrade" in named else b"close"),
            *(dialing.sign_in(proxy) if proxy else ()),
        ]
        target = request.url if proxy else request.url.removeprefix(f"http://{address.netloc}")
        await server.send(h11.Request(method=head.method, target=target, headers=headers))
        if client.http.they_are_waiting_for_100_continue:
            await client.send(h11.InformationalResponse(status_code=100, headers=[]))
        # A server may answer before it has read the whole body.
        sending = asyncio.create_task(client.pass_body_to(server))
        try:
            while isinstance(reply := await server.receive(), h11.InformationalResponse):
                if reply.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
                    await sending
                    await client.send(reply)
                    client.stream[1].write(server.http.trailing_data[0])
                    return await self._tunnel(server.stream)
            if not isinstance(reply, h11.Response):
                raise OSError("it closed the connection")
            status, headers = reply.status_code, _passed_on(reply)
            await client.send(
                h11.Response(status_code=status, headers=headers, reason=reply.reason)
            )
            await server.pass_body_to(client)
        finally:
            await cancel_all(sending)

    async def _fail(self, status: HTTPStatus, text: str) -> None:
        body = f"Sweepspace: {text}\n".encode(errors="replace")
        headers = [("Content-Type", "text/plain; charset=utf-8"), ("Connection", "close")]
        headers.append(("Content-Length", str(len(body))))
        if status is HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            headers.append(("Proxy-Authenticate", 'Basic realm="Sweepspace"'))
        reply = h11.Response(status_code=status, headers=headers, reason=status.phrase)
        # Once a reply has begun, closing is all that is left.
        with suppress(h11.ProtocolError):
            await self._client.send(reply)
            await self._client.send(h11.Data(body))


def _request_of(head: h11.Request, service: Request | None) -> Request:
    """Raises `ValueError` for an address that cannot be read."""
    method, target = head.method.decode(), head.target.decode()
    if service:
        if not target.startswith("/"):
            raise ValueError("the request names no path")
        request, url = service, f"http://{service.target}{target}"
    else:
        address = urlsplit(f"http://{target}" if method == "CONNECT" else target)
        host = (address.hostname or "").rstrip(".")
        if address.scheme != "http" or len(host) > 253 or not _HOST.fullmatch(host):
            raise ValueError("the request names no http:// address")
        request = Request(str(literal_address(host) or host), address.port or 80, is_loopback(host))
        if method == "CONNECT":
            return request
        site = request.target.removesuffix(":80")
        url = address._replace(netloc=site, path=address.path or "/").geturl()
    headers = dict(head.headers)
    reads = (
        method in ("GET", "HEAD", "OPTIONS")
        and _MORE_THAN_A_READ.isdisjoint(headers)
        and not int(headers.get(b"content-length", 0))
    )
    return replace(request, method=method, url=url, reads=reads)


def _passed_on(head: h11.Request | h11.Response, *dropped: bytes) -> list[tuple[bytes, bytes]]:
    left_out = {*_NOT_PASSED_ON, *dropped}
    if b"transfer-encoding" in dict(head.headers):
        # With both, a server could find a second request in the body.
        left_out.add(b"content-length")
    return [pair for pair in head.headers.raw_items() if pair[0].lower() not in left_out]


def _password(head: h11.Request) -> str:
    encoded = dict(head.headers).get(b"proxy-authorization", b"").partition(b" ")[2]
    return base64.b64decode(encoded).decode(errors="replace").partition(":")[2]
