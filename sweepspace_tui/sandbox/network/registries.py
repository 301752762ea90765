"""Finds the package registries that the user's tools are set to use."""

import codecs
import glob
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from sweepspace_tui.core.addresses import is_loopback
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


@dataclass(frozen=True)
class RegistryRow:
    """A row of `registries.toml`."""

    usual: tuple[str, ...] = ()
    variables: str = ""
    files: tuple[str, ...] = ()
    setting: str = ""


@cache
def _table() -> list[RegistryRow]:
    text = resources.files(__package__).joinpath("registries.toml").read_text("utf-8")
    return [RegistryRow(**row) for row in tomllib.loads(text).values()]


class Registries:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Blocks."""
        self._open = {(host, 443) for row in _table() for host in row.usual}
        variables = _FOLDERS | {name.upper(): value for name, value in environment.items() if value}
        for text in (text for row in _table() for text in _settings(row, variables)):
            self._open.update(filter(None, map(endpoint, _ADDRESS.findall(text))))

    def serve(self, request: Request) -> bool:
        """Whether it goes to a registry, and is not plainly an upload."""
        return endpoint_of(request) in self._open and only_fetches(request)


def only_fetches(request: Request) -> bool:
    """Whether it is a read, a look-up, or a tunnel, of which that cannot be known."""
    is_lookup = request.method == "POST" and _LOOKUP.search(urlsplit(request.url).path)
    return bool(request.reads or is_lookup or not request.method)


def endpoint(address: str) -> tuple[str, int] | None:
    """The host and port of a web address. Every name for loopback is `localhost`."""
    with suppress(ValueError):
        parts = urlsplit(address)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return endpoint_of(Request((parts.hostname or "").rstrip("."), port))
    return None


def endpoint_of(request: Request) -> tuple[str, int]:
    return "localhost" if is_loopback(request.host) else request.host, request.port


def _settings(row: RegistryRow, variables: Mapping[str, str]) -> Iterator[str]:
    yield from (value for name, value in variables.items() if re.fullmatch(row.variables, name))
    for name in row.files:
        pattern = os.path.expanduser(Template(name).safe_substitute(variables))
        if not os.path.isabs(pattern):
            continue
        for path in glob.glob(pattern) if name.endswith("*") else [pattern]:
            with suppress(OSError):
                data = Path(path).read_bytes()
                encoding = "utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig"
                text = _COMMENT.sub("", data.decode(encoding, "replace").replace("\r", ""))
                found = re.finditer(row.setting, text, re.MULTILINE | re.IGNORECASE)
                yield from (match[0] for match in found)
