"""Finds which sockets there are, and who holds them. All of it blocks."""

import ipaddress
import os
import re
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LISTEN = 10
# See sock_diag(7).
_NETLINK_SOCK_DIAG, _BY_FAMILY, _DUMP = 4, 20, 0x301
_HEADER = struct.Struct("=IHH8x")


@dataclass(frozen=True)
class Listener:
    host: str
    """The loopback address that reaches it."""
    port: int
    inode: str


def listeners(pid: int) -> list[Listener]:
    """What can be reached on loopback, in the network of that process."""
    found = []
    for local, _, state, inode in _rows(pid):
        if int(state, 16) == _LISTEN:
            words = struct.iter_unpack(">I", bytes.fromhex(local[:-5]))
            packed = b"".join(struct.pack("=I", word) for (word,) in words)
            found += _on_loopback(packed, int(local[-4:], 16), inode)
    return found


def machine_listeners() -> list[Listener]:
    """The same for our own network, as `ss` finds them. /proc takes 8 ms, before each command."""
    if sys.platform != "linux":
        raise NotImplementedError
    found = []
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as kernel:
            for family, size in ((socket.AF_INET, 4), (socket.AF_INET6, 16)):
                asked = struct.pack("=BBxxI48x", family, socket.IPPROTO_TCP, 1 << _LISTEN)
                kernel.send(_HEADER.pack(_HEADER.size + len(asked), _BY_FAMILY, _DUMP) + asked)
                for row in _answers(kernel):
                    found += _on_loopback(row[8 : 8 + size], int.from_bytes(row[4:6]), "")
    except OSError:
        # The kernel's `inet_diag` is optional.
        return listeners(os.getpid())
    return found


def _answers(kernel: socket.socket) -> Iterator[bytes]:
    while data := kernel.recv(65536):
        while data:
            length, kind, _ = _HEADER.unpack_from(data)
            body, data = data[_HEADER.size : length], data[(length + 3) & ~3 :]
            if kind == _BY_FAMILY:
                yield body
            elif any(body[:4]):
                raise OSError("the kernel lists no sockets")
            else:
                return


def _on_loopback(packed: bytes, port: int, inode: str) -> list[Listener]:
    ip = ipaddress.ip_address(packed)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    everywhere = ["127.0.0.1"] if ip.version == 4 else ["::1", "127.0.0.1"]
    hosts = everywhere if ip.is_unspecified else [str(ip)] if ip.is_loopback else []
    return [Listener(host, port, inode) for host in hosts]


def inode_of_client(pid: int, client_port: int, server_port: int) -> str:
    ends = f"{client_port:04X}", f"{server_port:04X}"
    rows = (row for row in _rows(pid) if (row[0][-4:], row[1][-4:]) == ends)
    return next((inode for *_, inode in rows if inode != "0"), "")


def abstract_names(prefix: str) -> list[str]:
    """How the names of this network's abstract Unix sockets go on after `prefix`."""
    table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    return re.findall(rf" @{re.escape(prefix)}(.*)", table)


def processes_under(init: int) -> list[Path]:
    """The /proc folders of a sandbox's processes, oldest first, without its first."""
    folder = Path(f"/proc/{init}/root/proc")
    try:
        pids = sorted(int(name) for name in os.listdir(folder) if name.isdigit())
    except OSError:
        return []
    return [folder / str(pid) for pid in pids if pid != 1]


def inodes_of(process: Path) -> set[str]:
    found = set()
    with suppress(OSError):
        for descriptor in (process / "fd").iterdir():
            with suppress(OSError):
                if (target := os.readlink(descriptor)).startswith("socket:["):
                    found.add(target[8:-1])
    return found


def _rows(pid: int) -> Iterator[tuple[str, str, str, str]]:
    for name in ("tcp", "tcp6"):
        # There is no `tcp6` where IPv6 is off.
        with suppress(FileNotFoundError):
            for line in Path(f"/proc/{pid}/net/{name}").read_text().splitlines()[1:]:
                words = line.split()
                yield words[1], words[2], words[3], words[9]
