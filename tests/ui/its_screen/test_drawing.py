"""What is sent for a picture, read back by other people's decoders."""

import base64
import io
import random
import re
import subprocess
from types import SimpleNamespace

import pytest
from PIL import Image, ImageChops
from textual.geometry import Region, Size

from sweepspace_tui.core.screens import Frame
from sweepspace_tui.ui.console.graphics import Graphics
from sweepspace_tui.ui.its_screen import kitty, sixel
from sweepspace_tui.ui.its_screen.drawing import PictureFormat, band_regions, fit
from tests.support.sealing import needs, posix_only


def speckled(size):
    picture = Image.frombytes("RGB", size, random.Random(0).randbytes(size[0] * size[1] * 3))
    picture.paste("white", (size[0] // 3, 0, size[0] // 2, size[1]))
    return picture.quantize(64)


@posix_only
@pytest.mark.parametrize("size", [(300, 17), (40, 6), (3, 1)])
def test_libsixel_reads_back_the_picture(size, tmp_path):
    needs("sixel2png", "install libsixel-bin")
    picture, file = speckled(size), tmp_path / "read.png"
    subprocess.run(["sixel2png", "-o", file], input=sixel.encode(picture).encode(), check=True)
    read = Image.open(file).convert("RGB")
    assert read.size == size
    # Sixel has a hundred levels of each colour.
    assert max(ImageChops.difference(read, picture.convert("RGB")).tobytes()) <= 2


def test_a_kitty_picture_is_a_png_in_chunks():
    picture = speckled((300, 100))
    chunks = re.findall(
        r"\x1b_G([^;]*)q=2,m=(\d);([^\x1b]{1,4096})\x1b\\", kitty.encode(picture, 0, 30, 5)
    )
    keys, more, data = zip(*chunks, strict=True)
    assert "c=30,r=5" in keys[0] and not any(keys[1:]) and re.fullmatch("1+0", "".join(more))
    assert Image.open(io.BytesIO(base64.b64decode("".join(data)))).tobytes() == picture.tobytes()


@pytest.mark.parametrize(
    ("frame", "room", "medium", "area"),
    [
        ((1280, 800), (32, 18), PictureFormat(), (0, 0, 32, 10)),
        ((400, 800), (100, 20), PictureFormat("kitty", (10, 20)), (40, 0, 20, 20)),
        (
            (1280, 800),
            (200, 50),
            PictureFormat("sixel", (8, 16), 256, (1000, 1000)),
            (37, 0, 125, 39),
        ),
        ((1280, 1), (1, 1), PictureFormat("sixel", (10, 20)), (0, 0, 1, 1)),
    ],
)
def test_a_frame_keeps_its_shape_within_the_terminals_limits(frame, room, medium, area):
    assert fit(Frame(b"", *frame), Size(*room), medium) == area


def test_bands_stop_short_of_what_covers_them():
    bands = band_regions(Region(5, 0, 50, 3), [Region(40, 0, 30, 1), Region(0, 2, 80, 2)])
    assert [band.width for band in bands] == [35, 50, 0]


@pytest.mark.parametrize(
    ("replies", "pixels", "protocol", "cell"),
    [
        (["\x1b[?63;1;2;4;6c", "\x1b[?2;0;1000;748S"], (644, 412), "sixel", (8, 17)),
        (["\x1b[?61;4;6;7c", "\x1b[6;20;10t"], (0, 0), "sixel", (10, 20)),
        (["\x1b_Gi=31;OK", "\x1b[?62;4c", "\x1b[6;0;0t"], (800, 480), "kitty", (10, 20)),
        (["\x1b_Gi=31;ENOTSUP", "\x1b[?4;14;24;42c", "\x1b[6;9999;9t"], (0, 0), None, None),
    ],
)
def test_the_terminals_replies_say_what_it_can_show(replies, pixels, protocol, cell):
    graphics = Graphics(SimpleNamespace(environment={}, size=(80, 24), pixels=pixels))
    for reply in replies:
        graphics.take_reply(reply)
    assert (graphics.protocol, graphics.cell) == (protocol, cell)


def test_tmux_is_not_asked_what_it_would_take_for_a_title():
    assert "\x1b_" not in Graphics(SimpleNamespace(environment={"TERM": "tmux-256color"})).questions
