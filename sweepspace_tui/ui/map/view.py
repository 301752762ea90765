"""The map, for people: browse or search on the left, read on the right."""

import time
from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input, OptionList, Static, Tree

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.codemap.model import FILE, MAX_NAME, FileDetails, Hit
from sweepspace_tui.context import excerpts
from sweepspace_tui.core.background import Background, CoalescedJob
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.ui.kit.commands import Command, with_keys
from sweepspace_tui.ui.kit.selection import ShowsCode
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.map.code_view import CodeView
from sweepspace_tui.ui.map.file_tree import FileTree, TreeItem

RESULTS = 50
SECONDS_BETWEEN_LOOKS = 3
# Looking at a large project takes at most this part of a core, once it is mapped.
_LOOKING_SHARE, _LONGEST_REST_SECONDS = 1 / 20, 15

_CHOOSE = "Choose a file, or press {map.search} to search."


class ImportList(OptionList):
    """One direction of a file's imports."""

    def __init__(self, title: str, id: str) -> None:
        super().__init__(id=id)
        self.border_title = self._title = title
        self.paths: Sequence[str] | None = None

    def show(self, paths: Sequence[str]) -> None:
        if paths != self.paths:
            self.paths = paths
            self.border_title = f"{self._title} {len(paths):,}"
            self.set_options(_name_first(path) for path in paths)

    def on_focus(self) -> None:
        if self.highlighted is None and self.paths:
            self.highlighted = 0


def _name_first(path: str) -> Content:
    """The file's name, then its folder, so that a narrow list cuts off the folder."""
    folder, _, name = one_line(path).rpartition("/")
    return Content.assemble(name, (f" {folder}", "$text-muted"))


