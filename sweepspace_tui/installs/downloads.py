"""Downloads an archive, checks it against its published checksum, and unpacks it."""

import asyncio
import contextlib
import hashlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system.network import tls_context
from sweepspace_tui.system.processes import run
from sweepspace_tui.system.removal import long_path

if TYPE_CHECKING:
    from http.client import HTTPResponse

CHUNK_BYTES = 1024 * 1024
MAX_LISTING_BYTES = 4 * 1024 * 1024
MAX_ARCHIVE_BYTES = 1024 * 1024 * 1024
SILENCE_SECONDS = 30


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


async def fetch_text(url: str) -> str:
    def fetch() -> bytes:
        with _network(url), _open(url) as response:
            return response.read(MAX_LISTING_BYTES)

    return (await asyncio.to_thread(fetch)).decode(errors="replace")


async def download(archive: Archive, file: Path, report: Callable[[int, int | None], None]) -> None:
    """Raises `UserError` unless `file` ends up with the published bytes."""
    digest, done = hashlib.sha256(), 0

    def copy_some() -> int:
        with _network(archive.url):
            chunk = response.read(CHUNK_BYTES)
        digest.update(chunk)
        return output.write(chunk)

    response = await asyncio.to_thread(_open, archive.url)
    total = response.length
    try:
        with file.open("wb") as output:
            while copied := await asyncio.to_thread(copy_some):
                done += copied
                if max(done, total or 0) > MAX_ARCHIVE_BYTES:
                    raise UserError(f"{archive.name} is over {MAX_ARCHIVE_BYTES >> 20} MB.")
                report(done, total)
    finally:
        # Closing waits for a read that is under way, which a cancelled download must not.
        asyncio.get_running_loop().run_in_executor(None, response.close)
    if total and done < total:
        raise UserError(f"The download of {archive.name} was cut short. Try again.")
    if digest.hexdigest() != archive.sha256.lower():
        raise UserError(
            f"{archive.name} does not match its published checksum, so it was thrown away. "
            "Try again; if it happens twice, a proxy may be changing downloads."
        )


async def unpack(file: Path, folder: Path) -> Path:
    """Returns `folder`, or the one folder in it that holds everything."""
    if file.name.endswith(".7z.exe"):
        # It knows only these switches. At any other it unpacks beside itself, and exits with 0.
        await asyncio.to_thread(file.chmod, 0o700)
        finished = await run([str(file), "-y", f"-o{folder}"])
        if finished.code:
            raise UserError(f"{file.name} could not unpack itself (exit status {finished.code}).")
    else:
        await asyncio.to_thread(_extract, file, folder)
    inside = await asyncio.to_thread(lambda: list(folder.iterdir()))
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _extract(file: Path, folder: Path) -> None:
    import tarfile

    if file.suffix == ".zip":
        shutil.unpack_archive(file, long_path(folder))
        return
    try:
        with tarfile.open(file) as archive:
            # Python 3.11.2, as in Debian 12, has no filters.
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
    except tarfile.TarError as error:
        raise UserError(f"{file.name} could not be unpacked ({error}).") from None


def _open(url: str) -> "HTTPResponse":
    from urllib.request import urlopen

    with _network(url):
        response: HTTPResponse = urlopen(url, timeout=SILENCE_SECONDS, context=tls_context())
    return response


@contextlib.contextmanager
def _network(url: str) -> Iterator[None]:
    from http.client import HTTPException

    try:
        yield
    except (OSError, HTTPException) as error:
        raise UserError(
            f"{url} could not be fetched ({getattr(error, 'reason', error)}). "
            "Check your connection or proxy, and try again."
        ) from None
