"""Its screen in the window, with a screen whose every picture and input the test knows."""

import asyncio
import re

import pytest
from PIL import Image

from sweepspace_tui.core.events import Notice
from sweepspace_tui.core.screens import FOCUS_MARK, Frame, Pointed, Pressed, Scrolled, Typed
from sweepspace_tui.policy.asks import Choice, Question
from sweepspace_tui.workspace import open_workspace
from tests.support.projects import eventually
from tests.support.screens import KITTY, SIXEL, Easel, window_on
from tests.support.window import ENTER, ESCAPE, PREFIX, TAB

BOT = "researcher"


@pytest.fixture
async def workspace(project, tool_server):
    async with open_workspace(project, tool_server) as opened:
        await opened.loaded.bots.library.hire(BOT, "personal")
        opened.view = "Bots"
        yield opened


@pytest.fixture
def easel(workspace):
    workspace.loaded.bots.screens.show(BOT, shown := Easel())
    return shown


async def watch(window):
    await window.sees("Its screen")
    window.press("v")
    await window.sees("Researcher's screen  http://shop.test/")


async def drawn(easel):
    """A frame is read only once the one before it is done with."""
    for _ in range(2):
        read = easel.frames_read
        easel.paint(easel.frame)
        await eventually(lambda read=read: easel.frames_read > read)


async def test_cells_and_text_are_live_only_while_they_are_in_sight(workspace, easel):
    def looks():
        return {look for row in window.emulator.frame()[0] for _, look in row.runs}

    lines = [f"[b]Line\x1b[2J {number}" for number in range(900)]
    lines[500] = f"{FOCUS_MARK} textbox Password"
    easel.page = "\n".join(["http://shop.test/", *lines])
    async with window_on(workspace) as window:
        await window.sees("Its screen")
        assert not easel.readers
        await watch(window)
        await window.sees("▀▀▀", "[b]Line\\x1b[2J 499", lines[500], "[b]Line\\x1b[2J 501")
        easel.paint(Frame(b"no picture", 10, 10))
        await drawn(easel)
        easel.paint(Image.new("RGB", (390, 844), "white"))
        await eventually(lambda: ";38;2;255;255;255;48;2;255;255;255" in looks())
        for away, back in (("?", ESCAPE), ("5", "3"), ("v", "v")):
            window.press(away)
            await eventually(lambda: not easel.readers)
            window.press(back)
            await eventually(lambda: easel.readers == 1)
    assert not easel.readers


async def test_a_picture_that_is_not_live_goes(workspace, easel):
    async def no_frames(gone):
        await gone.wait()
        raise OSError
        yield

    async with window_on(workspace) as window:
        await watch(window)
        await window.sees("▀▀▀")
        other, gone = Easel(), asyncio.Event()
        other.page, other.frames = "http://other.test/", lambda: no_frames(gone)
        workspace.loaded.bots.screens.show(BOT, other)
        await window.sees("other.test")
        await eventually(lambda: "▀▀▀" not in window.text)
        gone.set()
        await window.sees("cannot be read now")


async def test_sixel_sends_what_changed_at_the_links_pace(workspace, easel):
    def rows_drawn():
        return [int(row) for row in re.findall(rb"\x1b\[(\d+);\d+H\x1bP0;1q", window.output)]

    async with window_on(workspace, answers=SIXEL) as window:
        await watch(window)
        await eventually(lambda: len(set(rows_drawn())) == 6)
        assert "▀" not in window.text and "A page" not in window.text
        await drawn(easel)
        top, window.output, window.backlog = min(rows_drawn()), b"", 1
        read = easel.frames_read
        for colour in ("blue", "green", "white"):
            picture = Image.new("RGB", (1280, 800), "red")
            picture.paste(colour, (0, 0, 64, 32))
            easel.paint(picture)
            await asyncio.sleep(0.05)
        assert not rows_drawn() and easel.frames_read <= read + 1
        window.backlog = 0
        await eventually(lambda: b";2;100;100;100" in window.output)
        assert set(rows_drawn()) == {top}

        window.output = b""
        window.press("?")
        await window.sees("Everywhere")
        assert re.search(rb"\x1b\[%d;\d+H\x1b\[\d+X" % top, window.output) and not rows_drawn()
        window.press(ESCAPE)
        await eventually(lambda: len(set(rows_drawn())) == 6)
        window.press("g")
        await window.sees("▀▀▀", "A page")


