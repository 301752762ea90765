"""Limits the programs that git's config names to those configured before a bot started."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.git.command import Git

_KEYS = (
    r"^(filter\..+\.(clean|smudge|process|required)|merge\..+\.driver|hook\..+\.command"
    r"|lfs\.(extension|customtransfer)\..+\.(clean|smudge|path|args)"
    r"|gpg\.(.+\.)?(program|defaultkeycommand))$"
)
_FILTER = regex(r"filter\.(.+)\.(clean|smudge|process)", re.DOTALL)
# `git lfs install` may come at any time, and its commands are always these.
_LFS = {
    "filter.lfs.clean": "git-lfs clean -- %f",
    "filter.lfs.smudge": "git-lfs smudge -- %f",
    "filter.lfs.process": "git-lfs filter-process",
    "filter.lfs.required": "true",
}
# A filter such as git-crypt looks for its key in the git folder, and must find the user's.
_OWN_REPOSITORY = "unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE"
_TEXT_MERGE = "git merge-file %A %O %B"
_SIGNERS = {
    "gpg.program": "gpg",
    "gpg.openpgp.program": "gpg",
    "gpg.x509.program": "gpgsm",
    "gpg.ssh.program": "ssh-keygen",
}


async def configured(git: Git) -> dict[str, str]:
    entries = await git.fields("config", "-z", "--get-regexp", _KEYS, ok=(0, 1))
    return {key: value for key, _, value in (entry.partition("\n") for entry in entries)}


async def restricted(git: Git, trusted: Mapping[str, str], checkout: Path) -> Git:
    """Returns a `git` that runs only the `trusted` programs, and starts filters in `checkout`."""
    settings = {}
    for key, value in (await configured(git) | dict(trusted)).items():
        if key.startswith("hook."):
            settings[f"{key.removesuffix('command')}enabled"] = "false"
        elif key not in trusted:
            settings[key] = value if _LFS.get(key) == value else _harmless(key)
        elif value and (found := _FILTER.fullmatch(key)) and found[1] != "lfs":
            # `./clean.sh` and `python -m clean` must find the user's copy, not the bot's.
            folder = shlex.quote(checkout.as_posix())
            folder = folder if found[2] == "process" else folder.replace("%", "%%")
            settings[key] = f"cd {folder} && {_OWN_REPOSITORY} && {value}"
        else:
            settings[key] = value
    return git.with_settings(settings)


def _harmless(key: str) -> str:
    return _TEXT_MERGE if key.startswith("merge.") else _SIGNERS.get(key, "")
