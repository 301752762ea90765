"""A container from our base image. A finished install is kept as an image of its own."""

import asyncio
import io
import os
import re
import shlex
import tarfile
import threading
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from sweepspace_tui.checks.environment import KEPT_INSTALLS, OUTPUT_BYTES, CopiedFile, Stamp
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.command import as_input
from sweepspace_tui.sandbox.containers.container import Container
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.sandbox.containers.names import INSTALL_IMAGES, SANDBOX_IMAGE
from sweepspace_tui.sandbox.files import LARGEST_FILE
from sweepspace_tui.system import paths
from sweepspace_tui.system.environment import without_keys

_NOTE = "/var/lib/sweepspace-note"
_REGISTRIES = re.compile(r"(?i)(PIP|UV)_(DEFAULT_|EXTRA_)?INDEX(_URL)?|npm_config_registry")
_RUN = f"""log=$(mktemp -p /var/tmp)
timeout -k 2 {{seconds}} bash -s > "$log" 2>&1
code=$?
head -c {OUTPUT_BYTES} "$log"; tail -c +{OUTPUT_BYTES + 1} "$log" | tail -c {OUTPUT_BYTES}
rm -f "$log"
exit $code
"""
_REMOVE = """while IFS= read -r -d '' name; do
    rm -rf -- "$name"; rmdir -p -- "${name%/*}"
done; :"""


def base_image(engine: Engine, abandoned: threading.Event) -> str:
    """Blocks, for minutes if it has to be built."""
    dockerfile = Path(__file__).with_name("Dockerfile").read_bytes()
    return engine.image(SANDBOX_IMAGE, dockerfile, abandoned)


class ContainerEnvironment:
    where = "a container"
    folder = "/project"
    unconfined = ""
    is_shared = False

    def __init__(self, engine: Engine, base: str, root: Path, key: str) -> None:
        """Blocks."""
        self._engine = engine
        self._repository = INSTALL_IMAGES + re.sub("-+", "-", paths.project_key(root))
        self._image = f"{self._repository}:{base.rpartition(':')[2]}-{key}"
        self._installed = engine.has(self._image)
        passed_on = {n: v for n, v in without_keys(os.environ).items() if _REGISTRIES.fullmatch(n)}
        self._container = Container(engine, self._image if self._installed else base, passed_on)

    def turn(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    async def is_alive(self) -> bool:
        return await asyncio.to_thread(self._container.is_running)

    async def is_installed(self) -> bool:
        return self._installed

    async def start_afresh(self, *, with_pip: bool) -> None:
        """It is new: one whose install has failed is closed."""

    async def keep_install(self) -> None:
        await asyncio.to_thread(self._container.save_as, self._image)
        self._installed = True
        await asyncio.to_thread(self._engine.keep_newest, self._repository, KEPT_INSTALLS)

    async def read_note(self) -> bytes:
        return await self._must(f"cat {_NOTE}")

    async def write_note(self, note: bytes) -> None:
        await self._must(f"cat > {_NOTE}", note)

    async def put(self, copied: Sequence[CopiedFile]) -> None:
        packed = await asyncio.to_thread(archive, copied)
        await self._must("tar -x --recursive-unlink --warning=no-timestamp 2>&1", packed)

    async def remove(self, names: Sequence[str]) -> None:
        await self._must(_REMOVE, as_input(names))

    async def stamps(self, names: Sequence[str]) -> dict[str, Stamp]:
        asked = as_input(f"./{name}" for name in names)
        listed = await self._must(r"xargs -0r stat --printf '%s %.9Y %n\0'; :", asked)
        rows = (row.split(" ", 2) for row in os.fsdecode(listed).split("\0")[:-1])
        return {name[2:]: (int(size), int(at[:-10] + at[-9:])) for size, at, name in rows}

    async def get(self, name: str) -> bytes | None:
        path = shlex.quote(f"./{name}")
        script = f"[ -f {path} ] && [ ! -L {path} ] && head -c {LARGEST_FILE + 1} {path}"
        code, content = await asyncio.to_thread(self._container.run, script)
        return None if code or len(content) > LARGEST_FILE else content

    async def run(self, script: str, seconds: int) -> tuple[int, bytes]:
        order = _RUN.replace("{seconds}", str(seconds))
        return await asyncio.to_thread(self._container.run, order, os.fsencode(script))

    async def close(self) -> None:
        await asyncio.to_thread(self._container.close)

    async def _must(self, script: str, given: bytes = b"") -> bytes:
        code, output = await asyncio.to_thread(self._container.run, script, given)
        if code:
            said = output.decode(errors="replace")[-500:]
            raise UserError(f"The copy in the container cannot be updated. {said}".strip())
        return output


def archive(copied: Sequence[CopiedFile]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for file in copied:
            entry = tarfile.TarInfo(file.name)
            entry.mtime = file.written
            entry.mode = 0o755 if file.kind == "executable" else 0o644
            if file.kind == "link":
                entry.type, entry.linkname = tarfile.SYMTYPE, os.fsdecode(file.content)
            else:
                entry.size = len(file.content)
            tar.addfile(entry, io.BytesIO(file.content))
    return buffer.getvalue()
