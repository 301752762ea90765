"""Finds the package registries that the user's tools are set to use."""

import codecs
import glob
import os
import re
import time
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources
from string import Template
from urllib.parse import urlsplit

from sweepspace_tui.core.addresses import is_loopback
from sweepspace_tui.core.small_files import read_small
from sweepspace_tui.sandbox.network.requests import Request

_FOLDERS = {
    "XDG_CONFIG_HOME": "~/.config",
    "CARGO_HOME": "~/.cargo",
    "GRADLE_USER_HOME": "~/.gradle",
}
_ADDRESS = re.compile(r"https?://[^\s\"'<>,|)]+", re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*(#|;|//).*|<!--[\s\S]*?-->", re.MULTILINE)
# Questions that are asked with a POST: npm's audit, and git's fetch.
_LOOKUP = re.compile(r"(/-/npm/v1/security/[\w/]+|/git-upload-pack)$")
_SECTION_FOR_ONE_SITE = re.compile(r'(?m)^[ \t]*\[\w+ +".*(\n(?![ \t]*\[).*)*')
_FRESH_SECONDS = 10
_ANY_OTHER = ("", 0)

Endpoint = tuple[str, int]


@dataclass(frozen=True)
class RegistryRow:
    """A row of `registries.toml`."""

    usual: tuple[str, ...] = ()
    redirects: tuple[str, ...] = ()
    variables: str = ""
    files: tuple[str, ...] = ()
    setting: str = ""
    proxy: str = ""


@cache
def _table() -> list[RegistryRow]:
    text = resources.files(__package__).joinpath("registries.toml").read_text("utf-8")
    return [RegistryRow(**row) for row in tomllib.loads(text).values()]


class Registries:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Blocks."""
        self._rows: dict[Endpoint, RegistryRow] = {}
        self._proxies: dict[Endpoint, str] = {}
        variables = _FOLDERS | {name.upper(): value for name, value in environment.items() if value}
        for row in _table():
            files = list(_files(row, variables))
            addresses = [it if "://" in it else f"https://{it}" for it in row.usual]
            addresses += _ADDRESS.findall("\n".join(_settings(row, variables, files)))
            found = list(filter(None, map(endpoint, addresses)))
            self._rows = dict.fromkeys(found, row) | self._rows
            if proxy := _proxy_in(row, files):
                for at in [*found, *((host, 443) for host in row.redirects)] or [_ANY_OTHER]:
                    self._proxies[at] = proxy

    def serve(self, request: Request, opened: set[Endpoint]) -> bool:
        """Whether it goes to a registry, and is not plainly an upload.

        `opened` belongs to one command, and gains the hosts that its registries redirect to.
        """
        if row := self._rows.get(at := endpoint_of(request)):
            opened.update((host, 443) for host in row.redirects)
        return bool(row or at in opened) and only_fetches(request)

    def proxy_for(self, request: Request) -> str:
        """The proxy that the tool of this registry has in its own settings. Git's for any other."""
        at = endpoint_of(request)
        return self._proxies.get(at, "" if at in self._rows else self._proxies.get(_ANY_OTHER, ""))


def users_registries() -> Registries:
    """As the user's settings were a moment ago. Blocks."""
    return _registries(tuple(os.environ.items()), time.monotonic() // _FRESH_SECONDS)


@lru_cache(1)
def _registries(environment: tuple[tuple[str, str], ...], _period: float) -> Registries:
    return Registries(dict(environment))


def only_fetches(request: Request) -> bool:
    """Whether it is a read, a look-up, or a tunnel, of which that cannot be known."""
    is_lookup = request.method == "POST" and _LOOKUP.search(urlsplit(request.url).path)
    return bool(request.reads or is_lookup or not request.method)


def endpoint(address: str) -> Endpoint | None:
    """The host and port of a web address. Every name for loopback is `localhost`."""
    with suppress(ValueError):
        parts = urlsplit(address)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return endpoint_of(Request((parts.hostname or "").rstrip("."), port))
    return None


def endpoint_of(request: Request) -> Endpoint:
    return "localhost" if is_loopback(request.host) else request.host, request.port


def _settings(row: RegistryRow, variables: Mapping[str, str], files: list[str]) -> Iterator[str]:
    yield from (value for name, value in variables.items() if re.fullmatch(row.variables, name))
    for text in files:
        yield from (it[0] for it in re.finditer(row.setting, text, re.MULTILINE | re.IGNORECASE))


def _proxy_in(row: RegistryRow, files: list[str]) -> str:
    setting = rf"""(?im)^[ \t]*{row.proxy}[ \t=:]+["']?([^\s"']*[.:][^\s"']+)"""
    texts = (_SECTION_FOR_ONE_SITE.sub("", text) for text in files if row.proxy)
    return next((found[1] for text in texts if (found := re.search(setting, text))), "")


def _files(row: RegistryRow, variables: Mapping[str, str]) -> Iterator[str]:
    """The text of each, without comments."""
    for name in row.files:
        pattern = os.path.expanduser(Template(name).safe_substitute(variables))
        if not os.path.isabs(pattern):
            continue
        for path in glob.glob(pattern) if name.endswith("*") else [pattern]:
            with suppress(OSError):
                data = read_small(path)
                encoding = "utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig"
                yield _COMMENT.sub("", data.decode(encoding, "replace").replace("\r", ""))
