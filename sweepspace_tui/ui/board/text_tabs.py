"""The Plan and Review tabs."""

import math
import textwrap
from collections.abc import Callable, Iterator

from rich.text import Text
from textual import events, on
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from sweepspace_tui.core.text import one_line
from sweepspace_tui.sessions.headless.transcript import shortened
from sweepspace_tui.ui.board import words
from sweepspace_tui.ui.board.tab import TaskTab
from sweepspace_tui.ui.kit.base_app import ThemeChanged
from sweepspace_tui.ui.kit.markdown import Prose, markdown_rows
from sweepspace_tui.ui.kit.text import MUTED, plain
from sweepspace_tui.ui.transcript.parts import parts_of
from sweepspace_tui.work.crew.tasks import Planning, Task

MAX_PROSE = 50_000
_WIDEST = 110

Section = list[Content | Prose]


class _Reader(VerticalScroll):
    def __init__(self, text: Static, draw_to: Callable[[float], None]) -> None:
        super().__init__(text, classes="reader")
        self._draw_to = draw_to

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._draw_to(new_value)

    def action_scroll_end(self) -> None:
        self._draw_to(math.inf)
        super().action_scroll_end()


class TextTab(TaskTab):
    """Sections with a blank line between them, in a `Static` so that the mouse can select text.

    A long text is drawn only to a little below the screen, and further as the user scrolls.
    """

    DEFAULT_CSS = f"TextTab Static {{ max-width: {_WIDEST}; }}"

    def __init__(self) -> None:
        self._text = Static()
        self.front = _Reader(self._text, self._draw_to)
        super().__init__(self.front)
        self._sections: list[Section] = []
        self._width = 0
        self._drawn = Content()
        self._rest: Iterator[Content] = iter(())

    def sections(self, task: Task) -> Iterator[Section]:
        raise NotImplementedError

    def show(self, task: Task) -> None:
        if (sections := list(self.sections(task))) != self._sections:
            self._sections = sections
            self._draw_anew()

    @on(ThemeChanged)
    def _draw_anew(self) -> None:
        self._width = 0
        self._draw()

    @on(events.Resize)
    def _draw(self) -> None:
        # One column is the scrollbar's.
        if (width := min(self.size.width - 1, _WIDEST)) > 0 and width != self._width:
            self._width, self._drawn, self._rest = width, Content(), self._contents(width)
        self._draw_to(self.front.scroll_y)

    def _draw_to(self, top: float) -> None:
        """Draws enough for a screen that starts at the row `top`, and for the next."""
        before, wanted = self._drawn, top + 2 * self.size.height
        if before.plain.count("\n") < wanted:
            # Textual lays all of it out again at each update, so those get rarer as it grows.
            for content in self._rest:
                self._drawn += content
                if self._drawn.plain.count("\n") >= wanted + top:
                    break
        if self._drawn is not before:
            self._text.update(self._drawn)

    def _contents(self, width: int) -> Iterator[Content]:
        gap = ""
        for section in self._sections:
            for item in section:
                yield Content(gap)
                yield from self._prose(item.text, width) if isinstance(item, Prose) else [item]
                gap = "\n"
            gap = "\n\n"

    def _prose(self, text: str, width: int) -> Iterator[Content]:
        for at, (part, joined) in enumerate(parts_of(Prose(shortened(text, MAX_PROSE)))):
            assert isinstance(part, Prose)
            rows = markdown_rows(part.text, width, self.rich_style, self.app.theme_variables)
            lines = (Text.assemble(*((it.text, it.style or "") for it in row)) for row in rows)
            gap = "" if not at else "\n" if joined else "\n\n"
            yield Content(gap) + Content.from_rich_text(Text("\n").join(lines))


class PlanTab(TextTab):
    def sections(self, task: Task) -> Iterator[Section]:
        asked = [f"{task.title}\n{task.body}".strip(), *(f"» {it.text}" for it in task.whispers)]
        none = "You skipped Scout." if task.planning is Planning.SKIP else "No plan yet."
        yield [_heading("What you asked"), plain("\n".join(asked))]
        yield [_heading("Scout's plan"), Prose(task.plan) if task.plan else plain(none, MUTED)]


class ReviewTab(TextTab):
    def sections(self, task: Task) -> Iterator[Section]:
        if task.branch.pull_request:
            yield [_heading("Pull request  ") + plain(task.branch.pull_request)]
        if task.flags:
            flags = (plain(f"  ! {flag}", "$error") for flag in task.flags)
            yield [_heading("Flagged by Sweepspace"), *flags]
        if task.evidence.commit:
            yield _evidence(task)
        reviews = list(_reviews(task))[::-1]
        yield reviews[0] if reviews else [plain("Warden has not given a verdict yet.", MUTED)]
        if task.denied:
            refused = (plain(f"  {one_line(it.what)}\n    {it.why}") for it in task.refusals)
            yield [_heading("Refused"), *refused]
        if task.report:
            yield [_heading("Forge's report, in its own words"), Prose(task.report)]
        if task.checks:
            yield [_heading("Checks"), plain(task.checks)]
        yield from reviews[1:]


def _evidence(task: Task) -> Section:
    evidence = task.evidence
    return [
        _heading("Evidence  ") + words.evidence_status(task),
        plain("\n".join([evidence.reason, *evidence.findings])),
        *([plain(evidence.log, MUTED)] if evidence.log else []),
    ]


def _reviews(task: Task) -> Iterator[Section]:
    reviewed = ((step, step.review) for step in task.steps if step.review)
    for number, (step, review) in enumerate(reviewed, 1):
        yield [
            _heading(f"Review {number}  ") + words.outcome_of(step),
            Prose(review.summary),
            *(Prose(f"- {textwrap.indent(it, '  ').lstrip()}") for it in review.findings),
            *([plain(step.note, "$accent")] if step.note else []),
        ]


def _heading(text: str) -> Content:
    return Content.styled(text, f"bold {MUTED}")
