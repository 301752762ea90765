"""Makes tasks of GitHub issues."""

import re
from collections.abc import Sequence

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.git.github import GitHub, Issue
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.sessions.headless.transcript import shortened
from sweepspace_tui.work.crew.task_list import MAX_TASKS, NewTask
from sweepspace_tui.work.crew.tasks import Task
from sweepspace_tui.work.crew.texts import MAX_BODY, MAX_TITLE

_NUMBER = re.compile(r"#?([0-9]{1,9})")
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ROOM_FOR_SOURCE = 1000


async def tasks_from_issues(
    repository: Repository, wanted: Sequence[str], known: Sequence[Task]
) -> list[NewTask]:
    """Each of `wanted` is an issue's number, or a label. None means every open issue.

    An issue that one of the `known` tasks was made from is left out.
    """
    too_many = UserError(f"That is more than {MAX_TASKS} issues. Name some, or a label.")
    if len(wanted) > MAX_TASKS:
        raise too_many
    github = await GitHub.of(repository, (await repository.facts()).branch or "")
    issues: dict[int, Issue] = {}
    for each in wanted or [""]:
        if number := _NUMBER.fullmatch(each):
            found = [await github.issue(int(number[1]))]
        else:
            found = await github.open_issues(each, MAX_TASKS + 1)
        issues |= {issue.number: issue for issue in found}
        if len(issues) > MAX_TASKS:
            raise too_many
    sources = {task.body.partition("\n")[0] for task in known}
    return [_task(issue) for issue in issues.values() if _source(issue) not in sources]


def _source(issue: Issue) -> str:
    return f"From the issue {issue.url}"


def _task(issue: Issue) -> NewTask:
    # GitHub does not show a comment, so the user has not read what a stranger put there.
    body = shortened(_HIDDEN.sub("", issue.body).strip(), MAX_BODY - _ROOM_FOR_SOURCE)
    cut_title = issue.title if len(issue.title) > MAX_TITLE else ""
    return NewTask(issue.title[:MAX_TITLE], paragraphs(_source(issue), cut_title, body))
