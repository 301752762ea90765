"""Puts back what the accessibility snapshot loses: line breaks, list numbers, whole addresses."""

import asyncio
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import Error, Page

from sweepspace_tui.browser.page_text import BLOCK, CONTROLS, FIELDS, NUMBER, Node, all_nodes

_UNSEEN = re.compile(r"[\s\u200b\u00ad]+")
_KEY_CHARACTERS = 40


def keep_line_breaks(tree: Sequence[Node], blocks: Sequence[Sequence[str]]) -> None:
    """`blocks` pairs each preformatted element's visible characters with its exact text."""
    exact: dict[str, deque[str]] = defaultdict(deque)
    for visible, text in blocks:
        if key := _UNSEEN.sub("", visible):
            exact[key].append(text)
    longest = max(map(len, exact), default=0)

    def restore(key: str) -> str:
        return exact[key].popleft() if len(exact[key]) > 1 else exact[key][0]

    def visit(node: Node) -> str | None:
        """Returns the node's characters. None if no block can hold it."""
        if isinstance(node, str):
            return _UNSEEN.sub("", node)
        children = node.get("children", ())
        parts = [visit(node.get("text", "")), *map(visit, children)]
        if None in parts:
            return None
        key = "".join(filter(None, parts))
        is_field = node["role"] in FIELDS
        if not (key or is_field or children or node["role"] == "img"):
            key = _UNSEEN.sub("", node.get("name", ""))
        if key in exact and (is_field or node["role"] not in CONTROLS):
            node[BLOCK] = restore(key)
            return None
        for at, child in enumerate(children):
            # A block with no markup inside may be a bare string.
            if isinstance(child, str) and (own := parts[at + 1]) and own in exact:
                children[at] = {"role": "text", BLOCK: restore(own)}
        return key if len(key) <= longest else None

    if exact:
        for node in tree:
            visit(node)


def number_lists(tree: Sequence[Node], numbered: Sequence[tuple[str, int]]) -> None:
    """A list is known by the text of its first item."""
    starts = {_UNSEEN.sub("", text)[:_KEY_CHARACTERS]: start for text, start in numbered}
    for node in all_nodes(tree) if starts else ():
        if node["role"] == "list":
            children = node.get("children", ())
            items = [it for it in children if isinstance(it, dict) and it["role"] == "listitem"]
            key = _UNSEEN.sub("", _text_of(items[0]))[:_KEY_CHARACTERS] if items else ""
            if key and key in starts:
                for number, item in enumerate(items, starts[key]):
                    item[NUMBER] = number


def _text_of(node: Node) -> str:
    if isinstance(node, str):
        return node
    inside = node.get("text", "") + "".join(map(_text_of, node.get("children", ())))
    return inside or ("" if node["role"] == "img" else node.get("name", ""))


async def complete_links(page: Page, tree: Sequence[Node], base: str) -> None:
    """Makes each link's address absolute. Those in a frame count from that frame's own."""
    frames = [node for node in all_nodes(tree) if node["role"] == "iframe"]
    await asyncio.gather(*(_complete_frame(page, each) for each in frames))
    _complete(_own_links(tree), base)


async def _complete_frame(page: Page, frame: dict[str, Any]) -> None:
    links = _own_links(frame.get("children", ()))
    if ref := next((link["ref"] for link in links if "ref" in link), None):
        with suppress(Error):
            _complete(links, await page.eval_on_selector(f"aria-ref={ref}", "(it) => it.baseURI"))


def _own_links(tree: Sequence[Node]) -> list[dict[str, Any]]:
    return [node for node in all_nodes(tree, into_frames=False) if node.get("url")]


def _complete(links: Sequence[dict[str, Any]], base: str) -> None:
    for link in links:
        if not link["url"].startswith("#"):
            with suppress(ValueError):
                link["url"] = urljoin(base, link["url"])
