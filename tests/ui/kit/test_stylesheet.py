from textual.containers import Vertical
from textual.css import stylesheet
from textual.widgets import Input, OptionList

from sweepspace_tui.ui.kit.frames import framed
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp


def looks(app):
    return [
        (it.styles.css, [part.css for part in it._component_styles.values()])
        for it in app.screen.walk_children()
    ]


async def look_round(own_stylesheet):
    field, rows = Input(), OptionList("a", "b")
    app, seen = WidgetApp(framed(Vertical(field)), framed(Vertical(rows))), []
    if not own_stylesheet:
        app.stylesheet = stylesheet.Stylesheet(variables=app.theme_variables)
    async with app.run_test():
        for widget in (field, rows, field):
            widget.focus()
            await eventually(lambda widget=widget: widget.has_focus)
            seen.append(looks(app))
        field.add_class("-textual-compact")
        seen.append(looks(app))
    return seen


async def test_a_second_window_parses_and_matches_nothing_and_looks_the_same(monkeypatch):
    expected = await look_round(own_stylesheet=False)
    assert await look_round(own_stylesheet=True) == expected
    monkeypatch.delattr(stylesheet, "parse")
    monkeypatch.delattr(stylesheet.Stylesheet, "apply")
    assert await look_round(own_stylesheet=True) == expected
