"""Which test files are likely to cover a file, a function or a diff, by names and imports."""

import hashlib
import math
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sweepspace_tui.codemap import lookup
from sweepspace_tui.codemap.changes import changed_definitions
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.languages import language_of
from sweepspace_tui.codemap.model import CALLABLE_KINDS, Hit, MapAnswer
from sweepspace_tui.codemap.ranking import module_of, stem
from sweepspace_tui.codemap.replies import find_definitions, page
from sweepspace_tui.codemap.search import named
from sweepspace_tui.codemap.sources import INLINE_TEST, MAX_BYTES, is_test
from sweepspace_tui.codemap.words import words_of
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.system.programs import ask_git

_WEIGHTS = {
    "function": 3.6,
    "class": 2.8,
    "module": 1.8,
    "imports": 0.3,
    "same name": 0.3,
    "same folder": 1.5,
    "same folder and name": 2.0,
    "share of path": 2.5,
    "words of path": 1.6,
}
_SHOWN = 5
_MAX_FILES = 50
_MAX_SYMBOLS = 8
_NO_SUBJECT = frozenset({"test", "spec", "src", "lib", "init", "index", "mod", "main", "unitt"})
_TEST_NAME = re.compile(r"(?i)test|spec|should")
_DIFF_LINE = re.compile(
    r'^\+\+\+ "?(?:b/)?([^\t"\r\n]+)|^@@ -\S+ \+(\d+).*\n((?: .*\n)*)', re.MULTILINE
)
_DELETION = re.compile(r'^--- "?(?:a/)?([^\t"\r\n]+).*\n\+\+\+ /dev/null', re.MULTILINE)

Changed = Mapping[str, Sequence[str]]
"""Files, each with its symbols that matter, or with none if all do."""


def tests_text(checkout: MapCheckout, path: str, symbol: str, diff: str) -> MapAnswer:
    changed: Changed
    if symbol or path:
        changed = _named(checkout, path, symbol)
    elif not (changed := _in_diff(checkout, diff) if diff else _uncommitted(checkout)):
        where = "in the diff" if diff else "since the last commit"
        raise UserError(f"The map found no change to its files {where}. Give a path or a symbol.")
    files = list(changed.items())
    lists = [likely_tests(checkout, *file) for file in files[:_MAX_FILES]]
    # Each file's best test comes before any file's second best.
    found = dict.fromkeys(one[n] for n in range(_SHOWN) for one in lists if n < len(one))
    lines = ["Likely tests, by names and imports. Others may cover it too:", *found]
    if not found:
        lines = ["The map found no test by names or imports. Tests may still reach it."]
    if len(files) > _MAX_FILES:
        lines.append(
            f"[These are for the first {_MAX_FILES} of {len(files)} files. Run all tests.]"
        )
    return MapAnswer("\n".join(page(lines)))


def hits_on_tests(checkout: MapCheckout, path: str, line: int, limit: int) -> list[Hit]:
    """The likely test files of the definition around a line, or else of its file."""
    one = lookup.enclosing(checkout.definitions(path), line)
    tests = likely_tests(checkout, lookup.stored(checkout, path).path, [one.symbol] if one else [])
    return [Hit(test, checkout.definitions(test)[0]) for test in tests[:limit]]


def likely_tests(checkout: MapCheckout, path: str, symbols: Sequence[str]) -> list[str]:
    """The best first. A file that holds tests, as a Rust module may, is its own."""
    found = _evidence(checkout, path, symbols)
    scores = {test: sum(_WEIGHTS[k] * v for k, v in found[test].items()) for test in found}
    ranked = sorted(scores, key=lambda test: (-scores[test], test))
    inline = (INLINE_TEST.search(one.symbol) for one in checkout.definitions(path))
    own = [path] if (is_test(path) and _holds_tests(checkout, path)) or any(inline) else []
    chosen = (test for test in ranked if test != path and _holds_tests(checkout, test))
    return [*own, *(test for _, test in zip(range(_SHOWN - len(own)), chosen, strict=False))]


def _evidence(
    checkout: MapCheckout, path: str, symbols: Sequence[str]
) -> dict[str, dict[str, float]]:
    """For each test file that has any, what links it to these symbols of a file."""
    graph = checkout.graph()
    tests = {test: _stems(test) for test in graph.imports if is_test(test)}
    having = Counter(word for words, _ in tests.values() for word in words)
    rarity = {word: math.log(1 + len(tests) / number) for word, number in having.items()}
    top = [one.symbol for one in checkout.definitions(path) if one.depth == 0]
    parts = [symbol.split(".") for symbol in (symbols or top)[:_MAX_SYMBOLS]]
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for kind, names in (
        ("function", [part[-1] for part in parts]),
        ("class", [part[0] for part in parts if len(part) > 1]),
        ("module", [module_of(path)]),
    ):
        for test, share in _mentioning(checkout, names).items():
            found[test][kind] = share
    for test in graph.imported_by.get(path, ()):
        if test in tests:
            found[test]["imports"] = 1
    in_path, in_name = _stems(path)
    folder, by_folder = posixpath.dirname(path), language_of(path).folder_is_package
    for test, (words, name) in tests.items():
        beside = posixpath.dirname(test) == folder
        if by_folder and not (beside or folder in map(posixpath.dirname, graph.imports[test])):
            found.pop(test, None)
        elif name & in_name or test in found or (beside and by_folder):
            shared = sum(rarity[word] for word in words & in_path)
            found[test] |= {
                "same name": name == in_name,
                "same folder": beside,
                "same folder and name": beside and name == in_name,
                "share of path": shared / (sum(map(rarity.__getitem__, words)) or 1),
                "words of path": shared / math.log(2 + len(tests)),
            }
    return found


