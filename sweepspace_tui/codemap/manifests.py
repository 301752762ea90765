"""What `package.json`, `tsconfig.json` and `go.mod` say about where imports lead."""

import json
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweepspace_tui.core.jsonc import as_json
from sweepspace_tui.core.small_files import read_small

_GO_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)


@dataclass
class Manifests:
    modules: dict[str, str] = field(default_factory=dict)
    """The folder of each npm package and Go module in the project."""
    aliases: list[tuple[str, str, str]] = field(default_factory=list)
    """The folder that an alias holds in, its pattern, and the path that it stands for."""


def read_manifests(top: Path, paths: Iterable[str]) -> Manifests:
    found = Manifests()
    for path in sorted(paths, key=len, reverse=True):
        folder, _, name = path.rpartition("/")
        try:
            text = read_small(top / path).decode("utf-8-sig")
            if name == "go.mod":
                found.modules |= dict.fromkeys(_GO_MODULE.findall(text), folder)
                continue
            data = json.loads(as_json(text))
            if name == "package.json":
                found.modules[str(data["name"])] = folder
            else:
                found.aliases += _aliases(folder, data["compilerOptions"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            continue  # It is the compiler's to complain about; here some imports stay unresolved.
    return found


def _aliases(folder: str, options: dict[str, Any]) -> list[tuple[str, str, str]]:
    base = posixpath.join(folder, options.get("baseUrl", ""))
    paths = options.get("paths", {}) | ({"*": ["*"]} if "baseUrl" in options else {})
    return [
        (f"{folder}/".lstrip("/"), pattern, posixpath.join(base, target))
        for pattern, targets in paths.items()
        for target in targets
    ]
