"""Runs in place of `git` in a confined command, and refuses what git would leave half done.

Git changes files one at a time, and goes on or stops when one is read-only. This works out first
which files a command would change. It protects nothing: the mounts do.

Usage: git_guard.py GIT LIST ARGUMENT..., where the file LIST names the read-only paths. It runs
with the standard library alone.
"""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

_GLOBAL_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
_WITH_VALUE = {
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "restore": "-s --source",
    "stash": "-m --message",
    "clean": "-e --exclude",
    "merge": "-m -F -s -X --strategy --strategy-option",
    "pull": "-s -X --strategy --strategy-option --depth",
    "rebase": "-s -X -x --exec --strategy --strategy-option",
    "cherry-pick": "-m -X --mainline",
    "revert": "-m -X --mainline",
}
_NEW_BRANCH = ("-b", "-B", "-c", "-C", "--create", "--force-create")
_MOVE_THE_BRANCH = {"merge", "pull", "rebase", "cherry-pick", "revert", "reset", "am"}
_IN_PROGRESS = ("--continue", "--abort", "--skip", "--quit")
_NAMES = ("--name-only", "--no-renames", "-z")


class GitCommandLine:
    """One git command line. Each `changed_by_*` gives the paths that it would write or delete."""

    def __init__(self, git: str, arguments: Sequence[str]) -> None:
        self.git, rest = [git], list(arguments)
        while rest and rest[0].startswith("-"):
            count = 2 if rest[0] in _GLOBAL_WITH_VALUE else 1
            self.git, rest = self.git + rest[:count], rest[count:]
        if rest and rest[0] not in _CHANGES:
            rest[:1] = shlex.split(self.ask("config", f"alias.{rest[0]}")) or rest[:1]
        self.name = rest.pop(0) if rest else ""
        self.options: dict[str, str] = {}
        self.words: list[str] = []
        self.paths: list[str] = []
        self._read(rest)

    def _read(self, rest: list[str]) -> None:
        with_value = _WITH_VALUE.get(self.name, "").split()
        while rest:
            word = rest.pop(0)
            if word == "--":
                self.paths, rest = rest, []
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                takes_next = name in with_value and not equals and rest
                self.options[name] = rest.pop(0) if takes_next else value
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], start=2):
                    self.options[f"-{letter}"] = ""
                    if f"-{letter}" in with_value:
                        self.options[f"-{letter}"] = word[at:] or (rest.pop(0) if rest else "")
                        break
            else:
                self.words.append("@{-1}" if word == "-" else word)

    def ask(self, *arguments: str) -> str:
        done = subprocess.run(
            [*self.git, *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        return os.fsdecode(done.stdout).removesuffix("\n")

    def names(self, *arguments: str) -> list[str]:
        return [name for name in self.ask(*arguments).split("\0") if name]

    def has(self, *options: str) -> bool:
        return any(option in self.options for option in options)

    def value(self, *options: str) -> str:
        return next(filter(None, map(self.options.get, options)), "")

    def revision(self, word: str) -> str:
        """The commit that a word names, also as a branch that only a remote has. Or empty."""
        return self.ask("rev-parse", "-q", "--verify", f"{word}^{{commit}}") or self.ask(
            "for-each-ref", "--count=1", "--format=%(objectname)", f"refs/remotes/*/{word}"
        )

    def differing(self, *revisions: str, paths: Sequence[str] = ()) -> list[str]:
        """Between the index and the files, a commit and the files, or two commits."""
        command = ("diff-files", "diff-index", "diff-tree")[len(revisions)]
        paths = paths or [":/"]
        return self.names(command, "-r", *_NAMES, *revisions, "--", *paths)

    def in_commits(self, *revisions: str) -> list[str]:
        return self.names("log", *_NAMES, "--format=", *revisions, "--")

    def untracked(self, paths: Sequence[str], *options: str) -> list[str]:
        return self.names("ls-files", "-z", "--full-name", "--others", *options, "--", *paths)

    def changed_by_checkout(self) -> list[str]:
        target = self.revision(self.words[0]) if self.words else ""
        if paths := self.words[bool(target) :] + self.paths:
            return self.differing(*filter(None, [target]), paths=paths)
        if self.name == "switch" and self.has("--orphan"):
            return self.names("ls-files", "-z", "--full-name", ":/")
        start = [] if self.has("-f", "--force", "--discard-changes") else ["HEAD"]
        return self.differing(*start, target or "HEAD")

    def changed_by_restore(self) -> list[str]:
        staged = self.has("-S", "--staged")
        if staged and not self.has("-W", "--worktree"):
            return []
        source = self.value("-s", "--source") or ("HEAD" if staged else "")
        return self.differing(*filter(None, [source]), paths=self.words + self.paths)

    def changed_by_reset(self) -> list[str]:
        if not self.has("--hard", "--merge", "--keep"):
            return []
        start = [] if self.has("--hard") else ["HEAD"]
        return self.differing(*start, *(self.words[:1] or ["HEAD"]))

    def changed_by_merge(self, others: Sequence[str] = ()) -> list[str]:
        changed = self.differing("HEAD") if self.has("--autostash") else []
        for other in others or self.words or ["@{upstream}"]:
            on_both_sides = set(self.differing("HEAD", other))
            changed += on_both_sides.intersection(
                self.differing(self.ask("merge-base", "HEAD", other), other)
            )
        return changed

    def changed_by_rebase(self, others: Sequence[str] = ()) -> list[str]:
        others = others or [*self.words, *filter(None, [self.value("--onto")])] or ["@{upstream}"]
        replayed = [name for other in others for name in self.in_commits(f"HEAD...{other}")]
        return self.differing("HEAD") + replayed

    def changed_by_pull(self) -> list[str]:
        self.ask("fetch", *self.words)
        setting = self.options.get("--rebase", self.ask("config", "pull.rebase") or "false")
        rebases = self.has("-r") or (setting != "false" and not self.has("--no-rebase"))
        return (self.changed_by_rebase if rebases else self.changed_by_merge)(["FETCH_HEAD"])

    def changed_by_pick(self) -> list[str]:
        return self.in_commits("--no-walk", "-m", *self.words)

    def changed_by_bisect(self) -> list[str]:
        ends = list(filter(self.revision, self.words[1:]))
        return self.changed_by_rebase(ends) if ends else []

    def changed_by_stash(self) -> list[str]:
        action, *rest = self.words or ["push"]
        if action in ("pop", "apply"):
            stash = rest[0] if rest else "0"
            stash = f"stash@{{{stash}}}" if stash.isdigit() else stash
            return self.differing(f"{stash}^", stash) + self.in_commits(f"{stash}^3")
        if action not in ("push", "save"):
            return []
        paths = (rest + self.paths if action == "push" else []) or [":/"]
        changed = self.differing("HEAD", paths=paths)
        if self.has("-a", "--all"):
            return changed + self.untracked(paths)
        if self.has("-u", "--include-untracked"):
            return changed + self.untracked(paths, "--exclude-standard")
        return changed

    def changed_by_clean(self) -> list[str]:
        if self.has("-n", "--dry-run"):
            return []
        options = [] if self.has("-x") else ["--exclude-standard"]
        options += ["--ignored"] if self.has("-X") else []
        paths = self.words + self.paths
        if not (paths or self.has("-d", "-X")):
            options.append("--directory")
        found = self.untracked(paths, *options, *(f"--exclude={it}" for it in self._excluded()))
        return [name for name in found if not name.endswith("/")]

    def _excluded(self) -> list[str]:
        return [self.options[name] for name in ("-e", "--exclude") if name in self.options]

    def changed_by_rm(self) -> list[str]:
        if self.has("--cached", "-n", "--dry-run") or not self.words + self.paths:
            return []
        return self.names("ls-files", "-z", "--full-name", "--", *self.words, *self.paths)

    def changed_by_patch(self) -> list[str]:
        if self.has("--check", "--stat", "--numstat", "--cached") or not self.words:
            return []
        rows = self.names("apply", "--numstat", "-z", *self.words)
        return [row.split("\t", 2)[-1] for row in rows]

    def read_only_branch(self) -> str:
        """The branch that it would make or move after it has changed the files, if it cannot."""
        if self.name in _MOVE_THE_BRANCH:
            branch = self.ask("branch", "--show-current")
        else:
            branch = self.value(*_NEW_BRANCH)
            if self.name in ("checkout", "switch") and len(self.words + self.paths) == 1:
                word = (self.words + self.paths)[0]
                is_local = self.ask("rev-parse", "-q", "--verify", word)
                branch = branch or (word if not is_local and self.revision(word) else "")
        ref = ("rev-parse", "--path-format=absolute", "--git-path", f"refs/heads/{branch}")
        folder = os.path.dirname(self.ask(*ref)) if branch else ""
        while folder and not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        return branch if folder and not os.access(folder, os.W_OK) else ""


_CHANGES: dict[str, Callable[[GitCommandLine], list[str]]] = {
    "checkout": GitCommandLine.changed_by_checkout,
    "switch": GitCommandLine.changed_by_checkout,
    "restore": GitCommandLine.changed_by_restore,
    "reset": GitCommandLine.changed_by_reset,
    "merge": GitCommandLine.changed_by_merge,
    "rebase": GitCommandLine.changed_by_rebase,
    "pull": GitCommandLine.changed_by_pull,
    "cherry-pick": GitCommandLine.changed_by_pick,
    "revert": GitCommandLine.changed_by_pick,
    "bisect": GitCommandLine.changed_by_bisect,
    "stash": GitCommandLine.changed_by_stash,
    "clean": GitCommandLine.changed_by_clean,
    "rm": GitCommandLine.changed_by_rm,
    "apply": GitCommandLine.changed_by_patch,
    "am": GitCommandLine.changed_by_patch,
}


def obstacles(command: GitCommandLine, read_only: Sequence[str]) -> Iterator[str]:
    if command.name not in _CHANGES or command.has(*_IN_PROGRESS):
        return
    if not (top := command.ask("rev-parse", "--show-toplevel")):
        return
    # Git rewrites a file whose times differ from the index, even if its content is the same.
    command.ask("update-index", "-q", "--refresh")
    changed = set(_CHANGES[command.name](command))
    if changed and (branch := command.read_only_branch()):
        yield f"the branch {branch}"
    starts = tuple(f"{path}/" for path in read_only)
    yield from sorted(name for name in changed if f"{top}/{name}/".startswith(starts))


def main(git: str, listing: str, *arguments: str) -> None:
    with open(listing, "rb") as file:
        read_only = os.fsdecode(file.read()).split("\0")[:-1]
    # A line that cannot be read here is left for git to refuse.
    with suppress(ValueError):
        command = GitCommandLine(git, arguments)
        if found := list(obstacles(command, read_only)):
            more = f" and {len(found) - 10} more" if len(found) > 10 else ""
            sys.exit(
                f"Sweepspace did not run `git {command.name}`, and nothing has changed. It would "
                f"stop halfway at what is read-only to you: {', '.join(found[:10])}{more}.\n"
                "Leave those out, as in `-- . ':!PATH'`, read another branch with `git show`, or "
                "ask the user to run the command."
            )
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(git, [git, *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
