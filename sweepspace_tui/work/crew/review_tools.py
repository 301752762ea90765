"""The diff in Warden's prompt, and its tools to read the rest and submit a verdict."""

import math
import os
from collections import defaultdict
from collections.abc import Callable

from pydantic import BaseModel, Field

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count
from sweepspace_tui.core.tools import Tool
from sweepspace_tui.core.typed_tools import TypedTool
from sweepspace_tui.git.diffs import PATCH_BYTES, Diff, FileDiff, Patch
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.work.crew.review import Review

PROMPT_BYTES = 60_000
PAGE_CHARACTERS = 20_000
FILES_SHOWN = 60
FILES_LISTED = 300


class DiffPage(BaseModel, defer_build=True):
    path: str = Field(description="A changed file, as listed. Leave empty to list them all.")
    page: int = Field(default=1, ge=1)


class ReviewTools:
    def __init__(self, diff: Diff, on_verdict: Callable[[], None] = lambda: None) -> None:
        self.review: Review | None = None
        self._diff = diff
        self._on_verdict = on_verdict
        self._unread = {file.path for file in diff.files}
        self._pages_read: dict[str, set[int]] = defaultdict(set)

    @property
    def tools(self) -> list[Tool]:
        return [
            TypedTool(
                "submit_review",
                "Record your verdict on the change. The review counts only once you call this.",
                Review,
                self._submit,
            ),
            TypedTool(
                "read_diff",
                "The diff of one changed file, a page at a time, if the prompt lacks it.",
                DiffPage,
                self._read,
            ),
        ]

    @property
    def note(self) -> str:
        """Names the files whose diff Warden did not read, if any."""
        if not self._unread or not self.review:
            return ""
        return f"Warden did not read the whole diff of {listing(sorted(self._unread), 3)}."

    async def presentation(self) -> str:
        """Returns the diff for the prompt. Small files go first, so a large one hides none."""
        files, room, patches = self._diff.files, PROMPT_BYTES, {}
        for file in sorted(files, key=lambda file: file.added + file.removed)[:FILES_SHOWN]:
            patch = await self._patch(file, room)
            if not patch.cut:
                patches[file.path] = patch.text
                room -= len(patch.text)
        self._unread -= patches.keys()
        # The diff cannot close a tag whose name its author never saw.
        tag = f"diff_{os.urandom(4).hex()}"
        lines = [f"The change touches {count(len(files), 'file')}:"]
        lines += map(self._listed, files[:FILES_LISTED])
        if len(files) > FILES_LISTED:
            lines.append(f"... and {len(files) - FILES_LISTED:,} more.")
        lines += ["", f"<{tag}>", "".join(patches[path] for path in sorted(patches)) + f"</{tag}>"]
        if self._unread:
            lines.append(
                "\nThe diff is too large to show whole. Before your verdict, call `read_diff` on "
                "each file marked NOT SHOWN. For a generated file the first page is enough."
            )
        return "\n".join(lines)

    async def _patch(self, file: FileDiff, limit: int = PATCH_BYTES) -> Patch:
        """Returns one file's diff, or a placeholder for a secret file."""
        if await self._diff.is_secret(file):
            return Patch(f"{plain_path(file.path)} is a secret file, and is not shown.\n", False)
        return await self._diff.patch(file, limit)

    def _listed(self, file: FileDiff) -> str:
        mark = " NOT SHOWN" if file.path in self._unread else ""
        return f"- {plain_path(file.path)} ({file.summary}, +{file.added} -{file.removed}){mark}"

    async def _submit(self, review: Review) -> str:
        if review.verdict != "pass" and not review.text:
            raise UserError("Say what is wrong in `summary` and `findings`, and call it again.")
        self.review = review
        self._on_verdict()
        return f"Recorded: {review.verdict}. End now, with one sentence."

    async def _read(self, wanted: DiffPage) -> str:
        path = wanted.path.replace("\\", "/").removeprefix("./")
        file = next((file for file in self._diff.files if file.path in (wanted.path, path)), None)
        if path and not file:
            raise UserError(f"`{path}` is not a changed file. An empty `path` lists them.")
        patch = await self._patch(file) if file else None
        text = patch.text if patch else "\n".join(map(self._listed, self._diff.files))
        pages = max(1, math.ceil(len(text) / PAGE_CHARACTERS))
        if wanted.page > pages:
            raise UserError(f"It has only {count(pages, 'page')}.")
        if file and patch and not patch.cut:
            self._pages_read[file.path].add(wanted.page)
            if len(self._pages_read[file.path]) == pages:
                self._unread.discard(file.path)
        start = (wanted.page - 1) * PAGE_CHARACTERS
        return f"{text[start : start + PAGE_CHARACTERS]}\n[page {wanted.page} of {pages}]"
