"""The messages of a task's commits. Forge writes them, at the end of its last message."""

import re
from itertools import takewhile

from sweepspace_tui.core.text import visible
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.sessions.headless.transcript import shortened
from sweepspace_tui.work.crew.states import Role
from sweepspace_tui.work.crew.tasks import Task

EXAMPLES = 12
SUBJECT_CHARACTERS = 200
BODY_CHARACTERS = 4000

_TAG = re.compile(r"</?commit>", re.IGNORECASE)


async def examples(repository: Repository, commit: str) -> list[str]:
    """The latest subjects before `commit`, without those of merges and bots."""
    log = await _log(repository, "%aN%n%s", f"-{5 * EXAMPLES}", commit)
    entries = (entry.partition("\n") for entry in log)
    subjects = (subject for author, _, subject in entries if "[bot]" not in author)
    return [mask(visible(it[:SUBJECT_CHARACTERS])) for it in dict.fromkeys(subjects)][:EXAMPLES]


def for_round(task: Task) -> str:
    """Forge's latest message since the last review, or the task's own words if it gave none."""
    if task.branch.draft:
        return for_update(task)
    if task.message:
        return task.message
    for step in takewhile(lambda step: step.role is Role.FORGE, reversed(task.steps)):
        if message := message_in(step.run.reply):
            return message
    if task.branch.head == task.branch.fork:
        return task.title if task.body == task.title else f"{task.title}\n\n{task.body}"
    review = task.review.text if task.review and task.review.verdict != "pass" else ""
    return f"Revise: {task.title}\n\n{review}"


def for_update(task: Task) -> str:
    return f"Merge branch '{task.branch.base}' into {task.branch.name}"


async def for_branch(repository: Repository, task: Task, fork: str, tip: str) -> str:
    """For a squash or merge commit: the first commit's message, and the later ones' subjects."""
    messages = await _log(repository, "%B", "--reverse", "--topo-order", f"{fork}..{tip}")
    first, *later = [it.strip() for it in messages if it.strip()] or [task.title]
    return "\n".join([first, "", *(f"* {subject(it)}" for it in later)]).strip()


def subject(message: str) -> str:
    return message.partition("\n")[0]


def message_in(reply: str) -> str:
    """The text of the last `<commit>` block, which a model may fence or leave open."""
    opened = [tag.end() for tag in _TAG.finditer(reply) if "/" not in tag[0]]
    block = _TAG.split(reply[opened[-1] :])[0] if opened else ""
    return cleaned(block)


def cleaned(block: str) -> str:
    """Without fences, escape sequences and keys, and cut to a sensible length."""
    lines = [it.rstrip() for it in block.splitlines() if not it.startswith("```")]
    first, _, body = mask(visible("\n".join(lines))).strip().partition("\n")
    body = shortened(body.strip("\n"), BODY_CHARACTERS)
    return f"{first[:SUBJECT_CHARACTERS]}\n\n{body}".strip()


async def _log(repository: Repository, shown: str, *arguments: str) -> list[str]:
    options = ("-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8", f"--format={shown}")
    done = await repository.git.run("log", *options, *arguments, "--")
    return [entry for entry in done.stdout.decode(errors="replace").split("\0") if entry]
