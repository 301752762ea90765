import asyncio

from textual.widgets import Static

from sweepspace_tui.ui.kit.form import TextForm
from sweepspace_tui.ui.kit.picker import Picker, PickerItem
from tests.support.projects import eventually
from tests.support.widgets import WidgetApp, screen_text


async def test_news_does_not_cover_a_form_and_a_warning_still_shows():
    app = WidgetApp(Static())
    async with app.run_test(notifications=True):
        app.notify("Some news", timeout=600)
        await eventually(lambda: "Some news" in screen_text(app))
        app.notify("A warning", severity="warning", timeout=600)
        await app.push_screen(TextForm("Write", "", numbered=False))
        await eventually(lambda: "A warning" in screen_text(app) and "Write" in screen_text(app))
        assert "Some news" not in screen_text(app)


async def test_keys_typed_during_a_slow_search_make_one_more():
    searched, done = [], asyncio.Event()

    class Slow(Picker):
        async def matches(self, typed):
            searched.append(typed)
            if typed:
                await done.wait()
            return [PickerItem(typed, f"found {typed}")]

    app = WidgetApp()
    async with app.run_test() as pilot:
        await app.push_screen(Slow("Search"))
        await pilot.press("c")
        await eventually(lambda: "c" in searched)
        await pilot.press(*"art")
        done.set()
        await eventually(lambda: "found cart" in screen_text(app))
    assert searched == ["", "c", "cart"]
