"""Reads the YAML tables that ship with Sweepspace."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from sweepspace_tui.core.renaming import replace


def package_yaml(path: Path) -> Any:
    """The file's value, which is kept as JSON while the file's text is the same. Blocks.

    It is kept with the bytecode, so only who can change the code can change it. Never use this
    for a user's file.
    """
    text = path.read_text("utf-8")
    kept = Path(__file__).parent / "__pycache__" / f"{zlib.crc32(os.fsencode(path)):08x}.json"
    with suppress(OSError, ValueError):
        was, value = json.loads(kept.read_bytes())
        if was == text:
            return value
    import yaml

    value = yaml.load(text, yaml.CSafeLoader)
    with suppress(OSError):
        draft = kept.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_text(json.dumps([text, value]), "utf-8")
        replace(draft, kept)
    return value
