"""Issues, pull requests and Actions logs, through the user's own `gh` and its sign-in."""

import asyncio
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import visible
from sweepspace_tui.git.repository import HEADS, Repository
from sweepspace_tui.system import processes
from sweepspace_tui.system.environment import without_sign_ins
from sweepspace_tui.system.programs import find_program

GH_SECONDS = 120
PUSH_SECONDS = 1800
LOG_CHARACTERS = 8000
_LOG_BYTES = 1024 * 1024

_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_ISSUE = "--json=number,title,body,url"
_FORCED = ("GH_FORCE_TTY", "CLICOLOR_FORCE")
_FAILED = ("failure", "timed_out", "startup_failure")
_NOISE = re.compile(r"\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*m")
_OVER_SSH = re.compile(r"(?:ssh://)?(?:[^@/]+@)?([\w.-]+)(?::\d+/|[:/](?!/))(.+)")
_GITHUB = re.compile(rb"^hostname (ssh\.)?github\.com\s", re.MULTILINE)


@dataclass(frozen=True)
class Actions:
    """The workflow runs of one commit."""

    runs: int
    pending: int
    log: str
    """The end of each failed run's log. Empty if none has failed."""


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    url: str


@dataclass(frozen=True)
class GitHub:
    repository: Repository
    program: list[str]
    remote: str
    url: str

    @classmethod
    async def of(cls, repository: Repository, base: str) -> "GitHub":
        """Connects to the remote that `base` follows, or else to `origin`."""
        program = await asyncio.to_thread(find_program, "gh")
        if not program:
            raise UserError("This needs GitHub's `gh`. Install it, and run `gh auth login`.")
        remotes = (await repository.git.text("remote")).split()
        followed = await repository.git.text("config", f"branch.{base}.remote", ok=(0, 1))
        remote = next((name for name in (followed, "origin", *remotes) if name in remotes), None)
        if not remote:
            raise UserError(
                "The repository has no remote. Add one with `git remote add origin URL`."
            )
        url = await repository.git.text("remote", "get-url", "--", remote)
        return cls(repository, program, remote, without_sign_ins(await _without_alias(url)))

    async def push_url(self) -> str:
        url = await self.repository.git.text("remote", "get-url", "--push", "--", self.remote)
        return without_sign_ins(url)

    async def unpushed(self, commit: str) -> int:
        """How many commits up to this one the remote is not known to have."""
        remote = f"--remotes={self.remote}"
        return int(await self.repository.git.text("rev-list", "--count", commit, "--not", remote))

    async def pull_request(self, branch: str) -> str:
        """Returns the URL of the branch's open pull request, or an empty string."""
        fields = "--json=url,isCrossRepository"
        found = json.loads(await self._gh("pr", "list", f"--head={branch}", fields))
        # `--head` also finds a branch of that name in anybody's fork.
        return next((each["url"] for each in found if not each["isCrossRepository"]), "")

    async def issue(self, number: int) -> Issue:
        return _issue(json.loads(await self._gh("issue", "view", str(number), _ISSUE)))

    async def open_issues(self, label: str, limit: int) -> list[Issue]:
        """Oldest first. An empty `label` matches all."""
        options = [f"--limit={limit}", *([f"--label={label}"] if label else [])]
        found = json.loads(await self._gh("issue", "list", *options, _ISSUE))
        return sorted(map(_issue, found), key=lambda each: each.number)

    async def push(self, commit: str, branch: str) -> None:
        """Pushes the commit and its LFS objects to `branch`, never by force."""
        git, target = self.repository.git, f"{commit}:{HEADS}{branch}"
        lfs = ("grep", "-qF", "filter=lfs", commit, "--", ":(glob)**/.gitattributes")
        try:
            async with asyncio.timeout(PUSH_SECONDS):
                # Git LFS uploads from a hook, and hooks are off.
                if await git.succeeds(*lfs):
                    await git.run("lfs", "push", self.remote, commit)
                await git.run("push", "-q", "--no-follow-tags", "--", self.remote, target)
        except TimeoutError:
            raise UserError(f"The push was ended after {PUSH_SECONDS // 60} minutes.") from None

    async def open_pull_request(self, branch: str, base: str, title: str, body: str) -> str:
        options = (f"--head={branch}", f"--base={base}", f"--title={title}", "--body-file=-")
        return (await self._gh("pr", "create", *options, stdin=body)).strip()

    async def actions(self, branch: str, commit: str) -> Actions:
        fields = "--json=databaseId,headSha,status,conclusion,workflowName"
        listed = json.loads(
            await self._gh("run", "list", f"--branch={branch}", "--limit=50", fields)
        )
        runs = [run for run in listed if run["headSha"] == commit]
        failed = [run for run in runs if run["conclusion"] in _FAILED]
        logs = []
        for run in failed:
            # A run that could not start has no log.
            log = ""
            if run["conclusion"] != "startup_failure":
                number = str(run["databaseId"])
                log = await self._gh("run", "view", number, "--log-failed", keep=_LOG_BYTES)
            end = visible(_NOISE.sub("", log).replace("\r", ""))[-LOG_CHARACTERS // len(failed) :]
            logs.append(f"{run['workflowName']}: {run['conclusion']}\n{end}".strip())
        pending = sum(run["status"] != "completed" for run in runs)
        return Actions(len(runs), pending, "\n\n".join(logs))

    async def _gh(self, *arguments: str, stdin: str = "", keep: int | None = None) -> str:
        command = f"`gh {arguments[0]} {arguments[1]}`"
        inherited = {name: value for name, value in os.environ.items() if name not in _FORCED}
        try:
            done = await processes.run(
                [*self.program, *arguments, f"--repo={self.url}"],
                cwd=self.repository.root,
                env=inherited | _QUIET,
                stdin=stdin.encode(errors="replace"),
                timeout=GH_SECONDS,
                keep=keep,
            )
        except TimeoutError:
            raise UserError(f"{command} gave no answer in {GH_SECONDS} seconds.") from None
        except OSError as error:
            raise UserError(f"{command} cannot start: {error.strerror}.") from error
        if done.code:
            said = visible(done.stderr.decode(errors="replace").strip()[-1000:])
            raise UserError(f"{command} failed: {said}")
        return done.stdout.decode(errors="replace")


def _issue(found: dict[str, Any]) -> Issue:
    return Issue(found["number"], found["title"], found["body"], found["url"])


async def _without_alias(url: str) -> str:
    """Resolves an SSH alias for github.com, which `gh --repo` does not do."""
    remote = _OVER_SSH.fullmatch(url)
    if remote and (ssh := await asyncio.to_thread(find_program, "ssh")):
        with suppress(TimeoutError):
            config = await processes.run([*ssh, "-G", "--", remote[1]], timeout=GH_SECONDS)
            if _GITHUB.search(config.stdout):
                return f"https://github.com/{remote[2]}"
    return url
