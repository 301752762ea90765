"""Resolves imports, as written, to the project's files. Pure: one function a style of import."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from posixpath import basename, dirname

from sweepspace_tui.codemap.languages import Language
from sweepspace_tui.codemap.manifests import Alias, Manifests
from sweepspace_tui.codemap.words import words_of

_SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
# Frameworks set these in files that they generate or run: Vite, Nuxt and SvelteKit.
_USUAL_ALIASES = {
    "@": ("src", "app", ""),
    "~": ("src", "app", ""),
    "~~": ("",),
    "$lib": ("src/lib",),
}
_BUILT = re.compile(r"(^|/)(?:dist|build|out|lib)/(?:(?:esm?|cjs|types|src)/)?")
_PATH_IN_TEXT = re.compile(r"([\w./+ -]*[\w+-])[\"'>) ]*$")
_GLOBAL = "global "
_RAZOR_IMPORTS = ("_Imports.razor", "_ViewImports.cshtml")
_VARIABLE = re.compile(r"\$\w+")
_RUST_ROOTS = ("lib.rs", "main.rs")


@dataclass(frozen=True)
class Links:
    language: Language
    package: str
    imports: list[str]
    mentions: list[str]
    declares: list[str]
    """Its top-level names, in languages that import by name."""

    @property
    def offers(self) -> tuple[str, list[str], list[str]]:
        shared = [
            it for it in self.imports if it.startswith(_GLOBAL) or self.language.name == "Razor"
        ]
        return self.package, self.declares, shared


class Project:
    def __init__(self, files: Mapping[str, Links], manifests: Manifests) -> None:
        self.files = files
        self.manifests = manifests
        self.by_name: dict[str, list[str]] = {}
        self.by_folder: dict[str, list[str]] = {}
        self.declaring: dict[str, list[str]] = {}
        self.usings = {folder: set(names) for folder, names in manifests.usings.items()}
        """The C# namespaces that every file in a folder sees."""
        for path, links in files.items():
            folder, _, name = path.rpartition("/")
            self.by_name.setdefault(name, []).append(path)
            self.by_folder.setdefault(folder, []).append(path)
            for declared in links.declares:
                self.declaring.setdefault(declared, []).append(path)
            if name in _RAZOR_IMPORTS:
                self.usings.setdefault(folder, set()).update(links.imports)
            elif shared := [
                it.removeprefix(_GLOBAL) for it in links.imports if it.startswith(_GLOBAL)
            ]:
                owner = next((one for one in _upward(path) if one in manifests.projects), "")
                self.usings.setdefault(owner, set()).update(shared)
        self._endings: dict[str, list[str]] = {}

    def resolve(self, path: str, only: list[str] | None = None) -> list[str]:
        """The files that a file's imports lead to, or `only` some of them."""
        links = replace(self.files[path], imports=only) if only else self.files[path]
        return sorted(set(_STYLES[links.language.imports](self, path, links)) - {path})

    def first(self, candidates: Iterable[str]) -> list[str]:
        for candidate in candidates:
            if (path := posixpath.normpath(candidate)) in self.files:
                return [path]
        return []

    def ending_in(self, tail: str) -> list[str]:
        if tail not in self._endings:
            named = self.by_name.get(basename(tail), ())
            self._endings[tail] = [path for path in named if f"/{path}".endswith(f"/{tail}")]
        return self._endings[tail]


def _nearest(path: str, candidates: list[str]) -> list[str]:
    if len(candidates) < 2:
        return candidates
    return [max(candidates, key=lambda one: (len(posixpath.commonpath([path, one])), -len(one)))]


def _upward(path: str) -> Iterator[str]:
    while path:
        path = dirname(path)
        yield path


def _python(project: Project, path: str, links: Links) -> Iterator[str]:
    for written in links.imports:
        module, _, member = written.partition(" ")
        name = module.lstrip(".").replace(".", "/")
        dots = len(module) - len(name)
        for stem in filter(None, (f"{name}/{member}".strip("/") if member else "", name or ".")):
            tails = (f"{stem}.py", f"{stem}/__init__.py", f"{stem}.pyi")
            if dots:
                folder = posixpath.join(dirname(path), *[".."] * (dots - 1))
                found = project.first(posixpath.join(folder, tail) for tail in tails)
            else:
                found = _nearest(path, list(_importable(project, path, name, tails)))
            if found:
                yield from found
                break


