"""Who uses a name, and who imports a file. It claims no absence that it has not checked."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sweepspace_tui.codemap import lookup, tokens
from sweepspace_tui.codemap.checkout import MapCheckout
from sweepspace_tui.codemap.graph import Graph
from sweepspace_tui.codemap.languages import by_suffix, language_of, suffix_of
from sweepspace_tui.codemap.model import LINE, Definition, Hit, MapAnswer
from sweepspace_tui.codemap.plain_matches import PlainSearch, excerpt
from sweepspace_tui.codemap.receivers import LIKELY, Receivers
from sweepspace_tui.codemap.replies import closest, page, where
from sweepspace_tui.codemap.search import named
from sweepspace_tui.codemap.sources import is_test
from sweepspace_tui.codemap.uses import Mention, Uses, used_as
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count

USES_A_PAGE = 60

_DEFINITIONS_SHOWN = 5
_PLAIN = "Plain text matches, which may be uses:"
_NOT_SEARCHED = "Ignored, linked, secret and dependency files were not searched."
_STILL_REACHABLE = " A framework, or a name built at run time, may still reach it."


class Use(NamedTuple):
    heading: str
    path: str
    row: int
    text: str
    mention: Mention | None = None
    score: float = 0

    @property
    def line(self) -> str:
        around = self.mention and self.mention.around
        return f" {self.row}{f' in {around.symbol}' if around else ''}: {self.text}"


def refs_text(checkout: MapCheckout, name: str, path: str, offset: int) -> MapAnswer:
    if name and not path and _is_file(checkout, name):
        name, path = "", name
    if not name:
        return _file_refs(checkout, lookup.find_file(checkout, path), offset)
    place = lookup.find_place(checkout, path)
    word = lookup.plain_symbol(name).rpartition(".")[2]
    defined = named(checkout, name) or _inherited(checkout, word)
    defined = [hit for hit in defined if hit.path.startswith(place)] or defined
    if not re.search(r"\w", word):
        raise UserError("Give a name, such as `total` or `Cart.total`, or a file's path.")
    uses = Uses(checkout)
    # A name in the wrong letter case is a slip only if no code spells it that way.
    if defined and defined[0].definition.name != word and any(code_uses(checkout, uses, word, [])):
        defined = []
    if defined:
        word = used_as(checkout.known_graph.language(defined[0].path), defined[0].definition.symbol)
        defined = [hit for hit in defined if hit.definition.name == defined[0].definition.name]
    lines = [f"Defined: {where(hit)}" for hit in defined[:_DEFINITIONS_SHOWN]]
    if len(defined) > _DEFINITIONS_SHOWN:
        lines.append(f"and {len(defined) - _DEFINITIONS_SHOWN} more definitions")
    plain = PlainSearch(checkout, word)
    found = _with_plain(checkout, code_uses(checkout, uses, word, defined), plain, word)
    shown = list(itertools.islice(found, offset, offset + USES_A_PAGE + 1))
    lines += _listed(shown[:USES_A_PAGE])
    if len(shown) > USES_A_PAGE:
        lines.append(f"[More follows: call again with offset={offset + USES_A_PAGE}]")
    elif plain.unread:
        lines.append(f"These could not be searched, and may use it:\n{lookup.listed(plain.unread)}")
    elif offset and not shown:
        lines.append(f"The list ends before offset={offset}.")
    elif not shown:
        claim = "uses the name" if checkout.named(word) or defined else "defines or uses"
        lines.append(
            f"No code {claim} `{word}`: no other line of any text file has it. {_NOT_SEARCHED}"
            + (_STILL_REACHABLE if defined else closest(checkout, name))
        )
    grepped = "\n".join(f"{use.path}:{use.row}:{use.text}" for use in shown[:USES_A_PAGE])
    return MapAnswer("\n".join(page(lines)), tokens.estimate(grepped))


def use_hits(checkout: MapCheckout, path: str, line: int, limit: int) -> list[Hit]:
    """The lines that use the definition around a line, likeliest first."""
    one = lookup.enclosing(checkout.definitions(path), line)
    if not one:
        raise UserError("Choose a definition first.")
    uses = Uses(checkout)
    word = used_as(checkout.known_graph.language(path), one.symbol)
    in_code = code_uses(checkout, uses, word, [Hit(path, one)])
    hits = []
    for use in itertools.islice(
        _with_plain(checkout, in_code, PlainSearch(checkout, word), word), limit
    ):
        is_sure = use.mention and (one.kind != "method" or use.score >= LIKELY)
        text = use.text if is_sure else f"? {use.text}"
        hits.append(Hit(use.path, Definition(text, word, LINE, use.row, use.row, use.row, 0)))
    return hits


def _inherited(checkout: MapCheckout, word: str) -> list[Hit]:
    """What `Class.word` may mean if the class does not define it. Constructors are not guessed."""
    hits = named(checkout, word)
    return [hit for hit in hits if word not in language_of(hit.path).constructors]


def code_uses(
    checkout: MapCheckout, uses: Uses, word: str, defined: Sequence[Hit], tests: bool = True
) -> Iterator[Use]:
    """Yields the lines of code that use a word, likeliest first. It parses only as it goes."""
    homes = {hit.path for hit in defined}
    mentions = uses.everywhere(word, homes, tests)
    methods = [hit for hit in defined if hit.definition.name == word]
    if methods and all(hit.definition.kind == "method" for hit in methods):
        judge = Receivers(checkout, uses, methods)
        scores = [judge.score(one) for one in mentions]
        headings = ("Likely uses:", f"Other uses of the name `{word}`, which may be it too:")
    else:
        near = {*homes, *(user for it in homes for user in checkout.known_graph.imported_by[it])}
        scores = [
            LIKELY * (one.code.path in near) - 2 * LIKELY * is_test(one.code.path)
            for one in mentions
        ]
        headings = (f"Uses of the name `{word}`, outside comments and strings:",) * 2
    seen = set()
    for score, one in sorted(zip(scores, mentions, strict=True), key=_order):
        if (place := (one.code.path, one.row)) not in seen and one.is_code():
            seen.add(place)
            text = excerpt(one.code.lines[one.row - 1], one.word)
            yield Use(headings[score < LIKELY], *place, text, one, score)


def _order(scored: tuple[float, Mention]) -> tuple[bool, float, bool, str, int]:
    score, one = scored
    return score < LIKELY, -round(score), is_test(one.code.path), one.code.path, one.row


def _with_plain(
    checkout: MapCheckout, found: Iterable[Use], plain: PlainSearch, word: str
) -> Iterator[Use]:
    """Adds the matches in files that no grammar covers, and all others if it looks unused."""
    listed = set()
    is_used = False
    for use in found:
        listed.add((use.path, use.row))
        if use.mention and not (is_used or is_test(use.path)):
            is_used = not use.mention.is_import()
        yield use
    parsed = checkout.versions()
    paths = _all_files(checkout)
    defining = {
        (path, one.line)
        for path, one in checkout.named(word)
        if one.name == word and one.kind != "heading"
    }
    if is_used:
        language = checkout.known_graph.language
        covered = {it for it in parsed if language(it).grammar and not language(it).embedded}
        paths = [path for path in paths if path not in covered and not language_of(path).prose]
    for path, row, text in plain.lines(paths, defining):
        if (path, row) not in listed:
            yield Use(_PLAIN, path, row, text)


def _all_files(checkout: MapCheckout) -> list[str]:
    paths = [*checkout.scan.stamps, *checkout.scan.others]
    return sorted(paths, key=lambda path: (language_of(path).prose, is_test(path), path))


def _listed(uses: Iterable[Use]) -> Iterator[str]:
    for heading, group in itertools.groupby(uses, lambda use: use.heading):
        yield heading
        for path, in_file in itertools.groupby(group, lambda use: use.path):
            yield path
            yield from (use.line for use in in_file)


def users(checkout: MapCheckout, path: str, symbol: str, among: Sequence[str]) -> list[str]:
    """Those of the files that name the definition and can reach its file by their imports."""
    uses, word = Uses(checkout), used_as(language_of(path), symbol)
    return [
        file
        for file in among
        if any(one.is_code() for one in uses.in_file(file, word))
        and _can_reach(checkout.known_graph, file, path)
    ]


def _can_reach(graph: Graph, user: str, path: str) -> bool:
    """Whether `user` imports `path`, directly or through up to two other files."""
    language = graph.language(user)
    if language is language_of(path) and language.imports not in ("python", "node"):
        return True
    reached = {user}
    for _ in range(3):
        reached |= {target for file in reached for target in graph.imports.get(file, ())}
    return any(posixpath.splitext(file)[0] == posixpath.splitext(path)[0] for file in reached)


def _is_file(checkout: MapCheckout, name: str) -> bool:
    if named(checkout, name):
        return False
    if "/" in name or "\\" in name or name in checkout.scan.stamps:
        return True
    language = by_suffix().get(suffix_of(name))
    return "." in name and bool(
        (language and language.mapped) or lookup.files_like(checkout.scan.stamps, name)
    )


def _file_refs(checkout: MapCheckout, path: str, offset: int) -> MapAnswer:
    lookup.stored(checkout, path)
    graph = checkout.graph()
    importers, imports = graph.imported_by[path], graph.imports[path]
    lines = [f"{path} is imported by {count(len(importers), 'file')}:", *importers]
    if not importers:
        lines = [f"The map found no import of {path}. It may be loaded in another way."]
    if graph.language(path).grammar or imports:
        lines += [f"It imports {count(len(imports), 'project file')}{':' if imports else '.'}"]
        lines += imports
    if not importers:
        # Frameworks load templates, components and plugins by name.
        name = posixpath.splitext(posixpath.basename(path))[0]
        others = (other for other in _all_files(checkout) if other != path)
        matches = itertools.islice(PlainSearch(checkout, name).lines(others), USES_A_PAGE // 3 + 1)
        found = [Use(_PLAIN, *match) for match in matches]
        lines += _listed(found[: USES_A_PAGE // 3])
        lines += [f"[More follows: call again with name={name}]"] * (len(found) > USES_A_PAGE // 3)
    return MapAnswer("\n".join(page(lines, offset)))
