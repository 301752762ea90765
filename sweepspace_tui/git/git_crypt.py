"""Support for repositories that git-crypt encrypts, once the user has unlocked them."""

import asyncio
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from sweepspace_tui.git.command import Git, as_input
from sweepspace_tui.git.repository import Repository

HEADER = b"\0GITCRYPT\0"

_NAME = "git-crypt"


def is_encrypted(blob: bytes) -> bool:
    """An empty blob counts as encrypted, since git-crypt may store it as it is."""
    return not blob or blob.startswith(HEADER)


async def share_keys(repository: Repository, git_dir: Path) -> None:
    """Copies the keys to a worktree's git folder, the only place where git-crypt looks."""
    keys = await repository.git_dir() / _NAME / "keys"
    if await asyncio.to_thread(keys.is_dir):
        await asyncio.to_thread(shutil.copytree, keys, git_dir / _NAME / "keys")


async def among(repository: Repository, paths: Sequence[str]) -> set[str]:
    """Those of `paths` that the user's checkout encrypts with a key that it has."""
    if not paths or not (drivers := await _drivers(repository)):
        return set()
    fields = await repository.git.fields(
        "check-attr", "-z", "--stdin", "filter", stdin=as_input(paths)
    )
    return {path for path, name in zip(fields[::3], fields[2::3], strict=True) if name in drivers}


async def decrypting(repository: Repository) -> Git:
    """A git whose `--textconv` runs git-crypt, and no other program from the config."""
    listed = await repository.git.fields(
        "config", "-z", "--name-only", "--get-regexp", r"^diff\..+\.textconv$", ok=(0, 1)
    )
    settings = dict.fromkeys(listed, "cat")
    for driver in await _drivers(repository):
        key = driver.removeprefix(_NAME).removeprefix("-")
        option = f" --key-name={shlex.quote(key)}" if key else ""
        settings[f"diff.{driver}.textconv"] = f"{_NAME} diff{option}"
        settings[f"diff.{driver}.cachetextconv"] = "false"
    return (await repository.restricted({})).with_settings(settings)


async def _drivers(repository: Repository) -> set[str]:
    """`git-crypt`, and `git-crypt-NAME` for each named key. Locking removes them."""
    keys = await repository.git.fields(
        "config", "-z", "--name-only", "--get-regexp", rf"^filter\.{_NAME}(-.+)?\.clean$", ok=(0, 1)
    )
    return {key.removeprefix("filter.").removesuffix(".clean") for key in keys}
