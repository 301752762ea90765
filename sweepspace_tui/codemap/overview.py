"""The project at a glance: its shape, then the files that matter most, within a token budget."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from sweepspace_tui.codemap import lookup, tokens
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.languages import by_name, suffix_of
from sweepspace_tui.codemap.model import Definition, MapAnswer
from sweepspace_tui.codemap.replies import page, still_building
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.core.text import count

_NAMES_A_FILE = 6
_FOLDERS = 12
_KINDS = 6
_ENTRY_POINT = re.compile(r"(?:^|/)(?:main|__main__|app|cli|server|Program|Main)\.\w+$")


def overview_text(checkout: MapCheckout, path: str, budget: int) -> MapAnswer:
    place = lookup.find_place(checkout, path)
    rows = checkout.cache.sql.execute(
        """SELECT f.path, version, symbols FROM files f JOIN versions v ON v.id = f.version
           WHERE checkout = ? AND skipped = '' AND substr(f.path, 1, ?) = ?""",
        (checkout.id, len(place), place),
    ).fetchall()
    versions = {path: version for path, version, _ in rows}
    symbols = {path: number for path, _, number in rows}
    footer = "[{} not shown. Give path to look into a folder, or use search.]"
    lines: list[str] = []
    left = budget - tokens.estimate(footer.format(count(len(rows), "file")))
    for line in [*_heading(checkout, place, symbols), *still_building(checkout)]:
        if (cost := tokens.estimate(line) + 1) <= left or not lines:
            lines.append(line)
            left -= cost
    shown = 0
    for file in _by_importance(checkout, symbols):
        line = _file_line(file, checkout.cache.definitions(versions[file]))
        left -= tokens.estimate(line) + 1
        if left < 0:
            break
        lines.append(line)
        shown += 1
    if shown < len(rows):
        lines.append(footer.format(count(len(rows) - shown, "file")))
    return MapAnswer("\n".join(page(lines)))


def _heading(checkout: MapCheckout, place: str, symbols: dict[str, int]) -> Iterator[str]:
    graph = checkout.graph()
    languages = Counter(graph.language(path).name for path in symbols)
    spoken = ", ".join(f"{name} {number}" for name, number in languages.most_common(5))
    yield (
        f"{place or checkout.root.name}: {count(len(symbols), 'file')}"
        f"{f' ({spoken})' if spoken else ''}, {count(sum(symbols.values()), 'definition')}"
    )
    if text := _kinds(path for path in symbols if graph.language(path) is by_name()["Text"]):
        yield f"No grammar, searched as text: {text}"
    if others := _kinds(path for path in checkout.scan.others if path.startswith(place)):
        yield f"Not mapped: {others}"
    if not place and (skipped := checkout.summary().skipped_text):
        yield f"Skipped: {skipped}"
    if folders := _folders(place, list(symbols)):
        yield f"Folders (files): {folders}"
    if symbols:
        yield "Most used first, with their main definitions:"


def _kinds(paths: Iterable[str]) -> str:
    """The commonest suffixes, each with its number of files."""
    counts = Counter(map(suffix_of, paths))
    shown = counts.most_common(_KINDS)
    rest = counts.total() - sum(number for _, number in shown)
    return ", ".join(f"{kind} {number}" for kind, number in [*shown, ("other", rest)] if number)


def _folders(place: str, paths: list[str]) -> str:
    """Summarises the folders, and the subfolders of one that holds most of the source."""
    source = [path for path in paths if not is_test(path)]
    sizes: Counter[str] = Counter()
    while True:
        inner = _subfolders(place, source)
        sizes += _subfolders(place, paths)
        if not inner or inner.most_common(1)[0][1] < 0.7 * len(source):
            break
        place = inner.most_common(1)[0][0]
    return ", ".join(f"{name} {size}" for name, size in sorted(sizes.most_common(_FOLDERS)))


def _subfolders(place: str, paths: list[str]) -> Counter[str]:
    ends = ((path, path.find("/", len(place))) for path in paths if path.startswith(place))
    return Counter(path[: end + 1] for path, end in ends if end > 0)


def _by_importance(checkout: MapCheckout, symbols: dict[str, int]) -> list[str]:
    graph = checkout.graph()
    ranks = graph.ranks()

    def importance(path: str) -> tuple[bool, float, str]:
        # Nothing imports an entry point or the README, yet a newcomer starts there.
        start = path.lower() == "readme.md" or _ENTRY_POINT.search(path)
        rank = ranks[path] + (3 / (1 + path.count("/")) if start else 0)
        weight = 1 if graph.language(path).grammar or start else 0.3
        return is_test(path), -weight * math.sqrt(rank) * math.log(1.5 + symbols[path]), path

    return sorted(symbols, key=importance)


def _file_line(path: str, definitions: list[Definition]) -> str:
    top = [one for one in definitions if one.depth == 0]
    # A file that is one class or module is better told by what that holds.
    if len(top) == 1:
        top += [one for one in definitions if one.depth == 1]
    top.sort(key=lambda one: (one.name[:1] == "_", one.line - one.end_line))
    names = list(dict.fromkeys(one.name[:50] for one in top))
    more = f" +{len(names) - _NAMES_A_FILE}" if len(names) > _NAMES_A_FILE else ""
    return f"{path}: {', '.join(names[:_NAMES_A_FILE])}{more}" if names else path
