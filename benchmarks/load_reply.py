"""A Markdown reply of 40 KB against one of 400 KB, streamed. See docs/benchmarks-load.md."""

import asyncio
import itertools
import multiprocessing
import sys
import time
from pathlib import Path

import psutil

from sweepspace_tui.ui.board.tab import TaskTab
from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.transcript.view import TranscriptView

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.widgets import WidgetApp

SIZES, CHARACTERS_A_FRAME = (40_000, 400_000), 2000
MOST_RATIO = 13
_SENTENCE = "The **cart** adds `rate_{0}` to the [price](https://example.com/{0}) of each order. "
_CODE = "def total_{0}(cart):\n    return sum(item.price * {0} for item in cart)  # With tax\n"
SHAPES = {
    "Mixed": ("", f"## Step {{0}}\n\n{_SENTENCE * 3}\n\n- One\n- Two\n\n```python\n{_CODE}```\n\n"),
    "One paragraph": ("", _SENTENCE),
    "One code block": ("```python\n", _CODE),
    "One table": (
        "| File | Lines | What changed |\n|---|---|---|\n",
        "| `shop/module{0}.py` | {0} | The price of each order now includes its tax |\n",
    ),
    "One list": ("", f"- {_SENTENCE}\n"),
}


async def stream(shape, size):
    """Seconds of CPU for the stream and for a resize after it, and the megabytes that it added."""
    head, piece = SHAPES[shape]
    text = head + "".join(map(piece.format, range(size // len(piece) + 100)))
    view, process = TranscriptView("reader"), psutil.Process()
    async with WidgetApp(TaskTab(view)).run_test(size=(120, 45)) as pilot:

        async def frame(length):
            view.show([Prose(text[:length])])
            drawn = asyncio.Event()
            view.call_after_refresh(drawn.set)
            await drawn.wait()

        # The first frame pays for the imports.
        await frame(CHARACTERS_A_FRAME // 2)
        started, before, most = time.process_time(), process.memory_info().rss, 0
        for length in range(CHARACTERS_A_FRAME, size + 1, CHARACTERS_A_FRAME):
            await frame(length)
            most = max(most, process.memory_info().rss - before)
        streamed = time.process_time()
        await pilot.resize_terminal(90, 45)
        await pilot.pause()
        return streamed - started, time.process_time() - streamed, most / 1e6


def trial(shape, size):
    return asyncio.run(stream(shape, size))


def main():
    print("| Reply | CPU, s | Ratio | A resize, s | Memory added, MB |\n|---|---|---|---|---|")
    ratios = []
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:
        for shape in sys.argv[1:] or SHAPES:
            small, large = pool.starmap(trial, itertools.product([shape], SIZES), chunksize=1)
            ratios.append(large[0] / small[0])
            cpu, resize, memory = zip(small, large, strict=True)
            row = "| {} | {:.2f}, {:.2f} | {:.1f}x | {:.3f}, {:.3f} | {:.0f}, {:.0f} |"
            print(row.format(shape, *cpu, ratios[-1], *resize, *memory), flush=True)
    return max(ratios) > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
