"""Lists, changes and runs the bots' routines."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.policy.asks import Refusal
from sweepspace_tui.services import Services
from sweepspace_tui.work.bots.bot import Home
from sweepspace_tui.work.bots.routines.routines import Listed, RoutinesChanged


class OutcomeInfo(Result):
    started_at: float
    state: str
    text: str
    refused: tuple[Refusal, ...]
    unread: bool
    run: int | None


class RoutineInfo(Result):
    id: int
    bot: str
    job: str
    cron: str | None
    when: str | None
    trigger: str
    scope: Home
    state: str
    problem: str
    next: float | None
    last: OutcomeInfo | None


class RoutineList(Result):
    routines: list[RoutineInfo]
    problems: list[str]


@operation("routine.list", agents_may=True)
async def list_(services: Services) -> RoutineList:
    await services.scheduler.look()
    routines = services.bots.routines
    problems = [str(file.problem) for file in routines.files.values() if file.problem]
    return RoutineList([_info(services, it) for it in routines.listed.values()], problems)


@operation("routine.add")
async def add(
    services: Services, *, name: str, job: str, cron: str | None, when: str | None
) -> RoutineInfo:
    return await _looked_at(services, await services.bots.routines.save(name, job, cron, when))


@operation("routine.remove")
async def remove(services: Services, *, id: int) -> RoutineInfo:
    info = _info(services, services.bots.routines.get(id))
    await services.bots.routines.remove(id)
    await services.scheduler.look()
    return info


@operation("routine.pause")
async def pause(services: Services, *, id: int) -> RoutineInfo:
    await services.bots.routines.pause(id)
    return await _looked_at(services, id)


@operation("routine.resume")
async def resume(services: Services, *, id: int) -> RoutineInfo:
    await services.bots.routines.resume(id)
    return await _looked_at(services, id)


@operation("routine.run")
async def run(services: Services, *, id: int) -> RoutineInfo:
    await services.scheduler.run_now(id)
    return _info(services, services.bots.routines.get(id))


@operation("routine.wait", only_waits=True)
async def wait(services: Services, *, id: int) -> RoutineInfo:
    routines = services.bots.routines
    await services.workspace.events.until(RoutinesChanged, lambda: not routines.is_running(id))
    return _info(services, routines.get(id))


@operation("routine.log")
async def log(services: Services, *, id: int) -> list[OutcomeInfo]:
    routines = services.bots.routines
    outcomes = routines.records.outcomes_of(routines.get(id).id)
    await routines.mark_read(outcomes)
    return list(map(OutcomeInfo.of, outcomes))


async def _looked_at(services: Services, number: int) -> RoutineInfo:
    await services.scheduler.look()
    return _info(services, services.bots.routines.get(number))


def _info(services: Services, listed: Listed) -> RoutineInfo:
    routines = services.bots.routines
    outcomes = routines.records.outcomes_of(listed.id)
    return RoutineInfo.of(
        listed.routine,
        id=listed.id,
        scope=listed.home,
        state=routines.state(listed),
        problem=routines.records.progress[listed.id].paused or listed.problem,
        next=routines.next_time(listed),
        last=OutcomeInfo.of(outcomes[0]) if outcomes else None,
    )
