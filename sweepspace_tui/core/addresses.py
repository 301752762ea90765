"""What kind of address a host is, as far as that shows without a look-up."""

import ipaddress
import socket
from contextlib import suppress

IP = ipaddress.IPv4Address | ipaddress.IPv6Address

# Clouds that keep a machine's keys at an address that is not link-local.
_METADATA = {ipaddress.ip_address(each) for each in ("fd00:ec2::254", "100.100.100.200")}


def literal_address(host: str) -> IP | None:
    with suppress(ValueError):
        ip = ipaddress.ip_address(host)
        return getattr(ip, "ipv4_mapped", None) or ip
    # Browsers and resolvers also read `2130706433` and `0x7f.1` as addresses.
    with suppress(OSError, ValueError):
        return ipaddress.IPv4Address(socket.inet_aton(host))
    return None


def is_loopback(host: str) -> bool:
    ip = literal_address(host)
    return ip.is_loopback or ip.is_unspecified if ip else f".{host}".endswith(".localhost")


def is_metadata_address(ip: IP) -> bool:
    return ip.is_link_local or ip in _METADATA
