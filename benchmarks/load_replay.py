"""`load_replay.py RECORDING SEED FRAMES_A_SECOND`: plays an agent's raw output for ever."""

import os
import random
import re
import select
import sys
import time
import tty
from pathlib import Path

PROBES = b"&^"
"""Left out of what is played, so that one which comes back can only be a key's echo."""
_UNMARKED_FRAME_BYTES = 512
_RESET = b"\x1bc"


def frames(recording):
    """By the marks of synchronized output, where the agent sends them."""
    marked = re.split(rb"(?<=\x1b\[\?2026l)", recording)
    starts = range(0, len(recording), _UNMARKED_FRAME_BYTES)
    return marked if marked[1:] else [recording[at : at + _UNMARKED_FRAME_BYTES] for at in starts]


def main(path, seed, frames_a_second):
    pace = random.Random(seed)
    played = frames(_RESET + Path(path).read_bytes().translate(None, PROBES))
    tty.setraw(0)
    while True:
        for frame in played:
            sys.stdout.buffer.write(frame)
            sys.stdout.buffer.flush()
            time.sleep(pace.uniform(0.5, 1.5) / float(frames_a_second))
            # The terminal answers the recording's queries.
            if select.select([0], [], [], 0)[0] and not os.read(0, 4096):
                return


if __name__ == "__main__":
    main(*sys.argv[1:])
