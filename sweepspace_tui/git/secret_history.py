"""Finds the keys and passwords in a repository's history and configuration."""

import asyncio
import functools
import io
import json
import os
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.core.credentials import Setting, credentials, credentials_in
from sweepspace_tui.core.secrets import (
    MAX_SECRET_BYTES,
    has_secret_name,
    is_secret,
    secrets_in_file,
)
from sweepspace_tui.git.command import Git
from sweepspace_tui.store.user_files import write_atomically

_SIGN_IN_KEYS = ("token", "password", "pass", "secret", "apikey")


async def secrets_in_history(git: Git, cache: Path) -> set[Setting]:
    """Those in every version of a secret file that a ref, a reflog or a stash leads to.

    `cache` keeps the ids of those versions and of the commits that were searched, so each commit
    is searched once. It holds no secret.
    """
    searched, blobs = await asyncio.to_thread(_load, cache)
    tips = set((await git.text("rev-list", "--no-walk=unsorted", "--all", "--reflog")).split())
    if tips - searched:
        revisions = [*(tips - searched), *(f"^{commit}" for commit in searched)]
        # Without `--missing`, a partial clone would download every version of every file.
        listed = await git.run(
            "rev-list", "--objects", "--filter=object:type=blob", "--missing=allow-any",
            "--ignore-missing", "--stdin", stdin="\n".join(revisions).encode(),
        )  # fmt: skip
        blobs |= await asyncio.to_thread(_with_secret_names, listed.stdout)
        saved = json.dumps({"searched": sorted(tips), "blobs": blobs}).encode()
        await asyncio.to_thread(write_atomically, cache, saved)
    if not blobs:
        return set()
    sizes = await git.text("cat-file", "--batch-check", stdin="\n".join(blobs).encode())
    small = [
        fields[0]
        for fields in map(str.split, sizes.splitlines())
        if fields[1] == "blob" and int(fields[2]) <= MAX_SECRET_BYTES
    ]
    contents = await git.blobs(small)
    secret = (it for blob, it in contents.items() if is_secret(blobs[blob], it, tracked=True))
    return await asyncio.to_thread(lambda: {each for it in secret for each in secrets_in_file(it)})


async def secrets_in_config(git: Git) -> set[Setting]:
    """Those in remotes' addresses, URL rewrites, extra headers and keys such as `github.token`."""
    found: set[Setting] = set()
    for entry in await git.fields("config", "--list", "-z"):
        key, _, value = entry.partition("\n")
        name = key.rpartition(".")[2]
        for word in (key, *value.split()):
            if "://" in word:
                found.update(credentials_in(Setting("address", word)))
        if name == "extraheader":
            found |= credentials(value)
        elif name == "helper":
            found |= credentials("\n".join(w.strip("\"';") for w in value.split() if "=" in w))
        elif name.endswith(_SIGN_IN_KEYS):
            found.update(credentials_in(Setting("password", value)))
    return found


def _load(cache: Path) -> tuple[set[str], dict[str, str]]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(cache.read_bytes())
        return set(saved["searched"]), dict(saved["blobs"])
    return set(), {}


def _with_secret_names(listed: bytes) -> dict[str, str]:
    is_wanted = functools.cache(lambda path: has_secret_name(os.fsdecode(path)))
    lines = (line.rstrip(b"\n").partition(b" ") for line in io.BytesIO(listed))
    return {blob.decode(): os.fsdecode(path) for blob, _, path in lines if is_wanted(path)}
