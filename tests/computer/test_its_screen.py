"""A real desktop in the window: before it is there, as graphics, and under the user's keys."""

import asyncio
import base64
import io
import re
import subprocess
import threading

import pytest
from PIL import Image, ImageChops, ImageStat

from sweepspace_tui.computer import machine
from sweepspace_tui.workspace import open_workspace
from tests.support.computers import hire
from tests.support.model import Hold
from tests.support.projects import eventually
from tests.support.screens import KITTY, SIXEL, window_on
from tests.support.sealing import needs

# With an empty cache, it waits for a root filesystem to be made.
pytestmark = pytest.mark.timeout(900)


def sixel_bands(output):
    output = re.split(rb"H\x1b\[\d+X", output)[-1]
    newest = dict(re.findall(rb"\x1b\[(\d+);\d+H(\x1bP0;1q[^\x1b]*\x1b\\)", output))
    decode = [needs("sixel2png", "install libsixel-bin"), "-o", "/dev/stdout"]
    return [
        subprocess.run(decode, input=newest[row], capture_output=True, check=True).stdout
        for row in sorted(newest, key=int)
    ]


def kitty_bands(output):
    output = output.rpartition(b"\x1b_Ga=d")[2]
    whole = rb"\x1b\[(\d+);\d+H(\x1b_Ga=T.*?m=0;[^\x1b]*)\x1b\\"
    newest = dict(re.findall(whole, output, re.DOTALL))
    return [
        base64.b64decode(b"".join(re.findall(rb"m=\d;([^\x1b]*)", newest[row])))
        for row in sorted(newest, key=int)
    ]


def shows(bands, frame):
    """Whether the bands, one below the other, are that frame with its white terminal."""
    if not (pictures := [Image.open(io.BytesIO(each)).convert("L") for each in bands]):
        return False
    size = pictures[0].width, sum(each.height for each in pictures)
    drawn = Image.frombytes("L", size, b"".join(each.tobytes() for each in pictures))
    wanted = Image.open(io.BytesIO(frame.jpeg)).convert("L").resize(size)
    apart = ImageStat.Stat(ImageChops.difference(drawn, wanted)).mean[0]
    return ImageStat.Stat(wanted).mean[0] > 50 and apart < 8


async def test_it_is_watched_from_the_build_on(
    scripted_brain, engine, image, project, tool_server, model, monkeypatch
):
    def build_slowly(_, abandoned, on_step):
        on_step(1, 5)
        until_built.wait(120)
        return image

    async def draws(window, bands):
        async with asyncio.timeout(60):
            while True:
                frames = workspace.loaded.bots.screens.of("ann").frames()
                frame = await anext(frames)
                await frames.aclose()
                if shows(bands(window.output), frame):
                    return
                await asyncio.sleep(0.2)

    until_built = threading.Event()
    monkeypatch.setattr(machine, "image", build_slowly)
    model.script("You are Ann", Hold())
    hire("Ann", "shell")
    async with open_workspace(project, tool_server) as workspace:
        workspace.view = "Bots"
        try:
            await workspace.loaded.bots.send("ann", "Go.")
            async with window_on(workspace, answers=SIXEL) as window:
                await window.sees("That takes a few minutes", "v Its screen")
                window.press("v")
                await window.sees("Its screen shows here once", "Building the bots' computer")
                until_built.set()
                await eventually(lambda: workspace.loaded.bots.screens.of("ann"), 120)
                await window.sees("Ann's screen  Its desktop")
                await draws(window, sixel_bands)
        finally:
            until_built.set()

        async with window_on(workspace, answers=KITTY) as window:
            await draws(window, kitty_bands)
