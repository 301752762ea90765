"""What one frame of Its screen costs: `python -m benchmarks.its_screen`. Needs libsixel-bin."""

import io
import resource
import subprocess
import time
from functools import partial

from PIL import Image, ImageDraw
from textual.geometry import Size

from sweepspace_tui.core.screens import Frame
from sweepspace_tui.ui.its_screen import drawing

ROOM, CELL, ROUNDS = Size(128, 40), (10, 20), 10


def page(typed: str) -> Frame:
    picture = Image.new("RGB", (1280, 800), "white")
    picture.paste(Image.radial_gradient("L").resize((1280, 120)))
    pen = ImageDraw.Draw(picture)
    for y in range(140, 700, 24):
        pen.text((30, y), f"Teapots and cups, {y} of them. " * 5, "#234", font_size=16)
    pen.text((30, 730), typed, "black", font_size=16)
    picture.save(file := io.BytesIO(), "JPEG", quality=70)
    return Frame(file.getvalue(), *picture.size)


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work):
    started = cpu_seconds()
    results = [work() for _ in range(ROUNDS)]
    return (cpu_seconds() - started) / ROUNDS * 1000, results[0]


def main() -> None:
    first, second = page(""), page("a")
    peer = partial(subprocess.run, ["img2sixel", "-p", "64", "-d", "none"], capture_output=True)
    took, done = timed(partial(peer, input=first.jpeg, check=True))
    print(f"img2sixel, whole frame: {took:.0f} ms, {len(done.stdout) / 1000:.0f} kB")
    for protocol in ("sixel", "kitty"):
        medium, known = drawing.PictureFormat(protocol, CELL), {}
        area = drawing.fit(first, ROOM, medium)
        regions = drawing.band_regions(area, [])
        for what, frame in (("whole frame", first), ("one letter", second)):
            took, bands = timed(partial(drawing.as_bands, frame, area, regions, medium, known))
            sent = sum(len(bands[at].sequence) for at in bands if bands[at] is not known.get(at))
            print(f"{protocol}, {what}: {took:.0f} ms, {sent / 1000:.0f} kB")
            known = bands
    print(f"cells, whole frame: {timed(partial(drawing.as_cells, first, ROOM))[0]:.0f} ms")


if __name__ == "__main__":
    main()
