"""Lists checkpoints, and restores files from them."""

from dataclasses import dataclass

from sweepspace_tui.api.operation import operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.plugins.undo.records import Checkpoint
from sweepspace_tui.services import Services


@dataclass(frozen=True)
class CheckpointInfo:
    id: int
    who: str
    title: str
    at: float
    files: int


@dataclass(frozen=True)
class CheckpointFile:
    path: str
    status: str
    ticked: bool
    origin: str


@dataclass(frozen=True)
class CheckpointDetails(CheckpointInfo):
    changes: list[CheckpointFile]
    notes: list[str]


@dataclass(frozen=True)
class RestoreClash:
    path: str
    reason: str


@dataclass(frozen=True)
class RestoreInfo:
    restored: list[str]
    clashes: list[RestoreClash]
    left: list[str]
    checkpoint: int | None
    summary: str


@operation("undo.list")
async def list_(services: Services) -> list[CheckpointInfo]:
    return [_info(each) for each in await services.checkpoints.all()]


@operation("undo.show")
async def show(services: Services, *, id: int) -> CheckpointDetails:
    review = await services.checkpoints.review(id)
    changes = [
        CheckpointFile(path=it.path, status=it.status, ticked=it.ticked, origin=review.origin(it))
        for it in review.files
    ]
    return CheckpointDetails(
        **vars(_info(review.checkpoint)), changes=changes, notes=review.caveats
    )


@operation("undo.restore")
async def restore(
    services: Services, *, id: int, paths: list[str], everything: bool, overwrite: bool
) -> RestoreInfo:
    checkpoints = services.checkpoints
    files = (await checkpoints.review(id)).files
    chosen = paths or [file.path for file in files if everything or file.ticked]
    if not chosen:
        raise UserError(
            "The bot's edit tools wrote none of these files, so the changes may be yours. See "
            f"them with `sweepspace undo {id} --show`, then name the files, or add --all."
        )
    outcome = await checkpoints.restore(id, chosen, overwrite=overwrite)
    return RestoreInfo(
        restored=outcome.restored,
        clashes=[RestoreClash(path=path, reason=why) for path, why in outcome.clashes.items()],
        left=sorted({file.path for file in files} - set(chosen) - set(outcome.restored)),
        checkpoint=outcome.checkpoint,
        summary=outcome.summary,
    )


def _info(it: Checkpoint) -> CheckpointInfo:
    return CheckpointInfo(it.id, it.who, it.title, it.at, it.files)
