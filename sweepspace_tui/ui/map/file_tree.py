"""Folders, their files, and each file's outline. A branch is filled when it is opened."""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.binding import Binding
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from sweepspace_tui.codemap.model import Definition
from sweepspace_tui.core.text import one_line


@dataclass(frozen=True)
class TreeItem:
    path: str
    """A folder's ends with a slash."""
    definition: Definition | None = None

    @property
    def is_folder(self) -> bool:
        return self.path.endswith("/") or not self.path


class FileTree(Tree[TreeItem]):
    BINDINGS = [Binding("right", "open", show=False), Binding("left", "close", show=False)]
    ICON_NODE = "▸ "
    ICON_NODE_EXPANDED = "▾ "

    def __init__(self) -> None:
        super().__init__("", TreeItem(""))
        self.show_root = False
        self.show_guides = False
        self.guide_depth = 2
        self._paths: Sequence[str] = ()
        self._branches: dict[str, TreeNode[TreeItem]] = {}
        self._outlines: dict[str, Sequence[Definition]] = {}

    def show(self, paths: Sequence[str]) -> None:
        """`paths` are sorted. What was open stays open, and the cursor stays on its file."""
        if paths == self._paths:
            return
        opened = [path for path, node in self._branches.items() if node.is_expanded]
        place = self.cursor_node.data if self.cursor_node else None
        outlines = self._outlines
        self._paths, self._branches, self._outlines = paths, {}, {}
        self.clear()
        self._fill(self.root)
        for path in opened:
            if node := self._branches.get(path):
                self._fill(node)
                if path in outlines:
                    self.set_outline(path, outlines[path])
                node.expand()
        if place and place.path in self._branches:
            self.reveal(place.path)
        else:
            # Quietly, or the first file would open in place of the overview.
            with self.prevent(Tree.NodeHighlighted):
                self.cursor_line = 0

    def reveal(self, path: str) -> None:
        for end in (index + 1 for index, letter in enumerate(path[:-1]) if letter == "/"):
            if folder := self._branches.get(path[:end]):
                self._fill(folder)
                folder.expand()
        if node := self._branches.get(path):
            self.call_after_refresh(self._move_quietly, node)

    def set_outline(self, path: str, definitions: Sequence[Definition]) -> None:
        if path not in self._branches or self._outlines.get(path) == definitions:
            return
        self._outlines[path] = definitions
        parents = [self._branches[path]]
        parents[0].remove_children()
        for one in definitions:
            del parents[one.depth + 1 :]
            parents[-1].allow_expand = True
            name = one.name if one.depth else one.symbol
            label = Text.assemble(one_line(name), (f" {one.kind}", "italic"))
            parents.append(
                parents[-1].add(label, TreeItem(path, one), expand=True, allow_expand=False)
            )

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[TreeItem]) -> None:
        self._fill(event.node)

    def action_open(self) -> None:
        if (node := self.cursor_node) and node.allow_expand:
            if node.is_expanded:
                self.action_cursor_down()
            node.expand()

    def action_close(self) -> None:
        if (node := self.cursor_node) and node.allow_expand and node.is_expanded:
            node.collapse()
        elif node and node.parent is not self.root:
            self.action_cursor_parent()

    def _move_quietly(self, node: TreeNode[TreeItem]) -> None:
        with self.prevent(Tree.NodeHighlighted):
            self.move_cursor(node)

    def _fill(self, node: TreeNode[TreeItem]) -> None:
        if node.children or not (node.data and node.data.is_folder):
            return
        folder = node.data.path
        names = _names_in(folder, self._paths)
        for name in sorted(names, key=lambda name: (not name.endswith("/"), name.lower())):
            label = Text(one_line(name), "bold" if name.endswith("/") else "")
            self._branches[folder + name] = node.add(label, TreeItem(folder + name))


def _names_in(folder: str, paths: Sequence[str]) -> Iterator[str]:
    """The names directly in `folder`. It skips subfolders by bisection: `0` sorts after `/`."""
    at = bisect.bisect_left(paths, folder)
    while at < len(paths) and paths[at].startswith(folder):
        name, slash, _ = paths[at][len(folder) :].partition("/")
        yield name + slash
        at = bisect.bisect_left(paths, f"{folder}{name}0", at) if slash else at + 1
