"""Installs a command with npm or uv, each copy into a folder of its own."""

import asyncio
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.store.user_models import UserModel
from sweepspace_tui.system.network import node_certificates
from sweepspace_tui.system.processes import Finished, run, runs_from
from sweepspace_tui.system.programs import SCRIPT_SUFFIXES, find_program, launchers
from sweepspace_tui.system.removal import remove_if_possible

Version = Annotated[str, Field(pattern=r"^\d+(\.\d+)*$")]
PackageName = Annotated[str, Field(pattern=r"^[@\w][^\s]*$")]

INSTALL_SECONDS = 30 * 60
# With its usual pauses, npm takes over a minute to say that there is no network.
_NPM_OPTIONS = (
    *("--no-audit", "--no-fund", "--loglevel=error"),
    *("--fetch-retry-maxtimeout=2000", "--fetch-retry-mintimeout=500"),
)
_OFFLINE = re.compile(
    r"ENOTFOUND|EAI_AGAIN|ECONNRE|ETIMEDOUT|ENETUNREACH|EHOSTUNREACH"
    r"|dns error|error sending request"
)


class InstallSpec(UserModel):
    npm: PackageName | None = None
    node: Version = "18"
    uv: PackageName | None = None
    python: str | None = None
    script: str | None = None
    """The makers' own install command, which only ever runs after the user has read it."""
    windows_script: str | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(map(bool, (self.npm, self.uv, self.script or self.windows_script))) != 1:
            raise ValueError("give one of npm, uv and script")
        return self


async def with_npm(spec: str, command: str, folder: Path, path: str) -> list[str]:
    """`path` starts with the Node.js to use. Returns the command's first words."""
    npm = await _npm(path)
    # Newer npm runs only the install scripts that are named. The CLIs need their own.
    manifest = {"private": True, "allowScripts": {spec[0] + spec[1:].partition("@")[0]: True}}
    await asyncio.to_thread(
        write_atomically, folder / "package.json", json.dumps(manifest).encode()
    )
    options = [*_NPM_OPTIONS, "--global=false", "--prefix", str(folder)]
    await _run("npm", [*npm, "install", *options, spec], folder, {"PATH": path})
    return await asyncio.to_thread(_installed, command, folder / "node_modules" / ".bin", path)


async def packed(spec: str, folder: Path, path: str) -> Path:
    """Downloads an npm package's archive into an empty folder, without its dependencies."""
    argv = [*await _npm(path), "pack", *_NPM_OPTIONS, "--ignore-scripts", spec]
    await _run("npm", argv, folder, {"PATH": path})
    return await asyncio.to_thread(lambda: next(folder.glob("*.tgz"), folder / "none.tgz"))


async def with_uv(
    spec: str, python: str | None, command: str, folder: Path, uv: list[str]
) -> list[str]:
    options = [f"--python={python}"] if python else []
    places = {
        "UV_TOOL_DIR": str(folder),
        "UV_TOOL_BIN_DIR": str(folder / ".bin"),
        "UV_PYTHON_INSTALL_DIR": str(folder.parent / "python"),
    }
    await _run("uv", [*uv, "tool", "install", "--quiet", *options, spec], folder, places)
    return await asyncio.to_thread(_installed, command, folder / ".bin", "")


def publish(bin_folder: Path, command: str, argv: list[str], own_node: list[str] | None) -> None:
    """Writes the launchers that put a finished install on the PATH."""
    script = os.path.realpath(argv[-1])
    if own_node and script.endswith(SCRIPT_SUFFIXES):
        # The user's older Node.js stays first on the PATH, for their own projects.
        argv = [*own_node, script]
    for file, content in launchers(bin_folder, command, argv).items():
        write_atomically(file, content)
        file.chmod(0o755)


def remove_unused(bin_folder: Path, command: str) -> None:
    """Removes copies that an update replaced or a killed host left, unless they are running."""
    launcher = bin_folder / command
    in_use = launcher.read_bytes() if launcher.exists() else b""
    for folder in bin_folder.parent.glob(f"{command}@*"):
        if folder.name.encode() not in in_use and not runs_from(folder):
            remove_if_possible(folder)


def error_output(finished: Finished) -> str:
    output = (finished.stderr or finished.stdout).decode(errors="replace")
    return visible("\n".join(line[:200] for line in output.strip().splitlines()[:6]))


async def _npm(path: str) -> list[str]:
    if found := await asyncio.to_thread(find_program, "npm", path):
        return found
    raise UserError("npm is missing. Install it beside Node.js, and try again.")


def _installed(command: str, folder: Path, path: str) -> list[str]:
    found = find_program(str(folder / command), path)
    if found is None:
        raise UserError(f"Its package has no command called `{command}`.")
    return found


async def _run(installer: str, argv: list[str], folder: Path, extra: Mapping[str, str]) -> None:
    try:
        env = {**os.environ, **node_certificates(os.environ), **extra}
        finished = await run(argv, cwd=folder, env=env, timeout=INSTALL_SECONDS)
    except TimeoutError:
        raise UserError(f"{installer} had not finished after half an hour. Try again.") from None
    if finished.code and _OFFLINE.search(finished.stderr.decode(errors="replace")):
        raise UserError(
            f"{installer} cannot reach its registry. Check your connection or proxy, and try again."
        )
    if finished.code:
        raise UserError(f"{installer} said:\n{error_output(finished)}")
