"""What changed between two commits or trees, a file at a time."""

from dataclasses import dataclass, replace

from sweepspace_tui.core.secrets import MAX_SECRET_BYTES, has_secret_name, is_secret
from sweepspace_tui.git import git_crypt
from sweepspace_tui.git.repository import Repository

PATCH_BYTES = 2 * 1024 * 1024

_DIFF = ("diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}
_KINDS = {"100644": "file", "100755": "executable", "120000": "link", "160000": "submodule"}


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    status: str
    """added, modified, deleted or renamed."""
    added: int
    removed: int
    binary: bool
    kind: str
    """Empty for a plain file. Else such as "link", or "file to executable"."""
    blobs: str = ""
    """The ids of its content before and after."""
    encrypted: bool = False
    """Git-crypt encrypts it, and the repository is unlocked."""

    @property
    def summary(self) -> str:
        """What the lines of the patch do not show."""
        status = f"renamed from {self.old_path}" if self.status == "renamed" else self.status
        content = "encrypted" if self.encrypted else "binary" if self.binary else ""
        return ", ".join(filter(None, (status, self.kind, content)))


@dataclass(frozen=True)
class Patch:
    text: str
    cut: bool
    """The rest was past the limit."""


@dataclass(frozen=True)
class Diff:
    repository: Repository
    old: str
    new: str
    files: list[FileDiff]

    async def patch(self, file: FileDiff | None = None, limit: int = PATCH_BYTES) -> Patch:
        """The unified diff of one file, or of all, to read. One encrypted file is decrypted."""
        names = dict.fromkeys((file.old_path, file.path)) if file else {}
        git, options = self.repository.git, ["-p"]
        if file and file.encrypted:
            git, options = await git_crypt.decrypting(self.repository), ["-p", "--textconv"]
        output = await git.with_variables(GIT_LITERAL_PATHSPECS="1").first_bytes(
            limit, *_DIFF, *options, self.old, self.new, "--", *names
        )
        return Patch(output[:limit].decode(errors="replace"), len(output) > limit)

    async def patch_bytes(self, limit: int, *, binary: bool) -> bytes:
        """The whole diff, unchanged, or more than `limit` bytes of it.

        With `binary`, `git apply` takes it. The plain text of encrypted files comes first, as
        comments, which that command skips.
        """
        comments = ""
        for file in self.files:
            if file.encrypted and len(comments) <= limit and not await self.is_secret(file):
                text = (await self.patch(file, limit)).text
                comments += "".join(f"# {line}\n" for line in text.removesuffix("\n").split("\n"))
        return comments.encode() + await self.repository.git.first_bytes(
            limit, *_DIFF, "--binary" if binary else "-p", self.old, self.new
        )

    async def source(self, file: FileDiff, limit: int, *, old: bool) -> str:
        """The start of the file as it was or as it is. Not for a submodule."""
        if file.encrypted:
            return ""
        return (await self.blob(file, limit, old=old))[:limit].decode(errors="replace")

    async def blob(self, file: FileDiff, limit: int, *, old: bool) -> bytes:
        """The stored bytes, or more than `limit` of them."""
        name = f"{self.old}:{file.old_path}" if old else f"{self.new}:{file.path}"
        return await self.repository.git.first_bytes(limit, "cat-file", "blob", name)

    async def is_secret(self, file: FileDiff) -> bool:
        """Whether the file is a secret file, before the change or after it."""
        for path, old, missing in ((file.old_path, True, "added"), (file.path, False, "deleted")):
            if file.status != missing and "submodule" not in file.kind and has_secret_name(path):
                content = await self.blob(file, MAX_SECRET_BYTES, old=old)
                if is_secret(path, content, tracked=file.status != "added"):
                    return True
        return False


async def compare(repository: Repository, old: str, new: str) -> Diff:
    """Runs in the user's checkout, so that a bot's .gitattributes cannot hide a change."""
    fields = iter(await repository.git.fields(*_DIFF, "-z", "--raw", "--numstat", old, new))
    entries: list[tuple[str, str, str, str, str]] = []
    files: list[FileDiff] = []
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, *ids, letter = field[1:].split()
            old_path = next(fields)
            path = next(fields) if letter[0] == "R" else old_path
            status = _STATUSES.get(letter[0], "modified")
            entries.append((path, old_path, status, _kind(old_mode, new_mode), " ".join(ids)))
            continue
        added, removed, name = field.split("\t", 2)
        if not name:
            next(fields), next(fields)
        path, old_path, status, kind, blobs = entries[len(files)]
        binary = added == "-"
        counts = (0, 0) if binary else (int(added), int(removed))
        files.append(FileDiff(path, old_path, status, *counts, binary, kind, blobs))
    if encrypted := await git_crypt.among(repository, [it.path for it in files if it.binary]):
        files = [replace(it, encrypted=it.path in encrypted) for it in files]
    return Diff(repository, old, new, files)


def _kind(*modes: str) -> str:
    kinds = " to ".join(dict.fromkeys(_KINDS[mode] for mode in modes if mode in _KINDS))
    return "" if kinds == "file" else kinds
