"""A stylesheet that parses and matches once for all windows. It uses Textual's private names."""

import functools
from collections.abc import Hashable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from textual.app import App
from textual.cache import LRUCache
from textual.css.model import RuleSet
from textual.css.styles import RulesMap
from textual.css.stylesheet import Stylesheet
from textual.dom import DOMNode
from textual.widget import Widget


class _Match(NamedTuple):
    rules: RulesMap
    hover: bool
    focus_within: bool


class _Shared(NamedTuple):
    parsed: LRUCache[tuple[Any, ...], list[RuleSet]]
    matches: LRUCache[Hashable, _Match]


@functools.lru_cache(2)
def _shared(variables: tuple[tuple[str, str], ...]) -> _Shared:
    return _Shared(LRUCache(1024), LRUCache(4096))


class SharedStylesheet(Stylesheet):
    """Textual matches every rule anew for each widget in a frame, whenever focus moves.

    This keeps the result for each path of widgets, and skips a widget whose path is unchanged.
    """

    def __init__(self, variables: dict[str, str]) -> None:
        super().__init__()
        self.set_variables(variables)

    def set_variables(self, variables: dict[str, str]) -> None:
        # Textual empties the cache that it has.
        self._parse_cache = LRUCache(1)
        super().set_variables(variables)
        self._parse_cache, self._matches = _shared(tuple(variables.items()))
        self._paths: WeakKeyDictionary[DOMNode, Hashable] = WeakKeyDictionary()

    def reparse(self) -> None:
        self.parse()

    def apply(self, node: DOMNode, *, animate: bool = False, cache: object = None) -> None:
        path = tuple(map(_selectable, node.css_path_nodes))
        if self._paths.get(node) == path:
            return
        if match := self._matches.get(path):
            node._has_hover_style, node._has_focus_within = match.hover, match.focus_within
            self.replace_rules(node, match.rules)
            self._process_component_classes(node)
        else:
            super().apply(node)
            # The path does not tell a widget's place among its siblings.
            if node._has_order_style or node._has_odd_or_even:
                self._paths.pop(node, None)
                return
            rules = node.styles.base.get_rules()
            self._matches[path] = _Match(rules, node._has_hover_style, node._has_focus_within)
        self._paths[node] = path


def _selectable(node: DOMNode) -> Hashable:
    """All that a selector can ask of a node."""
    state: Hashable = None
    if isinstance(node, Widget):
        focused = node.has_focus, node.has_focus_within
        state = (*focused, node.allow_focus(), node.mouse_hover, node.disabled)
    elif isinstance(node, App):
        state = node.app_focus, node.no_color
    return type(node), node.id, node.classes, state
