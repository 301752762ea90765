"""The docs' links lead somewhere, and their commands are those of the program."""

import argparse
import re
import shlex
from pathlib import Path

from markdown_it import MarkdownIt

from sweepspace_tui.cli import frame
from sweepspace_tui.cli.main import command_names, load

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(DOCS.rglob("*.md")), *ROOT.glob("*.md"), ROOT / "examples/README.md"]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def links(page):
    """Yields the file and the anchor of each link and picture that stays in the repository."""
    for child in (child for token in tokens(page) for child in token.children or ()):
        target = child.attrs.get("href") or child.attrs.get("src")
        if target and "://" not in target:
            file, _, anchor = target.partition("#")
            yield ((page.parent / file).resolve() if file else page), anchor


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    titles = (parsed[at + 1].content for at, it in enumerate(parsed) if it.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_and_anchor_leads_somewhere():
    known = {page: anchors(page) for page in PAGES}
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in known[file])
    ]
    assert broken == []


def test_the_index_has_every_page_and_every_picture_is_shown():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {file for file, _ in links(index)} == {index}
    shown = {file for page in PAGES for file, _ in links(page)}
    assert set((DOCS / "images").iterdir()) - shown == set()


def parser_of(name):
    module = load(name)
    parser = argparse.ArgumentParser(prog=name, description=module.__doc__)
    frame.configure(parser, module)
    return parser


def leaves(words, parser):
    inner = [it for it in parser._actions if isinstance(it, argparse._SubParsersAction)]
    if not inner:
        yield words, parser
    for name, each in inner[0].choices.items() if inner else ():
        yield from leaves([*words, name], each)


def usage(parser):
    """argparse's own wording differs between versions of Python."""

    def spelt(action):
        value = action.metavar or "|".join(action.choices or [action.dest.upper()])
        value += "…" if action.nargs in ("*", "+") else ""
        value = f"[{value}]" if action.option_strings and action.nargs == "*" else value
        return " ".join([*action.option_strings[:1], *([] if action.nargs == 0 else [value])])

    groups = {it: each for each in parser._mutually_exclusive_groups for it in each._group_actions}
    parts = []
    for action in parser._actions:
        if group := groups.get(action):
            text = " | ".join(map(spelt, group._group_actions))
            parts.append(f"({text})" if group.required else f"[{text}]")
        elif action.dest not in ("help", "json"):
            needed = action.required and action.nargs != "*"
            parts.append(spelt(action) if needed else f"[{spelt(action)}]")
    return list(dict.fromkeys(parts))


def test_the_page_lists_every_command_with_its_options(updating):
    lines = ["", "| `sweepspace …` | Does |", "|---|---|"]
    for name in command_names():
        for words, parser in leaves([name], parser_of(name)):
            line = " ".join([*words, *usage(parser)]).replace("|", "\\|")
            lines.append(f"| `{line}` | {parser.description.splitlines()[0]} |")
    table = "\n".join(lines) + "\n\n"
    page = DOCS / "command-line.md"
    before, listed, after = re.split(
        r"(?s)(?<=\n## Every command\n)(.*?)(?=## )", page.read_text("utf-8")
    )
    if updating:
        page.write_text(before + table + after, "utf-8")
    else:
        assert listed == table, "Run `pytest tests/test_docs.py --update-snapshots`."


def test_every_command_in_an_example_parses():
    blocks = [it.content for page in PAGES for it in tokens(page) if it.info in ("sh", "console")]
    found = re.findall(r"(?m)^(?:\$ )?sweepspace ([a-z].*?)(?: [<|>] .*)?$", "\n".join(blocks))
    assert len(found) > 30
    for line in found:
        name, *rest = shlex.split(line, comments=True)
        parser_of(name).parse_args(rest)
