"""The requests of `sweepspace undo`."""

from sweepspace_tui.api.operation import request
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.runs.undo.records import Checkpoint
from sweepspace_tui.workspace import Workspace


@request()
async def list_(workspace: Workspace) -> list[dict[str, object]]:
    return [_fields(each) for each in await workspace.runs.checkpoints.all()]


@request()
async def show(workspace: Workspace, *, id: int) -> dict[str, object]:
    review = await workspace.runs.checkpoints.review(id)
    changes = [
        {"path": it.path, "status": it.status, "ticked": it.ticked, "origin": review.origin(it)}
        for it in review.files
    ]
    return _fields(review.checkpoint) | {"changes": changes, "notes": review.caveats}


@request()
async def restore(
    workspace: Workspace, *, id: int, paths: list[str], everything: bool, overwrite: bool
) -> dict[str, object]:
    checkpoints = workspace.runs.checkpoints
    files = (await checkpoints.review(id)).files
    chosen = paths or [file.path for file in files if everything or file.ticked]
    if not chosen:
        raise UserError(
            "The bot's edit tools wrote none of these files, so the changes may be yours. See "
            f"them with `sweepspace undo {id} --show`, then name the files, or add --all."
        )
    outcome = await checkpoints.restore(id, chosen, overwrite=overwrite)
    return {
        "restored": outcome.restored,
        "clashes": [{"path": path, "reason": why} for path, why in outcome.clashes.items()],
        "left": sorted({file.path for file in files} - set(chosen) - set(outcome.restored)),
        "checkpoint": outcome.checkpoint,
        "summary": outcome.summary,
    }


def _fields(checkpoint: Checkpoint) -> dict[str, object]:
    return {name: getattr(checkpoint, name) for name in ("id", "who", "title", "at", "files")}