def _importable(project: Project, path: str, name: str, tails: Iterable[str]) -> Iterator[str]:
    """The files that a module name can mean. `import json` does not mean `formats/json.py`."""
    for tail in tails:
        for candidate in project.ending_in(tail):
            root = candidate.removesuffix(tail)
            if root and f"{root}__init__.py" in project.files:
                continue
            is_package = f"{root}{name.partition('/')[0]}/__init__.py" in project.files
            if is_package or path.startswith(root) or root.endswith(("src/", "lib/")):
                yield candidate


def _node(project: Project, path: str, links: Links) -> Iterator[str]:
    for written in links.imports:
        places = _node_places(project, path, written.strip("\"'").partition("?")[0])
        yield from project.first(file for place in places for file in _script_files(place))


def _node_places(project: Project, path: str, name: str) -> Iterator[str]:
    if name.startswith("."):
        yield posixpath.join(dirname(path), name)
        return
    for folder in _upward(path):
        yield from _aliased(project.manifests.aliases.get(folder, ()), name)
    for folder, rest in _in_modules(project, name):
        for target in _aliased(project.manifests.exports.get(folder, ()), rest):
            # A package points at what its build makes; the map has the source of that.
            yield from (target, _BUILT.sub(r"\1src/", target, count=1).removesuffix(".d.ts"))
        yield from (posixpath.join(folder, inner, rest) or "." for inner in ("src", "", "lib"))
    start, _, rest = name.partition("/")
    for folder in _upward(path):
        yield from (posixpath.join(folder, inner, rest) for inner in _USUAL_ALIASES.get(start, ()))


def _aliased(aliases: Iterable[Alias], name: str) -> Iterator[str]:
    for pattern, target in aliases:
        start, star, end = pattern.partition("*")
        if name.startswith(start) and name.endswith(end) if star else name == pattern:
            yield target.replace("*", name.removeprefix(start).removesuffix(end))


def _script_files(place: str) -> Iterator[str]:
    yield place
    # TypeScript names a file by what it will be compiled to.
    stem = re.sub(r"\.[cm]?jsx?$", "", place.rstrip("/"))
    yield from (stem + suffix for suffix in _SCRIPT_SUFFIXES)
    yield from (f"{stem}/index{suffix}" for suffix in _SCRIPT_SUFFIXES)


def _in_modules(project: Project, name: str) -> Iterator[tuple[str, str]]:
    for module in (name, *_upward(name.strip("/"))):
        if module in project.manifests.modules:
            yield project.manifests.modules[module], name[len(module) + 1 :]


def _go(project: Project, path: str, links: Links) -> Iterator[str]:
    mentions = set(links.mentions)

    def files(folder: str) -> list[str]:
        names = project.by_folder.get(folder, ())
        return [one for one in names if one.endswith(".go") and not one.endswith("_test.go")]

    def used(folder: str) -> list[str]:
        return [one for one in files(folder) if mentions.intersection(project.files[one].declares)]

    yield from used(dirname(path))
    for written in links.imports:
        for module, rest in _in_modules(project, written.strip('"`')):
            folder = f"{module}/{rest}".strip("/")
            yield from used(folder) or files(folder)


def _rust(project: Project, path: str, links: Links) -> Iterator[str]:
    is_top = basename(path) in (*_RUST_ROOTS, "mod.rs")
    own = dirname(path) if is_top else path.removesuffix(".rs")
    roots = (posixpath.join(folder, name) for folder in _upward(path) for name in _RUST_ROOTS)
    crate = dirname((project.first(roots) or [path])[0])
    for written in links.imports:
        for parts in _rust_paths(written):
            if parts[0] in ("crate", "self", "super"):
                base = crate if parts[0] == "crate" else own
                base = posixpath.join(base, *[".."] * parts.count("super"))
                rest = [part for part in parts if part not in ("crate", "self", "super")]
                yield from _rust_module(project, base, rest, 0)
                continue
            yield from (
                _rust_module(project, own, parts, 1)
                or _rust_crate(project, path, parts)
                or _rust_module(project, crate, parts, 1)
            )


