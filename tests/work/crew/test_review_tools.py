import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.git.diffs import compare
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.work.crew.review_tools import PROMPT_BYTES, ReviewTools
from tests.support.projects import git, write_files


@pytest.fixture
async def review_tools(project):
    """Over a small change, and one far too large for a prompt."""
    huge = "".join(f"entry {number}\n" for number in range(9000))
    write_files(project, {"a.lock": huge, "shop/tax.py": "RATE = 2\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Change")
    return ReviewTools(await compare(Repository(project), "HEAD~", "HEAD"))


async def test_a_huge_diff_is_read_in_pages_and_what_was_skipped_is_told(review_tools):
    submit, read = review_tools.tools
    shown = await review_tools.presentation()
    assert len(shown) < PROMPT_BYTES
    assert "+RATE = 2" in shown
    assert "a.lock (added, +9000 -0) NOT SHOWN" in shown

    await submit.call({"verdict": "pass", "summary": "Fine"})
    assert "+entry 8999\n\n[page 6 of 6]" in await read.call({"path": "./a.lock", "page": 6})
    assert review_tools.note == "Warden did not read the whole diff of a.lock."
    for page in range(1, 6):
        await read.call({"path": "a.lock", "page": page})
    assert review_tools.note == ""
    with pytest.raises(UserError, match="not a changed file"):
        await read.call({"path": "README.md"})


@pytest.mark.parametrize(
    "findings",
    [["a.py: 3: slow"], "a.py: 3: slow", '["a.py: 3: slow"]', [{"f": "a.py", "l": 3, "t": "slow"}]],
)
async def test_findings_are_taken_in_the_shapes_that_models_send(review_tools, findings):
    await review_tools.tools[0].call({"verdict": " Changes", "summary": "No", "findings": findings})
    assert (review_tools.review.verdict, review_tools.review.findings) == (
        "changes",
        ["a.py: 3: slow"],
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"verdict": "approve", "summary": "Ok"},
        {"summary": "Ok"},
        {"verdict": "block", "summary": ""},
    ],
)
async def test_an_unclear_verdict_is_sent_back_and_not_recorded(review_tools, arguments):
    with pytest.raises(UserError, match="it again"):
        await review_tools.tools[0].call(arguments)
    assert review_tools.review is None
