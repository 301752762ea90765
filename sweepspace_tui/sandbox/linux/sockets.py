"""Reads from /proc which sockets there are, and who holds them. All of it blocks."""

import ipaddress
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LISTEN = "0A"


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
        if state == _LISTEN:
            words = bytes.fromhex(local[:-5])
            count = len(words) // 4
            ip = ipaddress.ip_address(
                struct.pack(f"={count}I", *struct.unpack(f">{count}I", words))
            )
            ip = getattr(ip, "ipv4_mapped", None) or ip
            everywhere = ["127.0.0.1"] if ip.version == 4 else ["::1", "127.0.0.1"]
            hosts = everywhere if ip.is_unspecified else [str(ip)] if ip.is_loopback else []
            found += [Listener(host, int(local[-4:], 16), inode) for host in hosts]
    return found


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
