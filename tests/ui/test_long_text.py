"""A long text of any shape costs what the screen costs, and none of it is lost."""

import re

import pytest
from rich.style import Style
from textual.content import Content

from sweepspace_tui.ui.board.tab import TaskTab
from sweepspace_tui.ui.kit.markdown import Prose, markdown_rows
from sweepspace_tui.ui.transcript import parts
from sweepspace_tui.ui.transcript import view as transcript
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text

SHAPES = {
    "paragraphs": ("", "## Head\n\nSome **bold** w{}w.\n\n"),
    "one paragraph": ("", "word w{}w "),
    "one word": ("", "w{}w"),
    "code": ("```python\n", "# w{}w\nx = __a__ * 2\n\n"),
    "code with CRLF": ("~~~\r\n", "# w{}w\r\n```\r\n"),
    "code in a list": ("1. Run:\n   ```sh\n", "   # w{}w\n"),
    "code in a quote": ("> ```\n", "> # w{}w\n"),
    "blocks of code": ("", "```\n# w{}w\n```\nThen **more**.\n"),
    "table": ("| a | b |\n|---|---|\n", "| w{}w | `c` |\n"),
    "list": ("", "- w{}w\n  - **under** it\n"),
    "loose list": ("", "{0}. w{0}w\n\n   More.\n\n"),
    "quote": ("", "> w{}w\n"),
}


def text_of(shape, count):
    head, line = SHAPES[shape]
    return head + "".join(map(line.format, range(count)))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_parts_read_as_the_whole_does(shape, monkeypatch):
    monkeypatch.setattr(parts, "PART", 200)
    text, colours = text_of(shape, 60), WidgetApp().theme_variables

    def letters(*texts):
        rows = (row.text for it in texts for row in markdown_rows(it, 60, Style(), colours))
        return re.sub(r"^ *a +b *$|[\s─▌]", "", "\n".join(rows), flags=re.MULTILINE)

    cut = [part.text.text for part in parts.parts_of(Prose(text))]
    assert len(cut) > 1 and max(map(len, cut)) < 300
    assert letters(*cut) == letters(text)


def test_plain_text_keeps_its_lines_and_says_what_is_past_the_limit(monkeypatch):
    monkeypatch.setattr(parts, "MAX_SHOWN", 10_000)
    text = "line\n\n" * 2000
    *shown, note = (part.text.plain for part in parts.parts_of(Content(text)))
    assert "\n".join(shown) == text[:10_000]
    assert note == "2,000 more characters not shown."


@pytest.mark.parametrize("shape", ["one paragraph", "code", "table", "list"])
async def test_a_frame_of_a_long_reply_draws_only_the_parts_on_screen(shape, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        transcript,
        "markdown_rows",
        lambda text, *rest: drawn.append(text) or markdown_rows(text, *rest),
    )
    view = transcript.TranscriptView("reader")
    app = WidgetApp(TaskTab(view))

    async def costs_a_screen(text):
        await eventually(lambda: drawn and text in screen_text(app))
        assert len(drawn) <= 3 and max(map(len, drawn)) < 1.5 * parts.PART
        assert len(view._drawn) <= 3
        drawn.clear()

    async with app.run_test() as pilot:
        await pilot.pause()
        for count in (30_000, 30_001):
            view.show([Prose(text_of(shape, count))])
            await costs_a_screen(f"w{count - 1}w")
        await pilot.resize_terminal(60, 30)
        await costs_a_screen("w30000w")
        await pilot.press("home")
        await costs_a_screen("w0w")
        top = screen_text(app).split()[:20]
        view.show([Prose(text_of(shape, 31_000))])
        assert not drawn and screen_text(app).split()[:20] == top


async def test_paging_skips_no_row_though_heights_were_guessed():
    view = transcript.TranscriptView("reader")
    app = WidgetApp(TaskTab(view))
    async with app.run_test(size=(20, 40)) as pilot:
        await pilot.pause()
        view.show([Prose(text_of("one paragraph", 20))] * 30)
        from_end = {}
        while True:
            for y, (_, row) in enumerate(view._rows):
                from_end[view.virtual_size.height - view.scroll_y - y] = row.text
            if not view.scroll_y:
                break
            view.scroll_relative(y=-40, animate=False, immediate=True)
        whole = " ".join(from_end[at] for at in sorted(from_end, reverse=True))
        assert whole.split() == (text_of("one paragraph", 20) * 30).split()
