"""The project's copy on a computer, and the branch on which the bot's changes come back.

The copy is the user's checkout as it stands, with the bot's unmerged branch laid over it.
"""

import asyncio
import re
import time
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.computer.inside.constants import PROJECT
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.secrets import has_key_file_name, is_secret
from sweepspace_tui.core.text import count
from sweepspace_tui.git import merging
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.git.staging import LITTER
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.git.worktrees import Worktrees
from sweepspace_tui.rules.scope import TEAM_FOLDER
from sweepspace_tui.sandbox.containers.link import ContainerLink, ContainerStopped
from sweepspace_tui.sandbox.copy_folder import CopiedFile, CopyFolder
from sweepspace_tui.sandbox.files import File, Files, FolderScanner, digest_of
from sweepspace_tui.sandbox.portable import without_links
from sweepspace_tui.system.removal import long_path

MOST_RETURNED_BYTES = 512 * 1024 * 1024

_BATCH_BYTES = 8 * 1024 * 1024
# What leaves a folder, or means something else than a file's name to git or to Windows.
_BAD_STEP = re.compile(
    r"(?is)|\.git|git~\d+|.*[. ]|.*[\x00-\x1f\\:\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff].*"
    r"|(con|prn|aux|nul|com\d|lpt\d)(\..*)?"
)


@dataclass(frozen=True)
class _CopyState:
    known: dict[str, str]
    now: dict[str, str]
    returns: bool
    """What has changed since `known` belongs on the branch."""
    held: list[str]
    """Earlier work that could not return, and is not overwritten."""

    @property
    def waiting(self) -> list[str]:
        names = self.known.keys() | self.now.keys() if self.returns else self.held
        return sorted(name for name in names if self.known.get(name) != self.now.get(name))


class ProjectCopy:
    def __init__(self, root: Path, bot: str) -> None:
        self._repository = Repository(root)
        self._worktrees = Worktrees(self._repository)
        self._source = FolderScanner(root)
        self._bot = bot
        words = re.findall("[a-z0-9]+", bot[:20])
        self._name = "-".join([*words, "computer", digest_of(bot.encode())[:6]])

    async def give(self, shell: ContainerLink, *, whole: bool, returns: bool) -> None:
        """Updates the copy: only the team's documents unless `whole`. Unreturned work is kept."""
        survey, wanted = await _survey(shell), await self._wanted()
        if not whole:
            wanted = {n: file for n, file in wanted.items() if n.startswith(f"{TEAM_FOLDER}/")}
        kept = set(survey.waiting)
        marks = {name: _mark(file) for name, file in wanted.items() if name not in kept}
        sent = [name for name, mark in marks.items() if survey.now.get(name) != mark]
        known = {name: mark for name, mark in survey.known.items() if name in kept}
        # If this is cut short, half a copy must not pass for the bot's work.
        await shell.ask("remember", known=survey.known, returns=False, held=list(kept))
        folder = CopyFolder(PROJECT, shell.ask)
        await folder.remove(list(survey.now.keys() - marks.keys() - kept))
        while sent:
            await folder.put(await asyncio.to_thread(_next_batch, sent, wanted, marks))
        await shell.ask("remember", known=known | marks, returns=returns, held=list(kept))
        await shell.ask("commit")

    async def bring_back(self, shell: ContainerLink, who: str) -> str:
        """Commits what the bot has changed. Returns what to tell the user, if anything."""
        survey = await _survey(shell)
        if not (changed := survey.waiting):
            return ""
        contents, room = {}, MOST_RETURNED_BYTES
        for name in changed:
            content = None
            if _may_return(name, mark := survey.now.get(name)):
                if mark and (content := await _fetch(shell, name, room)) is None:
                    continue
                if mark and is_secret(name, content, tracked=name in survey.known):
                    continue
                contents[name], room = content, room - len(content or b"")
        said, returned = [], set[str]()
        if contents:
            returned, news = await self._commit(contents, survey, who)
            said.append(news)
        known = {name: mark for name, mark in survey.known.items() if name not in returned}
        known |= {name: survey.now[name] for name in returned & survey.now.keys()}
        stayed = [name for name in changed if name not in returned]
        await shell.ask("remember", known=known, returns=survey.returns, held=stayed)
        if stayed := [name for name in stayed if name not in survey.held]:
            said.append(f"Left on its computer: {listing(stayed)}.")
        return " ".join(filter(None, said))

    async def _commit(
        self, contents: dict[str, bytes | None], survey: _CopyState, who: str
    ) -> tuple[set[str], str]:
        facts = await self._repository.facts()
        if not facts.commit:
            return set(), "Its changes can come back as a branch once the project has a commit."
        worktree = await self._unmerged() or await self._worktrees.create(
            self._name, self._bot, facts.commit
        )
        written = await asyncio.to_thread(_write, worktree.folder, contents, survey.now)
        tip = await self._repository.tip(worktree.branch)
        assert tip
        saved = await worktree.commit(tip, f"Work by {who} on its own computer")
        returned = written - set(saved.left_out)
        await asyncio.to_thread(_write, worktree.folder, dict.fromkeys(written - returned), {})
        if saved.commit == tip:
            return returned, ""
        return returned, (
            f"{who} changed {count(len(returned), 'file')} on the branch "
            f"{worktree.branch}. Review it on the Board, under Agents' branches."
        )

    async def _wanted(self) -> Files:
        files = await self._source.scan()
        if worktree := await self._unmerged():
            repository = self._repository
            tip, head = await repository.tip(worktree.branch), await repository.resolve("HEAD")
            fork = tip and head and await repository.fork_point(head, tip)
            if fork and tip:
                theirs = await FolderScanner(worktree.folder).scan()
                for name in await repository.git.fields(
                    "diff-tree", "-r", "-z", "--name-only", "--no-renames", fork, tip
                ):
                    files.pop(name, None)
                    files |= {name: theirs[name]} if name in theirs else {}
        return files

    async def _unmerged(self) -> Worktree | None:
        """The worktree of the bot's unmerged branch, updated from its base if that is clean.

        A merged one is removed.
        """
        repository = self._repository
        records = await self._worktrees.records()
        if not (record := next((it for it in records if it.name.startswith(self._name)), None)):
            return None
        base = record.base or "HEAD"
        tip = await repository.tip(record.branch)
        if not tip:
            await self._worktrees.remove(record.name, base, discard=True)
            return None
        worktree = await self._worktrees.open(record.name)
        if not (ahead := await repository.tip(base)) or await worktree.unsaved():
            return worktree
        git = await repository.restricted(worktree.trusted_programs)
        tree, conflicts = await merging.merge_trees(git, ahead, tip)
        if conflicts:
            return worktree
        if tree == await repository.tree(ahead):
            await self._worktrees.remove(record.name, base, landed=tip)
            return None
        if not await repository.contains(tip, ahead):
            await worktree.merge_in(tip, ahead, f"Merge branch '{base}' into {worktree.branch}")
        return worktree


