"""A row of titles, one of them current."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget


class TabStrip(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    TabStrip { height: 1; color: $text-muted; text-wrap: nowrap; }
    """

    current = reactive("")

    class Chosen(Message):
        def __init__(self, title: str) -> None:
            super().__init__()
            self.title = title

    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self.titles = titles
        self.current = titles[0]

    def label(self, title: str) -> Content:
        style = "bold underline $primary" if title == self.current else ""
        if sum(len(each) + 2 for each in self.titles) <= self.size.width:
            return Content.assemble(" ", (title, style), " ")
        between = " " if title == self.titles[0] else ("│", "$border-blurred")
        return Content.assemble(between, (title, style))

    def render(self) -> Content:
        return Content().join(map(self.label, self.titles))

    def turn(self, step: int) -> None:
        self.choose(self.titles[(self.titles.index(self.current) + step) % len(self.titles)])

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for title in self.titles:
            width = self.label(title).cell_length
            if 0 <= x < width:
                self.choose(title)
            x -= width

    def choose(self, title: str) -> None:
        self.current = title
        self.post_message(self.Chosen(title))
