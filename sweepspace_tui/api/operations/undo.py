"""Lists checkpoints, and restores files from them."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.plugins.undo.records import UndoConflict
from sweepspace_tui.services import Services


class CheckpointInfo(Result):
    id: int
    who: str
    title: str
    at: float
    files: int


class CheckpointFile(Result):
    path: str
    status: str
    ticked: bool
    origin: str


class CheckpointDetails(CheckpointInfo):
    changes: list[CheckpointFile]
    notes: list[str]


class RestoreClash(Result):
    path: str
    reason: str
    can_overwrite: bool


class RestoreInfo(Result):
    restored: list[str]
    clashes: list[RestoreClash]
    left: list[str]
    checkpoint: int | None
    summary: str


@operation("undo.list")
async def list_(services: Services) -> list[CheckpointInfo]:
    return list(map(CheckpointInfo.of, await services.checkpoints.all()))


@operation("undo.show")
async def show(services: Services, *, id: int) -> CheckpointDetails:
    review = await services.checkpoints.review(id)
    changes = [CheckpointFile.of(it, origin=review.origin(it)) for it in review.files]
    return CheckpointDetails.of(review.checkpoint, changes=changes, notes=review.caveats)


@operation("undo.restore")
async def restore(
    services: Services, *, id: int, paths: list[str], everything: bool, overwrite: bool
) -> RestoreInfo:
    checkpoints = services.checkpoints
    files = (await checkpoints.review(id)).files
    chosen = paths or [file.path for file in files if everything or file.ticked]
    if not chosen:
        raise UserError(
            "None of these changes is known to be this turn's own, so they may be yours. See "
            f"them with `sweepspace undo {id} --show`, then name the files, or add --all."
        )
    outcome = await checkpoints.restore(id, chosen, overwrite=overwrite, whole=everything)
    return RestoreInfo.of(
        outcome,
        clashes=[
            RestoreClash(path=path, reason=str(why), can_overwrite=isinstance(why, UndoConflict))
            for path, why in outcome.clashes.items()
        ],
        left=sorted({file.path for file in files} - set(chosen) - set(outcome.restored)),
    )
