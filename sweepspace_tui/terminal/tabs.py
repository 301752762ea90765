"""Tabs of panes, and which pane has the keyboard. Immutable, with no I/O."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from sweepspace_tui.terminal import layout
from sweepspace_tui.terminal.layout import Rect, Side, Tree

Where = Literal["right", "down", "tab"]

LIST_WIDTH = 22
_NARROWEST_WITH_LIST = 60


@dataclass(frozen=True)
class PaneTab:
    tree: Tree
    focus: str
    name: str = ""
    zoomed: bool = False
    listed: bool = False
    """The user chose a list beside one pane, even though all would fit."""

    def shows_list(self, area: Rect) -> bool:
        crowded = not isinstance(self.tree, str) and not layout.fits(self.tree, area)
        return (self.listed or crowded) and not self.zoomed

    def places(self, area: Rect) -> dict[str, Rect]:
        """Where each pane is, or would be if it had the focus."""
        if self.shows_list(area) and area.width >= _NARROWEST_WITH_LIST:
            area = Rect(area.x + LIST_WIDTH + 1, area.y, area.width - LIST_WIDTH - 1, area.height)
        elif not self.shows_list(area):
            tiles = layout.place(self.tree, area) if layout.fits(self.tree, area) else {}
            return tiles | {self.focus: area} if self.zoomed or not tiles else tiles
        return dict.fromkeys(layout.ids(self.tree), area)

    def shown(self, area: Rect) -> dict[str, Rect]:
        places = self.places(area)
        alone = self.zoomed or self.shows_list(area)
        return {self.focus: places[self.focus]} if alone else places

    def neighbour(self, area: Rect, side: Side) -> str | None:
        if not self.shows_list(area) and layout.fits(self.tree, area):
            return layout.neighbour(self.tree, area, self.focus, side)
        order = layout.ids(self.tree)
        return order[(order.index(self.focus) + (-1 if side in ("left", "up") else 1)) % len(order)]

    def move(self, area: Rect, side: Side) -> Self:
        """The focused pane trades places with its neighbour or, at the edge, takes that side."""
        if other := self.neighbour(area, side):
            return replace(self, tree=layout.swap(self.tree, self.focus, other))
        tree = layout.to_edge(self.tree, self.focus, side)
        # A pane that has the side already keeps the size that it was given.
        changed = layout.even(tree) != layout.even(self.tree)
        return replace(self, tree=tree) if changed and layout.fits(tree, area) else self


@dataclass(frozen=True)
class TabSet:
    tabs: tuple[PaneTab, ...] = ()
    current: int = 0

    @property
    def tab(self) -> PaneTab | None:
        return self.tabs[self.current] if self.tabs else None

    @property
    def focus(self) -> str | None:
        return self.tab.focus if self.tab else None

    def ids(self) -> list[str]:
        return list(self._ids)

    @cached_property
    def _ids(self) -> tuple[str, ...]:
        return tuple(pane for tab in self.tabs for pane in layout.ids(tab.tree))

    def places(self, area: Rect) -> dict[str, Rect]:
        return {pane: rect for tab in self.tabs for pane, rect in tab.places(area).items()}

    def with_tab(self, tab: PaneTab, index: int | None = None) -> Self:
        index = self.current if index is None else index
        return replace(self, tabs=(*self.tabs[:index], tab, *self.tabs[index + 1 :]))

    def add(self, pane: str, where: Where | None, area: Rect) -> Self:
        """Adds a pane next to the focused one or, with no `where`, where there is most room."""
        tab = self.tab
        if tab is None or where == "tab":
            return replace(self, tabs=(*self.tabs, PaneTab(pane, pane)))
        if where:
            tree = layout.add(tab.tree, tab.focus, pane, across=where == "right")
        else:
            tree = layout.add_where_there_is_room(tab.tree, pane, area)
        return self.with_tab(replace(tab, tree=tree))

    def remove(self, pane: str) -> Self:
        index, tab = self._holding(pane)
        tree = layout.remove(tab.tree, pane)
        if tree is None:
            tabs = (*self.tabs[:index], *self.tabs[index + 1 :])
            return replace(self, tabs=tabs, current=max(0, self.current - (index <= self.current)))
        if tab.focus == pane:
            before = max(0, layout.ids(tab.tree).index(pane) - 1)
            tab = replace(tab, focus=layout.ids(tree)[before], zoomed=False)
        return self.with_tab(replace(tab, tree=tree), index)

    def focus_on(self, pane: str) -> Self:
        index, tab = self._holding(pane)
        tab = replace(tab, focus=pane, zoomed=tab.zoomed and tab.focus == pane)
        return replace(self.with_tab(tab, index), current=index)

    def send_to_next_tab(self, pane: str, area: Rect) -> Self:
        """Moves a pane on. From the last tab it goes to a new one or, if alone, to the first."""
        index, tab = self._holding(pane)
        rest = self.remove(pane)
        if index + 1 == len(self.tabs) and tab.tree != pane:
            return rest.add(pane, "tab", area).focus_on(pane)
        if not rest.tabs:
            return self
        target = self.tabs[(index + 1) % len(self.tabs)].focus
        return rest.focus_on(target).add(pane, None, area).focus_on(pane)

    def _holding(self, pane: str) -> tuple[int, PaneTab]:
        return next((at, tab) for at, tab in enumerate(self.tabs) if pane in layout.ids(tab.tree))