def _stems(path: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words of a path, and those of its last part that says anything."""
    parts = posixpath.splitext(path)[0].split("/")
    stems = [frozenset(map(stem, words_of(part))) - _NO_SUBJECT for part in parts]
    return frozenset().union(*stems), next(filter(None, reversed(stems)), frozenset())


def _mentioning(checkout: MapCheckout, names: Sequence[str]) -> dict[str, float]:
    """How much each test file mentions the names: 1 for the one that does most."""
    phrases = [
        f'"{" ".join(words)}"'
        for name in set(names)
        if (words := words_of(name)) and stem(name) not in _NO_SUBJECT
    ]
    if not phrases:
        return {}
    totals: dict[str, float] = defaultdict(float)
    for path, score in checkout.cache.sql.execute(
        """SELECT f.path, -bm25(test_words, 10, 5, 0, 1) FROM test_words
           CROSS JOIN definitions d ON d.id = test_words.rowid CROSS JOIN files f USING (version)
           WHERE test_words MATCH ? AND checkout = ?""",
        (f"-path : ({' OR '.join(phrases)})", checkout.id),
    ):
        totals[path] += score
    best = max(totals.values(), default=1)
    return {path: math.sqrt(total / best) for path, total in totals.items()}


def _holds_tests(checkout: MapCheckout, path: str) -> bool:
    """Fixtures and helpers lie among the tests, but cannot be run."""
    language = checkout.known_graph.language(path)
    if language.prose or language.embedded or path.endswith("conftest.py"):
        return False
    # Macros make the tests of these, so they show as no definitions.
    if _TEST_NAME.search(posixpath.basename(path)) or path.endswith((".bats", ".rs")):
        return True
    return any(
        one.kind == "test" or (one.kind in CALLABLE_KINDS and _TEST_NAME.match(one.name))
        for one in checkout.definitions(path)
    )


def _named(checkout: MapCheckout, path: str, symbol: str) -> Changed:
    if symbol or lookup.line_in(path):
        hits: list[Hit] = find_definitions(checkout, path, symbol, lookup.line_in(path))
        return {hits[0].path: [hits[0].definition.symbol]}
    try:
        file = lookup.find_file(checkout, path)
    except UserError:
        # A command line gives a symbol alone in the path's place.
        if named(checkout, path) and not os.path.lexists(checkout.folder / path):
            return _named(checkout, "", path)
        raise
    return {lookup.stored(checkout, file).path: []}


def _in_diff(checkout: MapCheckout, diff: str) -> Changed:
    """Takes each hunk to be about the definition that now holds its first changed line."""
    changed: dict[str, list[str]] = {}
    path, known = "", checkout.versions()
    for new_path, start, unchanged in _DIFF_LINE.findall(diff + "\n"):
        path = new_path.rstrip() or path
        if path in known:
            symbols = changed.setdefault(path, [])
            line = int(start[:9] or 0) + unchanged.count("\n")
            if around := lookup.enclosing(checkout.definitions(path), line):
                symbols.append(around.symbol)
    return changed | _deleted(checkout, _DELETION.findall(diff))


def _uncommitted(checkout: MapCheckout) -> Changed:
    """Compares with git's objects, since `git diff` would run the filters that a project names."""
    listing = ask_git(checkout.folder, "ls-tree", "-rz", "HEAD")
    if not listing:
        raise UserError("There is no commit to compare with. Give a path, a symbol or a diff.")
    entries = (entry.partition("\t") for entry in listing.split("\0") if entry)
    blobs = {path: details.split()[2] for details, _, path in entries}
    changed: dict[str, list[str]] = {}
    for path in checkout.versions():
        content = read_small_or_empty(checkout.folder / path, MAX_BYTES)
        blob = blobs.get(path, "")
        if language_of(path).prose or blob in _blob_ids(content, blob):
            continue
        changed[path] = []
        if blob and len(changed) <= _MAX_FILES:
            before = ask_git(checkout.folder, "cat-file", "blob", blob).encode(errors="replace")
            changed[path] = [one.symbol for one in changed_definitions(path, before, content)]
    if deleted := _deleted(checkout, blobs):
        # `S` marks what a sparse checkout leaves out.
        index = ask_git(checkout.folder, "-c", "core.fsmonitor=", "ls-files", "-tz").split("\0")
        sparse = {entry[2:] for entry in index if entry.startswith("S")}
        changed |= {path: [] for path in deleted if path not in sparse}
    return changed


def _deleted(checkout: MapCheckout, paths: Iterable[str]) -> dict[str, list[str]]:
    """Those of the source files that are gone. Tests that name them are the first to break."""
    absent = (path for path in paths if path not in checkout.scan.stamps and path.isprintable())
    source = (path for path in absent if language_of(path).grammar and not is_test(path))
    inside = (path for path in source if not re.search(r"^[/\\]|:|\.\.[/\\]", path))
    return {path: [] for path in inside if not os.path.lexists(checkout.folder / path)}


def _blob_ids(content: bytes, like: str) -> Iterator[str]:
    """The ids that git could give a file, whether or not it converts line ends."""
    for form in (content, content.replace(b"\r\n", b"\n")):
        blob = b"blob %d\0%b" % (len(form), form)
        yield hashlib.new("sha256" if len(like) > 40 else "sha1", blob).hexdigest()
