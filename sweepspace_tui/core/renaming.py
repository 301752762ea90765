"""Renames a file or folder that a virus scanner or an indexer may be looking at."""

import os
import time
from pathlib import Path


def replace(source: Path | str, target: Path) -> None:
    """`os.replace` with retries, as Windows refuses while another program has either open."""
    for pause in (0.01, 0.05, 0.2, 0.5, 1, 2):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)
