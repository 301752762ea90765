"""The map, for people: browse or search on the left, read on the right."""

import time
from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.events import Paste
from textual.widgets import Input, OptionList, Static, Tree

from sweepspace_tui.codemap.code_map import CodeMap
from sweepspace_tui.codemap.model import FILE, LINE, MAX_NAME, MAX_QUERY, FileDetails, Hit
from sweepspace_tui.context import excerpts
from sweepspace_tui.core.background import Background, CoalescedJob
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.limits import check_length
from sweepspace_tui.core.text import count, one_line
from sweepspace_tui.ui.kit.commands import Command
from sweepspace_tui.ui.kit.dialog import TextDialog, show
from sweepspace_tui.ui.kit.frames import framed, set_title
from sweepspace_tui.ui.kit.selection import ShowsCode
from sweepspace_tui.ui.kit.view import View
from sweepspace_tui.ui.kit.work import flow
from sweepspace_tui.ui.map.code_view import CodeView
from sweepspace_tui.ui.map.file_tree import FileTree, TreeItem
from sweepspace_tui.ui.map.overview import OVERVIEW_TOKENS, Overview

RESULTS = 50
SECONDS_BETWEEN_LOOKS = 3
# Looking at a large project takes at most this part of a core, once it is mapped.
_LOOKING_SHARE, _LONGEST_REST_SECONDS = 1 / 20, 15


class ImportList(OptionList):
    """One direction of a file's imports."""

    def __init__(self, title: str, id: str) -> None:
        super().__init__(id=id)
        self._title = title
        framed(self, title)
        self.paths: Sequence[str] | None = None

    def show(self, paths: Sequence[str]) -> None:
        if paths != self.paths:
            self.paths = paths
            set_title(self, f"{self._title} {len(paths):,}")
            self.set_options(_name_first(path) for path in paths)

    def on_focus(self) -> None:
        if self.highlighted is None and self.paths:
            self.highlighted = 0


def _name_first(path: str) -> Content:
    """The file's name, then its folder, so that a narrow list cuts off the folder."""
    folder, _, name = one_line(path).rpartition("/")
    return Content.assemble(name, (f" {folder}", "$text-muted"))


def _result(hit: Hit) -> Content:
    """What was found, and on a second line where."""
    path, one = hit
    place = _name_first(f"{path}:{one.line}" if one.kind == LINE else path)
    if one.kind == FILE:
        place = Content(one_line(path).rpartition("/")[0])
    return Content.assemble(one_line(one.symbol), "\n ", place.stylize("$text-muted"))


class _SearchField(Input):
    """Of a pasted ticket it shows the title, and keeps the rest until the field is emptied."""

    def __init__(self) -> None:
        super().__init__(placeholder="/ Words or a name", compact=True, max_length=MAX_NAME)
        self.rest = ""

    def on_paste(self, event: Paste) -> None:
        title, *rest = event.text.strip().splitlines() or [""]
        if rest:
            self.clear()
            self.rest = "".join(f"\n{line}" for line in rest)
        event.text = one_line(title)[:MAX_NAME]

    def on_input_changed(self) -> None:
        if not self.value:
            self.rest = ""


class _ContextDialog(TextDialog[None]):
    KEYS = [Command("y", "Copy it", "copy", "Copy")]
    DEFAULT_CSS = "_ContextDialog > #box { width: 110; }"

    def __init__(self, text: str) -> None:
        super().__init__("What an agent gets", text.expandtabs(4))
        self._answer = text

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._answer)
        self.answer(None)


