"""How panes share a rectangle. Data in, data out: every function returns a new tree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

Side = Literal["left", "right", "up", "down"]

SMALLEST = (24, 5)
"""Columns and rows, with the frame, below which a pane is of no use."""
_COMFORTABLE = (80, 20)
# Trying a place for a new pane lays out every pane. This bounds the product.
_MOST_TRIED = 64


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def holds(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    @property
    def body(self) -> "Rect":
        """A pane's place without its frame."""
        return Rect(self.x + 1, self.y + 1, max(self.width - 2, 2), max(self.height - 2, 1))


@dataclass(frozen=True)
class Split:
    across: bool
    """Side by side. Else one above the other."""
    parts: tuple["Split | str", ...]
    shares: tuple[float, ...]

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(one for part in self.parts for one in ids(part))


Tree = Split | str
"""A string is a pane's id."""


def ids(tree: Tree) -> list[str]:
    return [tree] if isinstance(tree, str) else list(tree.ids)


def place(tree: Tree, area: Rect) -> dict[str, Rect]:
    if isinstance(tree, str):
        return {tree: area}
    places: dict[str, Rect] = {}
    for part, rect in _parts(tree, area):
        places |= place(part, rect)
    return places


def fits(tree: Tree, area: Rect) -> bool:
    return all(
        rect.width >= SMALLEST[0] and rect.height >= SMALLEST[1]
        for rect in place(tree, area).values()
    )


def add(tree: Tree, beside: str, new: str, *, across: bool) -> Tree:
    if isinstance(tree, str):
        return Split(across, (tree, new), (1, 1)) if tree == beside else tree
    if beside not in tree.ids:
        return tree
    if tree.across != across or beside not in tree.parts:
        parts = tuple(add(part, beside, new, across=across) for part in tree.parts)
        return replace(tree, parts=parts)
    at = tree.parts.index(beside) + 1
    share = sum(tree.shares) / len(tree.shares)
    return Split(
        across,
        (*tree.parts[:at], new, *tree.parts[at:]),
        (*tree.shares[:at], share, *tree.shares[at:]),
    )


def add_where_there_is_room(tree: Tree, new: str, area: Rect) -> Tree:
    def comforts(candidate: Tree) -> dict[str, float]:
        return {
            pane: min(rect.width / _COMFORTABLE[0], rect.height / _COMFORTABLE[1])
            for pane, rect in place(candidate, area).items()
        }

    now = comforts(tree)
    roomiest = sorted(now, key=now.__getitem__)[-max(_MOST_TRIED // len(now), 1) :]
    choices = (
        add(tree, beside, new, across=across)
        for beside in reversed(now)
        if beside in roomiest
        for across in (True, False)
    )
    return max(choices, key=lambda choice: sorted(comforts(choice).values()))


def remove(tree: Tree, pane: str) -> Tree | None:
    if isinstance(tree, str):
        return None if tree == pane else tree
    kept = [
        (left, share)
        for part, share in zip(tree.parts, tree.shares, strict=True)
        if (left := remove(part, pane)) is not None
    ]
    if len(kept) == 1:
        return kept[0][0]
    return Split(tree.across, tuple(part for part, _ in kept), tuple(share for _, share in kept))


def swap(tree: Tree, one: str, other: str) -> Tree:
    if isinstance(tree, str):
        return {one: other, other: one}.get(tree, tree)
    return replace(tree, parts=tuple(swap(part, one, other) for part in tree.parts))


def to_edge(tree: Tree, pane: str, side: Side) -> Tree:
    """Give a pane the whole of one side."""
    rest = remove(tree, pane)
    if rest is None:
        return tree
    across = side in ("left", "right")
    if isinstance(rest, str) or rest.across != across:
        rest = Split(across, (rest,), (1,))
    share = sum(rest.shares) / len(rest.shares)
    if side in ("left", "up"):
        return Split(across, (pane, *rest.parts), (share, *rest.shares))
    return Split(across, (*rest.parts, pane), (*rest.shares, share))


def even(tree: Tree) -> Tree:
    if isinstance(tree, str):
        return tree
    return Split(tree.across, tuple(map(even, tree.parts)), (1,) * len(tree.parts))


def neighbour(tree: Tree, area: Rect, pane: str, side: Side) -> str | None:
    places = place(tree, area)
    x, y, width, height = places[pane]
    spots = {
        "left": (x - 1, y),
        "right": (x + width, y),
        "up": (x, y - 1),
        "down": (x, y + height),
    }
    return next((other for other in places if places[other].holds(*spots[side])), None)


def move_edge(tree: Tree, area: Rect, pane: str, side: Side, cells: int) -> Tree:
    """Move one edge of a pane right or down (negative: left or up), as far as there is room."""
    for step in range(cells, 0, -1 if cells > 0 else 1):
        moved = _move_edge(tree, area, pane, side, step)
        if moved is None:
            break
        if fits(moved, area):
            return moved
    return tree


def _move_edge(tree: Tree, area: Rect, pane: str, side: Side, cells: int) -> Tree | None:
    if isinstance(tree, str):
        return None
    parts = list(_parts(tree, area))
    at = next(index for index, (part, _) in enumerate(parts) if pane in ids(part))
    if (inner := _move_edge(*parts[at], pane, side, cells)) is not None:
        return replace(tree, parts=(*tree.parts[:at], inner, *tree.parts[at + 1 :]))
    first = at - (side in ("left", "up"))
    if tree.across != (side in ("left", "right")) or not 0 <= first < len(parts) - 1:
        return None
    sizes = [rect.width if tree.across else rect.height for _, rect in parts]
    sizes[first] += cells
    sizes[first + 1] -= cells
    return replace(tree, shares=tuple(sizes))


def _parts(split: Split, area: Rect) -> Iterator[tuple[Tree, Rect]]:
    room = area.width if split.across else area.height
    edges = [0, *(round(room * upto / sum(split.shares)) for upto in accumulate(split.shares))]
    for index, part in enumerate(split.parts):
        start, size = edges[index], edges[index + 1] - edges[index]
        if split.across:
            yield part, Rect(area.x + start, area.y, size, area.height)
        else:
            yield part, Rect(area.x, area.y + start, area.width, size)
