"""Opens, reads and types into panes."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.terminal import prompts
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.terminal.pane import State
from sweepspace_tui.workspace import Workspace

_LOOK_SECONDS = 0.05
_LOADING_SECONDS = 60


class PaneInfo(Result):
    id: str
    title: str
    agent: str | None
    pid: int | None
    state: State
    unseen: bool
    interrupted: bool
    exit_code: int | None


@operation("pane.new")
async def new(
    workspace: Workspace,
    *,
    agent: str | None,
    command: list[str],
    folder: Path,
    focus: bool,
    size: tuple[int, int] | None,
) -> str:
    if agent is not None:
        pane = await workspace.agents.start(agent, focus=focus, size=size)
    elif command:
        pane = await workspace.panes.open(Launch(command, folder), focus=focus, size=size)
    else:
        pane = await workspace.panes.open_shell(cwd=folder, focus=focus, size=size)
    return pane.id


@operation("pane.list", agents_may=True)
async def list_(workspace: Workspace) -> list[PaneInfo]:
    return list(map(PaneInfo.of, workspace.panes.all()))


@operation("pane.send")
async def send(
    workspace: Workspace, *, pane_id: str, text: str, enter: bool, answer: bool = False
) -> None:
    panes = workspace.panes
    pane_id = panes.id_of(pane_id)
    workspace.agents.resume_saved(pane_id)
    # A question that comes up only now is one that the sender has not seen.
    shown = panes.get(pane_id)
    answer = answer or (shown.asks and (shown.in_turn or prompts.is_answer(text)))
    # An agent that is still loading drops what it is sent. Its state may be misjudged, though.
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOADING_SECONDS):
            while panes.get(pane_id).state == "exited" and panes.is_starting(pane_id):  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_SECONDS)
            if panes.get(pane_id).agent:
                await prompts.loaded(panes.get(pane_id))
    pane = panes.get(pane_id)
    await pane.sent()
    if not answer:
        prompts.refuse_at_question(pane)
    pane.send(text, enter)
    await pane.sent()
    if pane.loading:
        raise UserError(
            f"The text was typed, but {pane.title} still seems to be starting and may drop it. "
            f"Look with `sweepspace pane read {pane_id}` before you send it again."
        )


@operation("pane.close")
async def close(workspace: Workspace, *, pane_id: str) -> None:
    await workspace.panes.close_pane(workspace.panes.id_of(pane_id))


@operation("pane.rename")
async def rename(workspace: Workspace, *, pane_id: str, name: str) -> PaneInfo:
    pane = workspace.panes.get(workspace.panes.id_of(pane_id))
    workspace.panes.rename(pane.id, name)
    return PaneInfo.of(pane)


@operation("pane.read")
async def read(workspace: Workspace, *, pane_id: str, scrollback: bool) -> str:
    return workspace.panes.get(workspace.panes.id_of(pane_id)).text(scrollback)


@operation("pane.wait", only_waits=True)
async def wait(
    workspace: Workspace,
    *,
    pane_id: str,
    text: str | None,
    state: State | None,
    timeout: float | None,
) -> State:
    panes = workspace.panes
    pane_id = panes.id_of(pane_id)
    if state == "exited" and panes.was_closed(pane_id):
        return state
    if state != "exited":
        workspace.agents.resume_saved(pane_id)
    pane = panes.get(pane_id)
    wanted = f"been {state}" if text is None else f"shown {text!r}"
    started, searched = time.monotonic(), -1
    while True:
        looked = time.monotonic()
        if not panes.was_closed(pane_id):
            pane = panes.get(pane_id)
        if text is None and pane.state == state:
            return pane.state
        if text is not None and searched != pane.bytes_printed:
            searched = pane.bytes_printed
            if pane.emulator.holds(text):
                return pane.state
        if pane.state == "exited" and not panes.is_starting(pane_id):
            raise UserError(f"The program in pane {pane_id} has exited, and has not {wanted}.")
        if timeout is not None and looked - started >= timeout:
            raise UserError(
                f"Pane {pane_id} has not {wanted} in {timeout:g} s. It is {pane.state}."
            )
        # Searching a long scrollback takes no more than a tenth of the host's time.
        await asyncio.sleep(max(_LOOK_SECONDS, (time.monotonic() - looked) * 10))
