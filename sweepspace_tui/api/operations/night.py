"""The preflight before an unattended hand-over, and the digest after it."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.services import Services
from sweepspace_tui.work.crew import batches
from sweepspace_tui.work.crew.digest import DigestRow, Step, make_digest
from sweepspace_tui.work.crew.nights import Night
from sweepspace_tui.work.crew.preflight import PreflightFinding
from sweepspace_tui.work.crew.states import State
from sweepspace_tui.work.evidence.model import Status

_COMMANDS = {Step.ANSWER: "sweepspace asks list"}


class RowInfo(Result):
    id: int
    title: str
    state: State
    why: str
    status: Status
    """Of its evidence."""
    findings: list[str]
    tokens: int
    cost: float
    next: str


class RefusalInfo(Result):
    id: int
    title: str
    command: str
    why: str
    next: str


class DigestInfo(Result):
    summary: str
    night: Night | None
    ready: list[RowInfo]
    stuck: list[RowInfo]
    refused: list[RefusalInfo]
    working: list[RowInfo]
    merged: list[RowInfo]
    tokens: int
    cost: float


@operation("night.preflight")
async def preflight(services: Services, *, budget: float | None) -> list[PreflightFinding]:
    tasks = batches.to_hand_over(services.crew)
    return await batches.preflight(services.crew, len(tasks), budget, may_ask=True)


@operation("night.digest", agents_may=True)
async def digest(services: Services) -> DigestInfo:
    crew = services.crew
    await crew.merger.find_conflicts()
    made = make_digest(crew.board.all(), crew.nights.latest)
    return DigestInfo.of(
        made,
        ready=list(map(_row, made.ready)),
        stuck=list(map(_row, made.stuck)),
        working=list(map(_row, made.working)),
        merged=list(map(_row, made.merged)),
        refused=[
            RefusalInfo.of(row.task, command=row.refused, why=row.why, next=_command(row))
            for row in made.refused
        ],
    )


def _row(row: DigestRow) -> RowInfo:
    evidence = row.task.evidence
    return RowInfo.of(
        row.task,
        why=row.why,
        status=evidence.status,
        findings=evidence.findings,
        next=_command(row),
    )


def _command(row: DigestRow) -> str:
    return _COMMANDS.get(row.step, f"sweepspace task {row.step} {row.target}")
