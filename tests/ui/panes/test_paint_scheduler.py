import asyncio

from sweepspace_tui.ui.panes.paint_scheduler import PaintScheduler
from tests.support.projects import eventually
from tests.support.terminals import Screen


class Far:
    behind = False
    last_frame = (0.0, 0.0)

    def is_behind(self, *, urgent):
        return self.behind and not urgent


class Printer:
    def __init__(self):
        self.emulator, self.pauses = Screen(), []

    def pause(self, seconds):
        self.pauses.append(seconds)


def paced():
    outer, painted, focused, other = Far(), [], Printer(), Printer()
    scheduler = PaintScheduler(outer, painted.append)
    scheduler.show({focused, other}, focused)
    return scheduler, outer, painted, focused, other


async def test_an_echo_is_painted_at_once_while_the_others_wait(monkeypatch):
    scheduler, outer, painted, focused, other = paced()
    outer.behind = True
    with monkeypatch.context() as patch:
        now = asyncio.get_running_loop().time()
        patch.setattr("time.monotonic", lambda: now)
        scheduler.key_pressed()
        scheduler.printed(other)
        scheduler.printed(focused)
    assert painted == [focused] and other.pauses and not focused.pauses
    outer.behind = False
    await eventually(lambda: other in painted)


async def test_while_the_user_types_the_others_leave_a_slow_link_to_rest(monkeypatch):
    scheduler, outer, painted, _, other = paced()
    start = asyncio.get_running_loop().time()
    outer.last_frame = (start, 0.04)

    async def painted_after(seconds):
        with monkeypatch.context() as patch:
            patch.setattr("time.monotonic", lambda: start + seconds)
            scheduler.printed(other)
            for _ in range(3):
                await asyncio.sleep(0)
        return painted

    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", lambda: start)
        scheduler.key_pressed()
    assert await painted_after(0.03) == []
    assert await painted_after(0.05) == [other]


async def test_a_pane_that_prints_at_every_turn_of_the_loop_is_still_painted():
    scheduler, _, painted, _, other = paced()
    async with asyncio.timeout(30):
        while len(painted) < 3:
            scheduler.printed(other)
            await asyncio.sleep(0)
    assert painted == [other] * 3


async def test_a_frame_that_never_ends_is_waited_for_only_once():
    scheduler, _, painted, focused, _ = paced()
    focused.emulator.show("\x1b[?2026h")
    scheduler.key_pressed()
    scheduler.printed(focused)
    assert painted == []
    await eventually(lambda: painted)
    scheduler.key_pressed()
    scheduler.printed(focused)
    assert painted == [focused] * 2


async def test_a_key_holds_back_a_pane_that_has_just_printed_before_it_is_read_again(monkeypatch):
    scheduler, _, _, focused, other = paced()
    quiet, start = Printer(), asyncio.get_running_loop().time()
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", lambda: start - 1)
        scheduler.printed(quiet)
        patch.setattr("time.monotonic", lambda: start)
        scheduler.printed(other)
        scheduler.printed(focused)
        scheduler.key_pressed()
    assert other.pauses and not quiet.pauses and not focused.pauses
