"""Variables for a company's network: its proxy, and the certificates that it signs with."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssl import SSLContext

LOOPBACK = ("127.0.0.1", "localhost", "::1")
CERTIFICATE_FILES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")


def has_proxy(environment: Mapping[str, str]) -> bool:
    names = ("http_proxy", "https_proxy", "all_proxy")
    return any(value and name.lower() in names for name, value in environment.items())


def past_proxies(environment: Mapping[str, str]) -> dict[str, str]:
    """Returns `NO_PROXY` with loopback added, so that a proxy never sees a local call or token."""
    # Alone, `NO_PROXY` would make Python ignore the proxy in Windows' and macOS's settings.
    if not has_proxy(environment):
        return {}
    listed = f"{environment.get('no_proxy', '')},{environment.get('NO_PROXY', '')}"
    hosts = dict.fromkeys([*re.findall(r"[^\s,]+", listed), *LOOPBACK])
    return dict.fromkeys(("NO_PROXY", "no_proxy"), "*" if "*" in hosts else ",".join(hosts))


def node_certificates(environment: Mapping[str, str]) -> dict[str, str]:
    """Returns what makes Node.js and Bun trust the system's store and `SSL_CERT_FILE` too."""
    wanted = {"NODE_USE_SYSTEM_CA": "1", "NODE_EXTRA_CA_CERTS": environment.get("SSL_CERT_FILE")}
    return {name: value for name, value in wanted.items() if value and not environment.get(name)}


def tls_context() -> "SSLContext":
    """Trusts the system's store, and the files that the user's variables name. Blocks."""
    import ssl

    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for file in filter(None, map(os.environ.get, CERTIFICATE_FILES)):
        # As in Node.js, a stale variable does not stop what the system trusts.
        with suppress(OSError):
            context.load_verify_locations(file)
    return context
