"""Which addresses a bot's browser may reach at all, whatever the rules and the user allow."""

import asyncio
import re
import time
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from sweepspace_tui.core.addresses import IP, is_metadata_address, literal_address
from sweepspace_tui.core.errors import UserError

_REMEMBERED_SECONDS = 30
_MOST_REMEMBERED = 2000
_LOOKUP_SECONDS = 3
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)
_LOCAL = re.compile(r"(([\w.-]+\.)?localhost|[\d.]+|\[.*\])(:\d+)?(/|$)|[\w.-]+:\d+", re.IGNORECASE)


def completed(address: str) -> str:
    """Adds a missing scheme. Raises `UserError` unless it is a web or `file:` address."""
    address = re.sub(r"[\t\r\n]", "", address).strip()
    if not _SCHEME.match(address):
        address = f"{'http' if _LOCAL.match(address) else 'https'}://{address}"
    scheme, host = address.partition(":")[0].lower(), host_of(address)
    if scheme == "file" or (scheme in ("http", "https") and host and " " not in host):
        return address
    raise UserError(
        "Give a whole address that starts with https://, http:// or file://. To search the web, "
        "open a search engine."
    )


def host_of(address: str) -> str:
    try:
        return (urlsplit(address.replace("\\", "/")).hostname or "").rstrip(".")
    except ValueError:
        return ""


def site_of(address: str) -> str:
    """The address's origin. Its path and query were judged when it was opened."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"


def host_and_port(address: str) -> str:
    """The site that an answer is about. Only port 443 goes without saying."""
    if not (host := host_of(address)):
        return ""
    parts = urlsplit(address.replace("\\", "/"))
    port = parts.port or (443 if parts.scheme in ("https", "wss") else 80)
    host = f"[{host}]" if ":" in host else host
    return host if port == 443 else f"{host}:{port}"


def same_site(one: str, other: str) -> bool:
    """Whether two hosts share a domain. It errs towards yes under endings such as `.co.uk`."""
    return one == other or (
        not literal_address(one) and one.split(".")[-2:] == other.split(".")[-2:]
    )


def is_within(address: str, page: str) -> bool:
    """Whether the address is on the page's host or below it, and on the same port."""
    return f".{host_and_port(address)}".endswith(f".{host_and_port(page).removeprefix('www.')}")


def file_path(address: str) -> str:
    path = unquote(urlsplit(address.replace("\\", "/")).path)
    return path[1:] if re.match(r"/[A-Za-z]:", path) else path


class AddressFilter:
    def __init__(self, is_own_port: Callable[[int], bool]) -> None:
        self._is_own_port = is_own_port
        self._found: dict[str, tuple[float, asyncio.Task[list[IP]]]] = {}

    async def refusal(self, address: str) -> str:
        """Why the address is out of bounds. Empty if it is not."""
        host = host_of(address)
        if address[:5].lower() == "file:":
            remote = host not in ("", "localhost") or file_path(address).startswith("//")
            return "A `file:` address may not name another machine." if remote else ""
        try:
            port = urlsplit(address).port
        except ValueError:
            return "The address has no valid port."
        for ip in await self._resolve(host) if host else ():
            if is_metadata_address(ip):
                return f"{host} is a link-local or metadata address, which no bot may open."
            if (ip.is_loopback or ip.is_unspecified) and port and self._is_own_port(port):
                return f"Port {port} is Sweepspace's own, which no bot may open."
        return ""

    async def _resolve(self, host: str) -> list[IP]:
        if ip := literal_address("127.0.0.1" if f".{host}".endswith(".localhost") else host):
            return [ip]
        if len(self._found) > _MOST_REMEMBERED:
            self._found.clear()
        if host not in self._found or self._found[host][0] < time.monotonic():
            lookup = asyncio.create_task(_look_up(host))
            self._found[host] = time.monotonic() + _REMEMBERED_SECONDS, lookup
        return await asyncio.shield(self._found[host][1])


async def _look_up(host: str) -> list[IP]:
    """The host's addresses. Empty if only a proxy can resolve it."""
    try:
        async with asyncio.timeout(_LOOKUP_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(host, None)
    except (OSError, UnicodeError):
        return []
    return [ip for *_, where in found if (ip := literal_address(str(where[0])))]
