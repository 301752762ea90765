"""A version that changes whenever the installed code does, as with an upgrade from git."""

import json
import os
from contextlib import suppress
from pathlib import Path

import sweepspace_tui
from sweepspace_tui.system.file_ids import stamp
from sweepspace_tui.system.paths import app_dir, private_dir

_PACKAGE = os.path.dirname(sweepspace_tui.__file__)


def code_version() -> str:
    """Returns a version such as `0.1.0+3fa94c01b2d7`."""
    return f"{sweepspace_tui.__version__}+{_known_digest() or _new_digest()}"


def _known_digest() -> str:
    """Installers and git replace a file that they change, which shows in its folder's times."""
    with suppress(OSError, ValueError, TypeError):
        package, stamps, digest = json.loads((app_dir() / "hosts" / "version").read_bytes())
        if package == _PACKAGE and all(stamp(path) == tuple(was) for path, was in stamps):
            return str(digest)
    return ""


def _new_digest() -> str:
    import hashlib  # It loads OpenSSL, and is needed once after an upgrade.

    # A FAT disk keeps no times of change for folders.
    stamps, code = [(__file__, stamp(__file__))], hashlib.sha256()
    for folder, inner, files in os.walk(_PACKAGE):
        inner[:] = sorted(filter(_is_code, inner))
        stamps.append((folder, stamp(folder)))
        for name in sorted(filter(_is_code, files)):
            code.update(os.fsencode(folder.removeprefix(_PACKAGE) + name))
            code.update(Path(folder, name).read_bytes())
    digest = code.hexdigest()[:12]
    with suppress(OSError):
        cache = private_dir(app_dir() / "hosts") / "version"
        cache.write_text(json.dumps([_PACKAGE, stamps, digest]), "utf-8")
    return digest


def _is_code(name: str) -> bool:
    return name[0] != "." and name != "__pycache__"
