"""What a project's manifests, such as `tsconfig.json` and `Cargo.toml`, say about its imports."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import dirname
from typing import Any

from sweepspace_tui.core.jsonc import as_json
from sweepspace_tui.core.small_files import read_small

Alias = tuple[str, str]
"""A pattern with at most one `*`, and the path that it stands for."""

_GO_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_USING = re.compile(r'<Using\s+Include="([\w.]+)"')
_MAX_EXTENDED = 20
# These are the compiler's to complain about; here some imports stay unresolved.
_FAULTS = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass
class Manifests:
    modules: dict[str, str] = field(default_factory=dict)
    """The folder of each npm package and Go module in the project."""
    aliases: dict[str, list[Alias]] = field(default_factory=dict)
    """By the folder that they hold in."""
    exports: dict[str, list[Alias]] = field(default_factory=dict)
    """What follows a package's name in an import, by the package's folder."""
    crates: dict[str, list[str]] = field(default_factory=dict)
    """The root files of the Rust libraries of each name."""
    renamed_crates: dict[tuple[str, str], str] = field(default_factory=dict)
    """The crate that a name means in a folder."""
    projects: set[str] = field(default_factory=set)
    """The folders of C# projects."""
    usings: dict[str, list[str]] = field(default_factory=dict)
    """The namespaces that MSBuild adds to each file in a folder."""


def is_manifest(name: str) -> bool:
    return _ANY_MANIFEST.fullmatch(name) is not None


def read_manifests(top: Path, paths: Iterable[str]) -> Manifests:
    found = Manifests()
    ordered = sorted(paths, key=lambda path: (-len(path), path))
    for pattern, read in _READERS.items():
        for path in ordered:
            if re.fullmatch(pattern, posixpath.basename(path)):
                with suppress(*_FAULTS):
                    read(found, top, path)
    return found


def _text(top: Path, path: str) -> str:
    return read_small(top / path).decode("utf-8-sig")


def _package(found: Manifests, top: Path, path: str) -> None:
    folder, data = dirname(path), json.loads(_text(top, path))
    found.aliases[folder] = list(_targets(folder, data.get("imports", {})))
    found.modules[str(data["name"])] = folder
    entries = [data.get(key) for key in ("source", "exports", "module", "main", "types")]
    found.exports[folder] = list(_targets(folder, entries))


def _targets(folder: str, value: object, pattern: str = "") -> Iterator[Alias]:
    """Flattens `exports` or `imports`, taking the target of every condition."""
    if isinstance(value, str):
        yield pattern, posixpath.normpath(posixpath.join(folder, value))
    elif isinstance(value, list):
        for inner in value:
            yield from _targets(folder, inner, pattern)
    elif isinstance(value, dict):
        for key, inner in value.items():
            named = key[2:] if key.startswith(".") else key if key.startswith("#") else pattern
            yield from _targets(folder, inner, named)


def _tsconfig(found: Manifests, top: Path, path: str) -> None:
    # A path is relative to the file that sets it, and the file that extends another wins.
    base: str | None = None
    paths: dict[str, list[str]] = {}
    home = ""
    for folder, options in _extended(found, top, path, []):
        if "baseUrl" in options:
            base = posixpath.join(folder, options["baseUrl"])
        if "paths" in options:
            home, paths = folder, options["paths"] or {}
    ordered = sorted(paths.items(), key=lambda it: ("*" in it[0], -it[0].find("*")))
    found.aliases.setdefault(dirname(path), []).extend(
        (pattern, _from(home if base is None else base, target, dirname(path)))
        for pattern, targets in [*ordered, ("*", [] if base is None else ["*"])]
        for target in targets
    )


def _from(base: str, target: str, config_dir: str) -> str:
    own = target.removeprefix("${configDir}/")
    return posixpath.join(base if own == target else config_dir, own)


def _extended(
    found: Manifests, top: Path, path: str, seen: list[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The folder and options of each file that a tsconfig extends, and last its own."""
    if (
        path in seen
        or len(seen) > _MAX_EXTENDED
        or not (top / path).resolve().is_relative_to(top.resolve())
    ):
        return
    seen.append(path)
    data = json.loads(as_json(_text(top, path)))
    parents = data.get("extends", [])
    for written in [parents] if isinstance(parents, str) else parents:
        parent = written.replace("\\", "/")
        places = [posixpath.join(dirname(path), parent)] if parent.startswith(".") else []
        places += [
            posixpath.join(folder, parent[len(name) + 1 :])
            for name, folder in found.modules.items()
            if f"{parent}/".startswith(f"{name}/")
        ]
        for place in map(posixpath.normpath, places):
            for file in (place, f"{place}.json", f"{place}/tsconfig.json"):
                with suppress(*_FAULTS):
                    yield from _extended(found, top, file, seen)
                    break
    yield dirname(path), data.get("compilerOptions", {})


def _go_module(found: Manifests, top: Path, path: str) -> None:
    found.modules |= dict.fromkeys(_GO_MODULE.findall(_text(top, path)), dirname(path))


def _cargo(found: Manifests, top: Path, path: str) -> None:
    folder, data = dirname(path), tomllib.loads(_text(top, path))
    for part in (data, data.get("workspace", {}), *data.get("target", {}).values()):
        for table in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, entry in part.get(table, {}).items():
                if isinstance(entry, dict) and "package" in entry:
                    found.renamed_crates[folder, _crate(name)] = _crate(entry["package"])
    library, package = data.get("lib", {}), data["package"]["name"]
    root = posixpath.normpath(posixpath.join(folder, library.get("path", "src/lib.rs")))
    for name in {package, library.get("name", package)}:
        found.crates.setdefault(_crate(name), []).append(root)


def _crate(name: str) -> str:
    return name.replace("-", "_")


def _msbuild(found: Manifests, top: Path, path: str) -> None:
    if path.endswith(".csproj"):
        found.projects.add(dirname(path))
    found.usings.setdefault(dirname(path), []).extend(_USING.findall(_text(top, path)))


# Packages come first, since a tsconfig may extend a file of one.
_READERS: dict[str, Callable[[Manifests, Path, str], None]] = {
    r"package\.json": _package,
    r"[tj]sconfig(?:\..+)?\.json": _tsconfig,
    r"go\.mod": _go_module,
    r"Cargo\.toml": _cargo,
    r".+\.csproj|Directory\.Build\.props": _msbuild,
}
_ANY_MANIFEST = re.compile("|".join(_READERS))
