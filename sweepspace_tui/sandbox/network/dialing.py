"""Opens a connection that was allowed: directly, or through the user's own proxy."""

import asyncio
import base64
import ipaddress
import socket
from contextlib import suppress
from dataclasses import replace
from urllib.parse import SplitResult, unquote, urlsplit

from sweepspace_tui.core.addresses import IP, is_metadata_address, literal_address
from sweepspace_tui.sandbox.network.registries import users_registries
from sweepspace_tui.sandbox.network.requests import Caller, Request
from sweepspace_tui.sandbox.network.streams import CHUNK, Stream
from sweepspace_tui.system.network import tls_context

CONNECT_SECONDS = 30
_NEXT_ADDRESS_SECONDS = 4


class DialRefused(Exception):
    """Its message is for the model."""


def users_proxy(request: Request) -> SplitResult | None:
    """The proxy that the user's variables, system or tools name for this request. Blocks."""
    import urllib.request

    proxies = urllib.request.getproxies()
    named = proxies.get("http" if request.method else "https") or proxies.get("all")
    named = named or users_registries().proxy_for(request)
    if not named or urllib.request.proxy_bypass(request.target):
        return None
    if ip := literal_address(request.host):
        for entry in proxies.get("no", "").split(","):
            with suppress(ValueError):
                if ip in ipaddress.ip_network(entry.strip(), strict=False):
                    return None
    return urlsplit(named if "://" in named else f"http://{named}")


def sign_in(proxy: SplitResult) -> list[tuple[bytes, bytes]]:
    """The header with the proxy's password, which no command gets to see."""
    if proxy.username is None:
        return []
    pair = unquote(f"{proxy.username}:{proxy.password or ''}")
    return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(pair.encode()))]


async def through(proxy: SplitResult, request: Request) -> Stream:
    """A tunnel to the host. For plain HTTP, a connection to the proxy itself."""
    if proxy.scheme not in ("http", "https"):
        raise OSError(f"the user's proxy speaks {proxy.scheme}, and only HTTP ones can be used")
    tls = await asyncio.to_thread(tls_context) if proxy.scheme == "https" else None
    async with asyncio.timeout(CONNECT_SECONDS):
        port = proxy.port or (443 if tls else 80)
        reader, writer = await asyncio.open_connection(proxy.hostname, port, ssl=tls, limit=CHUNK)
        if request.method:
            return reader, writer
        try:
            lines = [f"CONNECT {request.target} HTTP/1.1\r\nHost: {request.target}".encode()]
            writer.write(b"\r\n".join([*lines, *map(b": ".join, sign_in(proxy)), b"", b""]))
            status = (await reader.readline()).decode("latin-1").strip().partition(" ")[2]
            if not status.startswith("2"):
                raise OSError(f"the user's own proxy answered {status[:80] or 'nothing'}")
            while (await reader.readline()).strip():
                pass
        except BaseException:
            writer.close()
            raise
    return reader, writer


async def directly(request: Request, caller: Caller) -> Stream:
    """Resolves the name once, and dials only the addresses that were judged."""
    if ip := literal_address(request.host):
        addresses = [ip]
    elif request.local:
        addresses = list(map(ipaddress.ip_address, ("127.0.0.1", "::1")))
    else:
        addresses = await resolve(request.host)
        if any(map(_is_this_machine, addresses)) and (
            why := await caller.refusal(replace(request, local=True))
        ):
            raise DialRefused(why)
    refuse_metadata(request.host, addresses)
    for address in addresses[:-1]:
        with suppress(OSError):
            return await _connect(address, request.port, _NEXT_ADDRESS_SECONDS)
    return await _connect(addresses[-1], request.port, CONNECT_SECONDS)


async def resolve(host: str) -> list[IP]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(filter(None, (literal_address(str(it[4][0])) for it in found))))


def refuse_metadata(host: str, addresses: list[IP]) -> None:
    if any(map(is_metadata_address, addresses)):
        raise DialRefused(
            f"{host} is a link-local or metadata address, which no command may reach."
        )


async def _connect(address: IP, port: int, seconds: float) -> Stream:
    async with asyncio.timeout(seconds):
        return await asyncio.open_connection(str(address), port, limit=CHUNK)


def _is_this_machine(address: IP) -> bool:
    """Only an address of one's own can be bound."""
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.bind((str(address), 0))
        return True
    return address.is_loopback
