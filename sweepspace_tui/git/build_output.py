"""Tells the output of builds and tests from source files, among a worktree's new files.

This is a guess. It decides what is committed or asked about, and never what is deleted.
"""

import functools
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from sweepspace_tui.core.patterns import regex
from sweepspace_tui.core.small_files import read_start
from sweepspace_tui.git.disposable import declares_cache, parents
from sweepspace_tui.git.staging import is_litter

_ALWAYS_OUTPUT = regex(
    r"""(^|/)(
        (\.coverage(\.[\w-]+\.\w+\.\w+)? | coverage\.(xml|out|lcov) | lcov\.info | \.eslintcache
          | [^/]+\.(tsbuildinfo|gcda|gcno|profraw) | coverage/(coverage-final\.json|clover\.xml))$
      | (htmlcov | lcov-report | \.nyc_output | \.hypothesis | \.nox | \.gradle | \.next | \.nuxt
          | \.svelte-kit | \.turbo | \.parcel-cache | \.dart_tool | build/bdist\.[^/]+)/
    )""",
    re.VERBOSE,
)
_OUTPUT_FOLDER = regex(r"dist|target")
_IGNORED_OUTPUT_FOLDER = regex(
    r"_?build([-_].*)?|cmake-build-.*|dist([-_].*)?|target|out|bin|obj|coverage|_?site|public"
    r"|vendor|deps|tmp|temp|logs?|reports?|test-results|playwright-report|storybook-static"
    r"|zig-out|bazel-.*|Pods|DerivedData|bower_components|elm-stuff",
    re.IGNORECASE,
)
"""Output if git ignores it, and if it lies at the top or beside a `_MANIFEST`."""
_MANIFEST = regex(
    r"package\.json|pyproject\.toml|setup\.(py|cfg)|Cargo\.toml|go\.mod|pom\.xml|mix\.exs|Gemfile"
    r"|build\.(gradle(\.kts)?|sbt|zig)|composer\.json|pubspec\.yaml|Package\.swift|conf\.py"
    r"|CMakeLists\.txt|meson\.build|(GNU)?[Mm]akefile|.*\.([cf]sproj|cabal)"
)
_SOURCE = regex(
    r".*\.(pyi?|[cm]?[jt]sx?|vue|svelte|astro|s?css|less|html|go|rs|java|kts?|scala|groovy|clj[sc]?"
    r"|[ch](pp|xx)?|cc|hh|mm?|cs|fs|vb|swift|dart|rb|rake|erb|php|p[lm]|lua|r|jl|exs?|erl|hs|mli?"
    r"|zig|nim|sh|bash|ps1|bat|sql|proto|graphql|tf)",
    re.IGNORECASE | re.DOTALL,
)
_COMPILED = regex(r"(\.d\.[cm]?ts|\.[cm]?js|\.css|\.c|\.cpp)$")
_COMPILED_FROM = (".ts", ".tsx", ".mts", ".js", ".jsx", ".coffee", ".scss", ".less", ".pyx", ".y")
_GENERATED = regex(rb"(?is)@generated|auto-?generated|generated\b.*\b(do not|don't) (edit|ch)")
_INSTALL_MARKS = ("pyvenv.cfg", ".package-lock.json", ".modules.yaml", ".yarn-integrity")
_HEADER_BYTES = 1024


class BuildOutput:
    """`tracked` are the committed files. A folder that holds one is source. Methods block."""

    def __init__(self, folder: Path, tracked: Collection[str]) -> None:
        self._folder = folder
        self._tracked = tracked
        self._is_declared = functools.cache(self._declared)

    def is_never_source(self, path: str) -> bool:
        """Whether it stays out of a commit even if it was staged, as by `git add -A`."""
        if any(map(self._is_declared, self._new_parents(path))):
            return True
        # Tests of JavaScript tools keep small `node_modules` of their own.
        above, found, _ = f"/{path}".partition("/node_modules/")
        if found:
            return above[1:] in self._package_roots
        return is_litter(path) or bool(_ALWAYS_OUTPUT.search(path))

    def is_certain(self, path: str) -> bool:
        """Whether it is output even though no .gitignore says so."""
        return self.is_never_source(path) or self._is_under(path, _OUTPUT_FOLDER)

    def is_likely(self, path: str) -> bool:
        """Whether it is output, given that git ignores it."""
        return self.is_certain(path) or self._is_under(path, _IGNORED_OUTPUT_FOLDER)

    def sources_among(
        self, ignored: Sequence[str], patch: str, named: Collection[str]
    ) -> list[str]:
        """The ignored files that are source code, or whose name `patch` mentions.

        A folder's name counts for nothing if a command wrote the file by name, which is in `named`,
        or if `patch` holds its path, as an import does.
        """
        mentioned = {found.lstrip("./") for found in re.findall(r"[\w./-]*\w", patch)}

        def is_unsure(path: str) -> bool:
            is_known = path in named or not mentioned.isdisjoint((path, path.rpartition(".")[0]))
            if is_known and _SOURCE.fullmatch(path) and not self.is_certain(path):
                return True
            hidden = any(name.rpartition("/")[2][0] == "." for name in self._new_parents(path))
            return not (hidden or self.is_likely(path))

        unsure = list(filter(is_unsure, ignored))
        # A bundler writes more than one file for each source, so the whole folder is output.
        compiled = {self._compiled_part(path) for path in unsure}
        words = set(re.findall(r"[\w.-]*\w", patch))
        return [
            path
            for path in unsure
            if compiled.isdisjoint((path, *parents(path)))
            and (_SOURCE.fullmatch(path) or ("." in (name := Path(path).name) and name in words))
            and self._looks_handwritten(path)
        ]

    @functools.cached_property
    def _source_folders(self) -> set[str]:
        return {parent for path in self._tracked for parent in parents(path)}

    @functools.cached_property
    def _package_roots(self) -> set[str]:
        names = (path.rpartition("/") for path in self._tracked)
        return {"", *(folder for folder, _, name in names if _MANIFEST.fullmatch(name))}

    def _new_parents(self, path: str) -> list[str]:
        return [parent for parent in parents(path) if parent not in self._source_folders]

    def _is_under(self, path: str, names: re.Pattern[str]) -> bool:
        parts = (parent.rpartition("/") for parent in self._new_parents(path))
        return any(names.fullmatch(name) and top in self._package_roots for top, _, name in parts)

    def _declared(self, name: str) -> bool:
        folder = self._folder / name
        return declares_cache(folder) or any(os.path.exists(folder / it) for it in _INSTALL_MARKS)

    def _compiled_part(self, path: str) -> str | None:
        """`lib` for `lib/a.js` beside `src/a.ts`, and `a.js` itself beside `a.ts`."""
        if (stem := _COMPILED.sub("", path)) == path:
            return None
        stems = {path: stem}
        for parent in self._new_parents(path):
            stems[parent] = str(PurePosixPath(parent).with_name("src")) + stem.removeprefix(parent)
        for part, source in stems.items():
            if any(source + suffix in self._tracked for suffix in _COMPILED_FROM):
                return part
        return None

    def _looks_handwritten(self, path: str) -> bool:
        header = read_start(self._folder / path, _HEADER_BYTES) or b""
        return not _GENERATED.search(header) and not path.endswith(".log")
