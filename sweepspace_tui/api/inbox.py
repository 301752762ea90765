"""What waits for the user in one project. Each source gives the items of one or two kinds."""

from collections.abc import AsyncIterator, Callable
from enum import IntEnum
from typing import TYPE_CHECKING

from sweepspace_tui.core.summary import Waiting
from sweepspace_tui.core.text import count
from sweepspace_tui.policy.asks import Question, sentence
from sweepspace_tui.team.chat import SWEEPSPACE, USER
from sweepspace_tui.workspace import Workspace

if TYPE_CHECKING:
    from sweepspace_tui.work.crew.tasks import Task

_CHAT_MESSAGES = 50


class Urgency(IntEnum):
    CARD = 0
    QUESTION = 1
    STUCK = 2
    READY = 3
    NEWS = 4


async def cards(workspace: Workspace) -> AsyncIterator[Waiting]:
    for card in workspace.asks.open:
        detail = (
            card.text if isinstance(card, Question) else f"{card.action.text} · {sentence(card)}"
        )
        yield Waiting(card.id, "card", card.who, card.title, detail, "card", "", Urgency.CARD)


async def panes(workspace: Workspace) -> AsyncIterator[Waiting]:
    for pane in workspace.panes.all():
        item = Waiting(pane.id, who=pane.title, detail=pane.reports.message, about="pane")
        if pane.state == "waiting":
            title = f"{pane.title} is waiting for you"
            yield item._replace(kind="question", title=title, urgency=Urgency.QUESTION)
        elif pane.interrupted:
            title = f"{pane.title} was interrupted when Sweepspace stopped"
            yield item._replace(kind="interrupted", title=title, urgency=Urgency.STUCK, news=True)
        elif pane.unseen:
            title = f"{pane.title} {'is done' if pane.exit_code is None else 'has exited'}"
            yield item._replace(kind="finished", title=title, urgency=Urgency.NEWS, news=True)


async def chat(workspace: Workspace) -> AsyncIterator[Waiting]:
    """What agents have written to the user since the user last wrote."""
    for message in reversed(await workspace.team.chat.history(_CHAT_MESSAGES)):
        if message.sender == USER:
            return
        if message.recipient == USER and message.sender != SWEEPSPACE:
            title = f"{message.sender} wrote to you"
            item = Waiting(message.id, "message", message.sender, title, message.text, "chat")
            yield item._replace(urgency=Urgency.NEWS, lasting=True, news=True)


async def tasks(workspace: Workspace) -> AsyncIterator[Waiting]:
    for task in workspace.loaded.crew.board.all() if workspace.loaded else ():
        if kind := _waits_as(task):
            words = "has a plan for you to approve" if kind == "plan" else f"is {kind}"
            title = f"Task {task.id} {words}: {task.title}"
            urgency = Urgency.READY if kind == "ready" else Urgency.STUCK
            occasion = str(task.steps[-1].id) if task.steps else ""
            yield Waiting(
                task.id,
                kind,
                f"Task {task.id}",
                title,
                task.remark,
                "task",
                occasion,
                urgency,
                True,
            )
    nights = workspace.loaded.crew.nights if workspace.loaded else None
    if nights and (night := nights.latest) and night.ended_at:
        item = Waiting("night", "finished", "The crew", nights.outcome(night), about="task")
        yield item._replace(key=str(night.id), urgency=Urgency.NEWS, lasting=True, news=True)


def _waits_as(task: "Task") -> str:
    if task.archived or task.hold in ("pane", "after"):
        return ""
    if task.hold == "plan":
        return "plan"
    if task.state == "paused" and task.steps and task.steps[-1].run.state == "stopped":
        return ""  # The user paused it.
    return str(task.state) if task.state in ("ready", "blocked", "paused") else ""


async def bots(workspace: Workspace) -> AsyncIterator[Waiting]:
    if not workspace.loaded:
        return
    team = workspace.loaded.bots
    for name, bot in team.library.bots.items():
        run, turn = team.runner.latest(name), team.records.last_turn(name)
        if run and any(it.run == run.id for it in team.routines.records.outcomes.values()):
            continue
        if not run or not run.state.ended or run.state == "stopped" or team.goals.waits(name):
            continue
        item = Waiting(name, who=bot.title, about="bot", key=str(run.id), lasting=True, news=True)
        if run.state != "done":
            item = item._replace(kind="blocked", urgency=Urgency.STUCK, detail=run.problem)
            yield item._replace(title=f"{bot.title} has stopped with work undone")
        elif not (turn and turn.job):  # A job's answer goes to the CEO.
            item = item._replace(kind="finished", urgency=Urgency.NEWS, detail=run.reply)
            yield item._replace(title=f"{bot.title} has answered")


async def routines(workspace: Workspace) -> AsyncIterator[Waiting]:
    if not workspace.loaded:
        return
    known, library = workspace.loaded.bots.routines, workspace.loaded.bots.library
    for home, file in known.files.items():
        if file.problem and known.switched_on:
            title, key = "Routines cannot run", f"{home} {file.problem.line}"
            item = Waiting("", "routine", "Routines", title, str(file.problem), "bot", key)
            yield item._replace(urgency=Urgency.STUCK, lasting=True)
    for listed in known.listed.values():
        name, progress = listed.routine.bot, known.records.progress[listed.id]
        who = library.bots[name].title if name in library.bots else name
        item = Waiting(name, "routine", who, about="bot", urgency=Urgency.STUCK, lasting=True)
        subject = f"{who}'s routine {listed.id}"
        last = next(
            (it for it in known.records.outcomes_of(listed.id) if it.text or it.unread), None
        )
        if listed.problem and progress.since is not None:
            title, key = f"{subject} cannot run", f"{listed.id} held"
            yield item._replace(title=title, detail=listed.problem, key=key)
        if last and progress.gave_up:
            title = f"{subject} is paused. {progress.paused}"
            yield item._replace(title=title, detail=last.text, key=f"{last.id} paused")
        elif last and last.unread:
            item = item._replace(detail=last.text, key=str(last.id), news=True)
            if last.state == "done":
                refused = f", with {count(n, 'refusal')}" if (n := len(last.refused)) else ""
                yield item._replace(title=f"{subject} has a result{refused}", urgency=Urgency.NEWS)
            else:
                yield item._replace(title=f"{subject} did not finish")


SOURCES: list[Callable[[Workspace], AsyncIterator[Waiting]]] = [
    cards,
    panes,
    chat,
    tasks,
    bots,
    routines,
]
"""Each is read after any event. An item's `key` need only tell apart those of one kind and id."""

NEED_SERVICES = ("task", "bot")
"""Until the services have loaded, what the last host said about these still holds."""
