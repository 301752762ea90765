"""A container from our base image. A finished install is kept as an image of its own."""

import asyncio
import os
import re
import threading
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from pathlib import Path, PurePosixPath
from typing import Self

from sweepspace_tui.checks.environment import KEPT_INSTALLS
from sweepspace_tui.sandbox.base import CommandResult
from sweepspace_tui.sandbox.containers.container import (
    ContainerSandbox,
    ContainerSpec,
    open_container,
)
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.sandbox.containers.inventory import INSTALL_IMAGES, SANDBOX_IMAGE
from sweepspace_tui.sandbox.containers.link import ContainerLink
from sweepspace_tui.sandbox.copy_folder import CopiedFile, CopyFolder
from sweepspace_tui.sandbox.network.requests import Callers
from sweepspace_tui.system import paths
from sweepspace_tui.system.environment import without_keys

_MANIFEST = "sweepspace-note"
_LIMITS = {"pids_limit": 4096, "cap_drop": ["NET_RAW", "MKNOD"], "network_mode": "none"}
_REGISTRIES = re.compile(r"(?i)(PIP|UV)_(DEFAULT_|EXTRA_)?INDEX(_URL)?|npm_config_registry")


def base_image(engine: Engine, abandoned: threading.Event) -> str:
    """Returns the base image's name. Blocks, for minutes if it has to be built."""
    dockerfile = Path(__file__).with_name("Dockerfile").read_bytes()
    return engine.image(SANDBOX_IMAGE, dockerfile, abandoned)


class ContainerEnvironment:
    where = "a container"
    unconfined = ""
    is_shared = False

    def __init__(
        self,
        engine: Engine,
        spec: ContainerSpec,
        image: str,
        guest: ContainerLink,
        closing: AsyncExitStack,
        callers: Callers,
    ) -> None:
        """`image` is the name under which its install is kept."""
        self.folder = CopyFolder("/project", guest.ask)
        self._records = CopyFolder("/var/lib", guest.ask)
        self._engine, self._name, self._image = engine, spec.name, image
        self._installed = spec.image == image
        self._guest, self._closing = guest, closing
        self._sandbox = ContainerSandbox(guest, callers)

    @classmethod
    async def open(cls, engine: Engine, base: str, root: Path, key: str, callers: Callers) -> Self:
        project = re.sub("-+", "-", await asyncio.to_thread(paths.project_key, root))
        image = f"{INSTALL_IMAGES}{project}:{base.rpartition(':')[2]}-{key}"
        passed_on = {n: v for n, v in without_keys(os.environ).items() if _REGISTRIES.fullmatch(n)}
        spec = ContainerSpec(
            image if await asyncio.to_thread(engine.has, image) else base,
            f"sweepspace-checks-{os.urandom(6).hex()}",
            _LIMITS,
            {"environment": passed_on, "use_config_proxy": False},
        )
        closing = AsyncExitStack()
        guest = await closing.enter_async_context(open_container(engine, spec))
        return cls(engine, spec, image, guest, closing, callers)

    def lock(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def is_alive(self) -> bool:
        return not self._guest.ended.is_set()

    async def is_installed(self) -> bool:
        return self._installed

    async def reset(self, *, with_pip: bool) -> None:
        """It is empty already, since one whose install has failed is closed."""

    async def keep_install(self) -> None:
        await asyncio.to_thread(self._engine.save, self._name, self._image, keep=KEPT_INSTALLS)
        self._installed = True

    async def read_manifest(self) -> bytes:
        return await self._records.get(_MANIFEST) or b"{}"

    async def write_manifest(self, manifest: bytes) -> None:
        await self._records.put([CopiedFile(_MANIFEST, "file", manifest, 0)])

    async def run(self, script: str, seconds: int) -> CommandResult:
        cwd = PurePosixPath(self.folder.path)
        return await self._sandbox.run(script, cwd=cwd, timeout=seconds)

    async def close(self) -> None:
        await self._closing.aclose()