async def test_kitty_pictures_never_lie_over_a_notice_a_dialog_or_another_view(workspace, easel):
    def widths():
        placed = {}
        for keys in re.findall(r"\x1b_G(a=[Td][^;\x1b]*)", window.output.decode()):
            command = dict(key.split("=") for key in keys.split(","))
            placed[command["i"]] = int(command.get("c", 0))
        return [width for width in placed.values() if width]

    async with window_on(workspace, answers=KITTY) as window:
        await watch(window)
        await eventually(lambda: len(widths()) == 6)
        whole = widths()
        for away, back in (("?", ESCAPE), ("5", "3")):
            window.press(away)
            await eventually(lambda: not widths())
            window.press(back)
            await eventually(lambda: widths() == whole)
        workspace.events.emit(Notice("One\ntwo\nthree\nfour"))
        await eventually(lambda: len(widths()) == 6 and widths()[0] < widths()[-1] == whole[-1])
        window.press("t", PREFIX, "53", PREFIX, "g")
        await window.sees("You have control", "▀▀▀", "A page")
        assert not widths() and not easel.sent
        window.press(PREFIX, "g")
        await eventually(widths)
        workspace.loaded.bots.screens.hide(BOT)
        await eventually(lambda: not widths())


async def test_keys_in_control_reach_the_screen_and_nothing_else(workspace, easel):
    screens, asks = workspace.loaded.bots.screens, workspace.asks
    async with window_on(workspace) as window:
        called = asyncio.create_task(screens.call_user(BOT, "Researcher", "sign in"))
        await window.sees("Researcher needs you to sign in")
        asks.answer(asks.open[0].id, Choice.ONCE)
        await window.sees("You have control", "then  t Hand back", "▀")

        card = asyncio.create_task(asks.ask(Question("Forge", "Push?", "")))
        await window.sees("1 card waiting")
        window.press("yÉ", TAB, "\x1b[Z\x01\x1b[1;3D\x1b[6~\x7f", "\x1b[200~a\r\nb\x1b[201~", ENTER)
        window.press(ESCAPE, "\x1b[<0;2;4M\x1b[<32;79;24M\x1b[<0;79;24m\x1b[<65;2;5M")
        await eventually(lambda: easel.sent and isinstance(easel.sent[-1], Scrolled))
        *keys, down, move, up, _ = easel.sent
        pressed = ["Tab", "Shift+Tab", "Control+a", "Alt+ArrowLeft", "PageDown", "Backspace"]
        assert keys == [
            *map(Typed, "yÉ"),
            *map(Pressed, pressed),
            Typed("a\nb"),
            *map(Pressed, ["Enter", "Escape"]),
        ]
        assert (down.what, down.x < 0.05, down.y < 0.1) == ("down", True, True)
        assert [move, up] == [Pointed("move", 1, 1), Pointed("up", 1, 1)]
        assert "Push?" not in window.text and not card.done()
        card.cancel()

    assert screens.control(BOT).with_user
    async with window_on(workspace) as window:
        await window.sees("You have control", "then  t Hand back")
        card = asyncio.create_task(asks.ask(Question("Forge", "Push?", "")))
        await window.sees("1 card waiting")
        window.press("z", PREFIX, "t")
        assert await called
        assert easel.sent[-1] == Typed("z")
        await window.sees("Push?")
        card.cancel()

        await eventually(lambda: "Push?" not in window.text)
        window.press("t", "hun")
        await eventually(lambda: easel.sent[-1] == Typed("n"))
        screens.hide(BOT)
        window.press("ter2xyd\rq")
        await window.sees("goes nowhere")
        window.press(ESCAPE)
        await window.sees("Its screen shows here once", "h Hire")
        assert easel.sent[-1] == Typed("n") and BOT in workspace.loaded.bots.library.bots
        assert "goes nowhere" not in window.text and not any(
            workspace.loaded.bots.view_state.drafts.values()
        )


async def test_full_size_opens_a_browser_or_says_how_to_reach_it(workspace, easel):
    async with window_on(workspace, DISPLAY=":0") as window:
        await window.sees("Its screen")
        window.press("V")
        await window.sees("If no web browser opens")
        assert len(window.browsed) == 1
    async with window_on(workspace, DISPLAY=":9", SSH_CONNECTION="::1 5 192.0.2.7 2222") as window:
        await window.sees("Its screen")
        window.press("V")
        port = (await workspace.loaded.bots.viewer.invite(BOT, "")).port
        await window.sees(f"ssh -N -L {port}:127.0.0.1:{port} -p 2222 ", "@192.0.2.7")
        assert f"http://127.0.0.1:{port}/#" in window.text and not window.browsed
