"""Keeps what a slow parser made of a file, so that the next process need not import it."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sweepspace_tui import __version__
from sweepspace_tui.core.renaming import replace

_LARGEST_BYTES = 1024 * 1024


def parsed_once(path: Path, parse: Callable[[Path], Any], folder: Path) -> Any:
    """Returns `parse(path)`, a JSON value, and keeps it in `folder` while the file is unchanged.

    None is not kept. Blocks.
    """
    kept = folder / f"{zlib.crc32(os.fsencode(path)):08x}.json"
    source = _source(path)
    with suppress(OSError, ValueError, TypeError):
        was, value = json.loads(kept.read_bytes())
        if source and was == source:
            return value
    value = parse(path)
    if source and value is not None and source == _source(path):
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            draft = folder / f"{os.urandom(4).hex()}.draft"
            draft.write_text(json.dumps([source, value]), "utf-8")
            replace(draft, kept)
    return value


def _source(path: Path) -> list[object] | None:
    """The file's bytes, and what tells this installation from the one before."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _LARGEST_BYTES:
            return [__version__, os.stat(__file__).st_ctime_ns, path.read_bytes().decode("latin-1")]
    return None


def package_yaml(path: Path) -> Any:
    """A YAML file that ships with Sweepspace. Its value is kept with the bytecode."""
    return parsed_once(path, _load_yaml, Path(__file__).with_name("__pycache__"))


def _load_yaml(path: Path) -> Any:
    import yaml

    return yaml.load(path.read_bytes(), yaml.CSafeLoader)