class MapView(ShowsCode, View):
    KEYS = [
        Command("/", "Search the map", "search", "Search"),
        Command("escape", "Back to the files", "browse", "Files"),
        # A narrow footer drops the last hints, and nothing else on screen suggests these.
        Command("u", "List this definition's uses", "list('uses')", "Uses", name="uses"),
        Command("t", "List its likely tests", "list('tests')", "Tests", name="tests"),
        Command("x", "Show the context that an agent gets for this search", "context", "Context"),
        Command("c", "Scroll and select the code", "go('CodeView')", "Code", name="code"),
        Command("a", "Show the overview", "overview", "Overview"),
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
        #left { width: 36%; min-width: 26; max-width: 60; }
        FileTree, #results {
            height: 1fr; max-height: 100%; padding: 0 1; background: $background;
        }
        FileTree { overflow-x: hidden; }
        OptionList { text-wrap: nowrap; text-overflow: ellipsis; }
        #results, #file { display: none; }
        #summary { color: $text-muted; padding: 0 1; }
        #overview { padding: 0 1; }
        CodeView { height: 1fr; text-wrap: nowrap; }
        #links { height: 25%; min-height: 5; max-height: 10; }
        ImportList, ImportList:focus { width: 1fr; height: 100%; padding: 0 1; }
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
        self._input = _SearchField()
        self._tree = FileTree()
        self._results = OptionList(compact=True, id="results")
        self._summary = Static("Building the map…", id="summary", markup=False)
        self._overview = framed(Overview(id="overview"), "Overview")
        self._code = framed(CodeView(self._background))
        self._imports = ImportList("Imports", "imports")
        self._imported_by = ImportList("Imported by", "imported-by")
        self._hits: Sequence[Hit] = ()
        self._counts = ""
        self._overview_of: object = None
        self._next_look = 0.0
        self._place: TreeItem | None = None
        self._scrolled_to: TreeItem | None = None
        self._file: FileDetails | None = None

    def compose(self) -> ComposeResult:
        with framed(Vertical(id="left"), "Files"):
            yield from (self._input, self._tree, self._results, self._summary)
        yield self._overview
        with Vertical(id="file"):
            yield self._code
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
        if action in ("overview", "go", "list"):
            return self._place is not None
        if action == "context":
            return bool(self._input.value.strip())
        return action != "browse" or not self._tree.has_focus

    @property
    def has_selection(self) -> bool:
        return bool(self._code.selected_lines)

    def selected_code(self) -> excerpts.Excerpt | None:
        """Without a selection, the definition that is marked."""
        marked = self._code.marked
        lines = self._code.selected_lines or range(marked.start - 1, marked.stop - 1)
        if not (lines and self._file and self._place):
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

    def action_overview(self) -> None:
        self._show_place(None)
        self.action_browse()
        self._looking.wanted()

    def action_go(self, selector: str) -> None:
        self.query_one(selector).focus()

    @flow
    async def action_list(self, what: str) -> None:
        if not (place := self._place):
            return
        line = place.definition.line if place.definition else 0
        if self._code.has_focus:
            line = (self._code.cursor or 0) + 1
        hits = await self._map.related(what, place.path, line, RESULTS)
        if not hits:
            raise UserError(f"The map found no {what}. There may still be some.")
        with self.prevent(Input.Changed):
            self._input.value = self._input.rest = ""
        self._tree.display, self._results.display = False, True
        self._show_hits(hits)
        self._summary.update(f"{what.title()}: {'the first ' * (len(hits) == RESULTS)}{len(hits)}")
        self._results.focus()
        self.refresh_bindings()

    @flow
    async def action_context(self) -> None:
        await show(self, _ContextDialog(await self._map.context(self._query())))

    def action_move(self, step: int) -> None:
        if not self._results.display:
            self._tree.focus()
        elif self._results.highlighted is not None:
            self._results.highlighted = max(0, self._results.highlighted + step)

    def on_input_changed(self) -> None:
        self._show_search(bool(self._input.value.strip()))

    def on_input_submitted(self) -> None:
        (self._results if self._results.display else self._tree).focus()

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[TreeItem]) -> None:
        if event.node.data and not event.node.data.is_folder:
            self._open(event.node.data)

    def on_tree_node_selected(self, event: Tree.NodeSelected[TreeItem]) -> None:
        if not self._place and event.node.data and not event.node.data.is_folder:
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
            if not self._place and summary != self._overview_of:
                self._overview_of = summary
                self._overview.show(
                    await self._map.overview(OVERVIEW_TOKENS) if summary.files else ""
                )
        except UserError as error:
            self._counts = one_line(str(error))
        now = time.monotonic()
        self._next_look = started + min((now - started) / _LOOKING_SHARE, _LONGEST_REST_SECONDS)
        if not self._results.display:
            self._summary.update(self._counts)

    def _query(self) -> str:
        query = self._input.value + self._input.rest
        check_length("A ticket", query, MAX_QUERY)
        return query

    async def _search(self) -> None:
        rest = self._input.rest
        try:
            hits = await self._map.search(self._query(), RESULTS)
            summary = count(len(hits), "result") + (" for a ticket" if rest else "")
            summary = summary if hits else "Nothing matches."
        except UserError as error:
            hits, summary = [], one_line(str(error))
        if self._input.value.strip():
            self._show_hits(hits)
            self._summary.update(summary)

    def _show_hits(self, hits: Sequence[Hit]) -> None:
        self._hits = hits
        self._results.set_options(map(_result, hits))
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

    def _show_place(self, place: TreeItem | None) -> None:
        """Shows a file, or with None the overview."""
        self._place = place
        if self._overview.display != (place is None):
            self._overview.display, self.query_one("#file").display = place is None, bool(place)
            self._overview_of = None
            self.refresh_bindings()

    def _open(self, place: TreeItem) -> None:
        self._show_place(place)
        if self._file and self._file.path == place.path:
            self._show_file(self._file, place)
        else:
            if not self._file:
                set_title(self._code, f"Opening {place.path}…")
            self._loading.wanted()

    async def _load(self) -> None:
        if not self._place:
            return
        try:
            file = await self._map.details(self._place.path)
        except UserError as error:
            set_title(self._code, str(error))
            return
        if self._place and file.path == self._place.path:
            self._show_file(file, self._place)

    async def _outline(self, path: str) -> None:
        if self._file and self._file.path == path:
            self._tree.set_outline(path, self._file.definitions)
        else:
            self._tree.set_outline(path, await self._map.outline(path))

    def _show_file(self, file: FileDetails, place: TreeItem) -> None:
        self._file = file
        lines = range(0)
        if wanted := place.definition:
            # An edit may have moved it.
            same = [one for one in file.definitions if one.symbol == wanted.symbol]
            same = [wanted] if wanted.kind == LINE else same
            if one := min(same, key=lambda one: abs(one.line - wanted.line), default=None):
                lines = range(one.first_line, one.end_line + 1)
        set_title(self._code, *file.path.rpartition("/")[::-2])
        self._code.show(file.text, file.lexer)
        self._code.mark(lines, scroll=place is not self._scrolled_to)
        self._scrolled_to = place
        self._tree.set_outline(file.path, file.definitions)
        self._imports.show(file.imports)
        self._imported_by.show(file.imported_by)