def _rust_crate(project: Project, path: str, parts: list[str]) -> list[str]:
    """Follows a path that starts with the name of a crate in the project."""
    name = parts[0]
    for folder in _upward(path):
        name = project.manifests.renamed_crates.get((folder, name), name)
    folders = {name, name.replace("_", "-")}
    roots = project.manifests.crates.get(name) or [
        root for folder in folders for root in project.ending_in(f"{folder}/src/lib.rs")
    ]
    for root in _nearest(path, roots):
        return _rust_module(project, dirname(root), parts[1:], 1) or project.first([root])
    return []


def _rust_module(project: Project, base: str, parts: list[str], at_least: int) -> list[str]:
    """The longest start of the path that is a file; the rest names something inside it."""
    stems = (posixpath.join(base or ".", *parts[:n]) for n in range(len(parts), at_least - 1, -1))
    ends = (".rs", "/mod.rs", "/lib.rs", "/main.rs")
    return project.first(posixpath.normpath(stem) + end for stem in stems for end in ends)


def _rust_paths(tree: str) -> Iterator[list[str]]:
    """`a::{b, c::D}` gives `a::b` and `a::c::D`."""
    prefixes: list[list[str]] = [[]]
    parts: list[str] = []
    for token in (*re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", tree)), ","):
        if token not in "{},":
            parts.append(token)
            continue
        if token == "{":
            prefixes.append(prefixes[-1] + parts)
        elif parts:
            yield prefixes[-1] + parts
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        parts = []


def _packages(project: Project, path: str, links: Links) -> Iterator[str]:
    """The files whose types this one imports by name, or mentions from a visible package."""
    own = links.package.replace("\\", ".")
    visible = {own, *(own[: dot.start()] for dot in re.finditer(r"\.", own))}
    visible.update(name for folder in _upward(path) for name in project.usings.get(folder, ()))

    def declaring(name: str, packages: set[str]) -> list[str]:
        found = project.declaring.get(name, ())
        return [one for one in found if project.files[one].package.replace("\\", ".") in packages]

    imported: set[str] = set()
    for written in links.imports:
        if "'" in written or '"' in written:
            yield from _file_named(project, path, written)
            continue
        parts = re.findall(r"\w+", written)
        visible.add(".".join(parts))
        imported.update(parts[-1:])
        for split in range(len(parts) - 1, 0, -1):
            if found := declaring(parts[split], {".".join(parts[:split])}):
                yield from _nearest(path, found)
                break
    for name in set(links.mentions).difference(links.declares, imported):
        found = declaring(name, visible)
        peers = [one for one in found if project.files[one].language.imports == "packages"]
        yield from _nearest(path, peers)


def _ruby(project: Project, path: str, links: Links) -> Iterator[str]:
    """What a file requires, and the constants that Rails would load from a file of their name."""
    yield from _paths(project, path, links)
    for name in set(links.mentions).difference(links.declares):
        file = f"{'_'.join(words_of(name))}.rb"
        found = project.declaring.get(name, ())
        yield from _nearest(path, [one for one in found if basename(one) == file])


def _paths(project: Project, path: str, links: Links) -> Iterator[str]:
    for written in links.imports:
        yield from _file_named(project, path, written)


def _file_named(project: Project, path: str, written: str) -> list[str]:
    """Finds an included file: beside the includer, else wherever a search path could lead."""
    found = _PATH_IN_TEXT.search(_VARIABLE.sub("$", written[-300:]))
    if not found:
        return []
    name = found[1].strip().lstrip("/")
    names = (name, name + project.files[path].language.suffixes[0])
    if beside := project.first(posixpath.join(dirname(path), one) for one in names):
        return beside
    for one in names:
        candidates = project.ending_in(re.sub(r"^(?:\.\.?/)+", "", one))
        # `<time.h>` and `require "json"` are the system's, unless they lie on a usual search path.
        if "/" not in one and (written[0] == "<" or one != name):
            candidates = [c for c in candidates if basename(dirname(c)) in ("", "include", "lib")]
        if candidates:
            return _nearest(path, candidates)
    return []


_STYLES: dict[str, Callable[[Project, str, Links], Iterator[str]]] = {
    "python": _python,
    "node": _node,
    "go": _go,
    "rust": _rust,
    "packages": _packages,
    "ruby": _ruby,
    "paths": _paths,
}
