"""Tabs of panes, and which pane has the keyboard. Immutable, with no I/O."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from sweepspace_tui.terminal import layout
from sweepspace_tui.terminal.layout import Rect, Side, Tree

Where = Literal["right", "down", "tab"]

NUMBERS = "123456789"
# With fewer cells each, such as 53 by 12, no agent's screen can be read.
_LEAST_CELLS = 640


@dataclass(frozen=True)
class PaneTab:
    tree: Tree
    focus: str
    name: str = ""
    zoomed: bool = False
    listed: bool = False
    """The user chose a stack, even though all would fit."""

    def is_stack(self, area: Rect) -> bool:
        """Whether one pane is open, and each of the others is a row above or below it."""
        panes = len(layout.ids(self.tree))
        crowded = area.width * area.height < panes * _LEAST_CELLS
        return panes > 1 and (self.listed or crowded or not layout.fits(self.tree, area))

    def order(self, area: Rect) -> list[str]:
        """The panes as the user sees them. A stack has the oldest at the top."""
        panes = layout.ids(self.tree)
        return sorted(panes, key=int) if self.is_stack(area) else panes

    def places(self, area: Rect) -> dict[str, Rect]:
        """Where each pane is, or would be if it had the focus."""
        places = {} if self.is_stack(area) else layout.place(self.tree, area)
        if not places:
            order, rows = self.order(area), self._folded_rows(area)
            for at, pane in enumerate(order):
                above = min(at, max(rows // 2, rows - (len(order) - 1 - at)))
                places[pane] = Rect(area.x, area.y + above, area.width, area.height - rows)
        return places | {self.focus: area} if self.zoomed else places

    def shown(self, area: Rect) -> dict[str, Rect]:
        places = self.places(area)
        return {self.focus: places[self.focus]} if self.zoomed or self.is_stack(area) else places

    def folded(self, area: Rect) -> dict[str, Rect]:
        """The row of each closed pane of a stack, for as many as there is room."""
        if self.zoomed or not self.is_stack(area):
            return {}
        order, opened = self.order(area), self.places(area)[self.focus]
        first = order.index(self.focus) - (opened.y - area.y)
        order.remove(self.focus)
        rows = [*range(area.y, opened.y), *range(opened.y + opened.height, area.y + area.height)]
        pairs = zip(order[first:], rows, strict=False)
        return {pane: Rect(area.x, y, area.width, 1) for pane, y in pairs}

    def _folded_rows(self, area: Rect) -> int:
        return min(len(layout.ids(self.tree)) - 1, area.height // 3)

    def neighbour(self, area: Rect, side: Side) -> str | None:
        if not self.is_stack(area):
            return layout.neighbour(self.tree, area, self.focus, side)
        order = self.order(area)
        return order[(order.index(self.focus) + (-1 if side in ("left", "up") else 1)) % len(order)]

    def move(self, area: Rect, side: Side) -> Self:
        """The focused pane trades places with its neighbour or, at the edge, takes that side."""
        if self.is_stack(area):
            return self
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

    @cached_property
    def tab(self) -> PaneTab | None:
        return self.tabs[self.current] if self.tabs else None

    @cached_property
    def focus(self) -> str | None:
        return self.tab.focus if self.tab else None

    def ids(self) -> list[str]:
        return list(self._ids)

    @cached_property
    def _ids(self) -> tuple[str, ...]:
        return tuple(pane for tab in self.tabs for pane in layout.ids(tab.tree))

    @cached_property
    def numbers(self) -> dict[str, str]:
        """The digit that jumps to each pane: its id, or after the ninth one that has come free."""
        own = {pane: pane for pane in self._ids if len(pane) == 1}
        later = sorted(set(self._ids) - own.keys(), key=int)
        return own | dict(zip(later, (it for it in NUMBERS if it not in own), strict=False))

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