async def _survey(shell: ContainerLink) -> _CopyState:
    return _CopyState(**await shell.ask("survey", litter=LITTER))


async def _fetch(shell: ContainerLink, name: str, room: int) -> bytes | None:
    try:
        content: bytes = await shell.ask("read", path=f"{PROJECT}/{name}")
    except ContainerStopped:
        raise
    except UserError:
        return None
    return content if len(content) <= room else None


def _mark(file: File) -> str:
    return f"{file.kind} {file.digest}"


def _next_batch(names: list[str], files: Files, marks: dict[str, str]) -> list[CopiedFile]:
    """Reads a batch of files and takes them off `names`. Updates `marks` for any that changed."""
    copied, size = [], 0
    while names and size < _BATCH_BYTES:
        file = files[name := names.pop()]
        try:
            content = file.read()
        except OSError:
            del marks[name]
            continue
        marks[name] = _mark(file.holding(content))
        copied.append(CopiedFile(name, file.kind, content, int(time.time())))
        size += len(content) + 1024
    return copied


def _may_return(name: str, mark: str | None) -> bool:
    """Whether a file may be written to the branch. The bot chose its name."""
    if any(map(_BAD_STEP.fullmatch, name.split("/"))) or has_key_file_name(name):
        return False
    return mark is None or mark.startswith(("file ", "executable "))


def _write(folder: Path, contents: dict[str, bytes | None], marks: dict[str, str]) -> set[str]:
    """Writes or deletes files, deletions first. Returns the names that worked."""
    written = set()
    for name, content in sorted(contents.items(), key=lambda each: each[1] is not None):
        file = Path(long_path(folder / name))
        if not without_links(folder)(name):
            continue
        try:
            if file.is_dir() and not file.is_symlink():
                file.rmdir()
            file.unlink(missing_ok=True)
            if content is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                file.chmod(0o755 if marks[name].startswith("executable") else 0o644)
        except (OSError, ValueError):
            continue
        written.add(name)
    return written
