"""The variables that send each tool to the proxy."""

import sys
from collections.abc import Mapping
from urllib.parse import urlsplit

_ADDRESSES = ("http_proxy", "https_proxy", "yarn_http_proxy", "yarn_https_proxy")
_REPLACED = {
    *_ADDRESSES, "no_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy",
    "npm_config_noproxy", "pip_proxy", "cargo_http_proxy",
}  # fmt: skip
_LOOPBACK = "localhost,127.0.0.1,::1,0.0.0.0"


def with_proxy(
    environment: Mapping[str, str],
    url: str,
    *,
    loopback: bool = False,
    windows: bool = sys.platform == "win32",
) -> dict[str, str]:
    """The environment with our proxy in place of the user's. With `loopback`, it gets that too."""
    address = urlsplit(url)
    ours = dict.fromkeys(_ADDRESSES, url) | {"no_proxy": "" if loopback else _LOOPBACK}
    changed = {name: value for name, value in environment.items() if name.lower() not in _REPLACED}
    changed |= {name.upper(): value for name, value in ours.items()}
    # curl reads only `http_proxy`. On Windows two spellings of a name stop .NET programs.
    if not windows:
        changed |= {name: value for name, value in ours.items() if not name.startswith("yarn")}
    java = [
        f"-D{scheme}.proxyHost={address.hostname} -D{scheme}.proxyPort={address.port}"
        for scheme in ("http", "https")
    ]
    # Without it, Maven 3.9 ignores the others.
    java.append("-Daether.connector.http.useSystemProperties=true")
    options = " ".join([changed.get("JAVA_TOOL_OPTIONS", ""), *java]).lstrip()
    return changed | {"JAVA_TOOL_OPTIONS": options, "NODE_USE_ENV_PROXY": "1"}