class MapView(ShowsCode, View):
    KEYS = [
        Command("/", "Search the map", "search", "Search"),
        Command("escape", "Back to the files", "browse", "Files"),
        Command("c", "Scroll and select the code", "go('CodeView')", "Code", name="code"),
        Command("i", "Go to what this file imports", "go('#imports')", "Imports", name="imports"),
        Command(
            "b",
            "Go to what imports this file",
            "go('#imported-by')",
            "Imported by",
            name="imported_by",
        ),
        Command("down", "Next result", "move(1)"),
        Command("up", "Previous result", "move(-1)"),
    ]
    DEFAULT_CSS = """
    MapView {
        layout: horizontal;
        #left { width: 36%; min-width: 26; max-width: 60; background: $surface; }
        #left Input { margin-bottom: 1; }
        FileTree, #results { height: 1fr; max-height: 100%; padding: 0 1; background: $surface; }
        FileTree { overflow-x: hidden; }
        OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
        #results { display: none; }
        #summary { color: $text-muted; padding: 0 1; }
        #right { padding-left: 1; }
        #title { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
        CodeView { height: 1fr; border-top: solid $border-blurred; text-wrap: nowrap; }
        #links { height: 25%; min-height: 4; max-height: 10; }
        ImportList, ImportList:focus {
            width: 1fr; height: 100%; padding: 0 1 0 0; background: $background;
            border: none; border-top: solid $border-blurred; border-title-color: $text-muted;
        }
        CodeView:focus, ImportList:focus {
            border-top: heavy $border; border-title-color: $primary;
        }
    }
    """

    def __init__(self, code_map: CodeMap, events: Events) -> None:
        super().__init__()
        # Not Textual's workers: the next key would wait for those.
        self._background = Background(events)
        self._looking = CoalescedJob(self._background, self._look, "Reading the map")
        self._searching = CoalescedJob(self._background, self._search, "Searching the map")
        self._loading = CoalescedJob(self._background, self._load, "Opening a file")
        self._map = code_map
        self._input = Input(placeholder="/ Words or a name", compact=True, max_length=MAX_NAME)
        self._tree = FileTree()
        self._results = OptionList(compact=True, id="results")
        self._summary = Static("Building the map…", id="summary", markup=False)
        self._invitation = Content(with_keys(_CHOOSE))
        self._title = Static(self._invitation, id="title")
        self._code = CodeView(self._background)
        self._imports = ImportList("Imports", "imports")
        self._imported_by = ImportList("Imported by", "imported-by")
        self._hits: Sequence[Hit] = ()
        self._counts = ""
        self._next_look = 0.0
        self._place: TreeItem | None = None
        self._scrolled_to: TreeItem | None = None
        self._file: FileDetails | None = None

    def compose(self) -> ComposeResult:
        with Vertical(id="left"):
            yield from (self._input, self._tree, self._results, self._summary)
        with Vertical(id="right"):
            yield from (self._title, self._code)
            with Horizontal(id="links"):
                yield from (self._imports, self._imported_by)

    def entered(self) -> None:
        self.screen.set_focus(self._results if self._results.display else self._tree)
        self._looking.wanted()

    def on_mount(self) -> None:
        self._tree.show(self._map.last_files)
        self.set_interval(SECONDS_BETWEEN_LOOKS, self._look_if_shown)

    def _look_if_shown(self) -> None:
        if self.display and time.monotonic() > self._next_look:
            self._looking.wanted()

    async def on_unmount(self) -> None:
        await self._background.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "move":
            return self._input.has_focus
        return action != "browse" or not self._tree.has_focus

    @property
    def has_selection(self) -> bool:
        return bool(self._code.selected_lines)

    def selected_code(self) -> excerpts.Excerpt | None:
        """Without a selection, the definition that is marked."""
        marked = self._code.marked
        lines = self._code.selected_lines or range(marked.start - 1, marked.stop - 1)
        if not (lines and self._file):
            return None
        text = self._code.text_of(lines)
        return excerpts.of_file(self._file.path, lines.start + 1, text, self._file.lexer)

    def code_used(self) -> None:
        self._code.action_unselect()

    def action_search(self) -> None:
        self._input.focus()

    def action_browse(self) -> None:
        self._input.value = ""
        self._show_search(False)
        self._tree.focus()
        if self._place:
            self._tree.reveal(self._place.path)

    def action_go(self, selector: str) -> None:
        self.query_one(selector).focus()

    def action_move(self, step: int) -> None:
        if not self._results.display:
            self._tree.focus()
        elif self._results.highlighted is not None:
            self._results.highlighted = max(0, self._results.highlighted + step)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._show_search(bool(event.value.strip()))

    def on_input_submitted(self) -> None:
        (self._results if self._results.display else self._tree).focus()

    def on_keys_changed(self) -> None:
        if self._title.content is self._invitation:
            self._invitation = Content(with_keys(_CHOOSE))
            self._title.update(self._invitation)

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[TreeItem]) -> None:
        if event.node.data and not event.node.data.is_folder:
            self._open(event.node.data)

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[TreeItem]) -> None:
        if (place := event.node.data) and not (place.is_folder or place.definition):
            self._background.start(self._outline(place.path), "Outlining a file")

    @on(OptionList.OptionHighlighted, "#results")
    def _preview(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index < len(self._hits):
            path, one = self._hits[event.option_index]
            self._open(TreeItem(path, None if one.kind == FILE else one))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if isinstance(files := event.option_list, ImportList) and files.paths:
            self._open(TreeItem(files.paths[event.option_index]))
            self._tree.reveal(files.paths[event.option_index])
        else:
            self._code.focus()

    async def _look(self) -> None:
        started = time.monotonic()
        try:
            # The source is there to browse before the tests are.
            self._tree.show(await self._map.files())
            if self._place:
                self._loading.wanted()
            summary = await self._map.refresh()
            self._counts = f"{count(summary.files, 'file')}, {count(summary.symbols, 'name')}"
            if not summary.files:
                self._counts = "No source files here yet."
            if summary.skipped:
                self._counts += f"\nSkipped {summary.skipped_text}"
        except UserError as error:
            self._counts = one_line(str(error))
        now = time.monotonic()
        self._next_look = started + min((now - started) / _LOOKING_SHARE, _LONGEST_REST_SECONDS)
        if not self._results.display:
            self._summary.update(self._counts)

    async def _search(self) -> None:
        hits = await self._map.search(self._input.value, RESULTS)
        if self._results.display:
            self._show_hits(hits)
            self._summary.update(count(len(hits), "result") if hits else "Nothing matches.")

    def _show_hits(self, hits: Sequence[Hit]) -> None:
        self._hits = hits
        self._results.set_options(
            Content.assemble(one_line(one.symbol), "\n ", _name_first(path).stylize("$text-muted"))
            for path, one in hits
        )
        self._results.highlighted = 0 if hits else None

    def _show_search(self, searching: bool) -> None:
        self._tree.display, self._results.display = not searching, searching
        if searching:
            if not self._hits:
                self._summary.update("Searching…")
            self._searching.wanted()
        else:
            self._show_hits(())
            self._summary.update(self._counts)

    def _open(self, place: TreeItem) -> None:
        self._place = place
        if self._file and self._file.path == place.path:
            self._show_file(self._file, place)
        else:
            if not self._file:
                self._title.update(Content(one_line(f"Opening {place.path}…")))
            self._loading.wanted()

    async def _load(self) -> None:
        assert self._place
        try:
            file = await self._map.details(self._place.path)
        except UserError as error:
            self._title.update(Content.styled(one_line(str(error)), "$warning"))
            return
        if file.path == self._place.path:
            self._show_file(file, self._place)

    async def _outline(self, path: str) -> None:
        if self._file and self._file.path == path:
            self._tree.set_outline(path, self._file.definitions)
        else:
            self._tree.set_outline(path, await self._map.outline(path))

    def _show_file(self, file: FileDetails, place: TreeItem) -> None:
        self._file = file
        title = _name_first(file.path).stylize("bold", 0, len(file.path.rpartition("/")[2]))
        lines = range(0)
        if wanted := place.definition:
            # An edit may have moved it.
            same = [one for one in file.definitions if one.symbol == wanted.symbol]
            if one := min(same, key=lambda one: abs(one.line - wanted.line), default=None):
                lines = range(one.first_line, one.end_line + 1)
        self._title.update(title)
        self._code.show(file.text, file.lexer)
        self._code.mark(lines, scroll=place is not self._scrolled_to)
        self._scrolled_to = place
        self._tree.set_outline(file.path, file.definitions)
        self._imports.show(file.imports)
        self._imported_by.show(file.imported_by)
