from textual.events import Paste

from sweepspace_tui.ui.map.view import MapView
from tests.support.projects import eventually, write_files
from tests.support.widgets import WidgetApp, screen_text


def sees(app, *texts):
    return eventually(lambda: all(text in screen_text(app) for text in texts))


async def test_browse_search_and_follow_imports(code_map, events, folder):
    view = MapView(code_map, events)
    app = WidgetApp(view)
    async with app.run_test(size=(100, 24)) as pilot:
        view.entered()
        await sees(app, "shop/", "4 files", "Overview", "shop/coupons.py: discount")
        await pilot.press("right", "down", "down", "right")
        await sees(app, "Cart class", "total method", "Imports 1", "Imported by 0")

        await pilot.press("/", *"spring")
        await sees(app, "1 result", "1▎ def discount(coupon):", "Imported by 1")
        await pilot.press("enter", "b", "enter")
        await sees(app, "class Cart:")

        await pilot.press("escape")
        write_files(folder, {"shop/cart.py": "def replaced(): pass\n", "shop/tax.py": ""})
        await sees(app, "def replaced", "replaced function", "tax.py")
        await pilot.press("a")
        await sees(app, "shop/cart.py: replaced")


async def test_context_uses_and_tests_from_the_keyboard(code_map, events, folder):
    write_files(folder, {"tests/test_offers.py": "def test_it():\n    discount(1)\n"})
    view = MapView(code_map, events)
    app = WidgetApp(view)
    async with app.run_test(size=(100, 30)) as pilot:
        view.entered()
        await pilot.press("/", *"spring")
        await sees(app, "1 result", "1▎ def discount(coupon):")
        await pilot.press("enter", "x")
        await sees(app, "What an agent gets", "Likely callers: shop/cart.py:6")
        await pilot.press("y")
        assert app.clipboard.startswith("shop/coupons.py:1-2 function discount")

        await pilot.press("t")
        await sees(app, "Tests: 1", "def test_it():")
        await pilot.press("/", *"spring")
        await sees(app, "1 result", "1▎ def discount(coupon):")
        await pilot.press("enter", "u")
        await sees(app, "Uses: 3", "class Cart:", "cart.py:6 shop")
        await pilot.press("down", "down")
        await sees(app, "2▎     discount(1)")
        await pilot.press("escape")
        await sees(app, "shop/", "5 files")


async def test_names_and_code_stay_text(code_map, events, folder):
    write_files(folder, {"[b]odd.md": "# [red]Title\n\x1b[2J[bold]loud\n"})
    view = MapView(code_map, events)
    app = WidgetApp(view)
    async with app.run_test(size=(100, 24)) as pilot:
        view.entered()
        await pilot.press("/", *"title")
        await sees(app, "[b]odd.md", "[red]Title", "\\x1b[2J[bold]loud")
        await pilot.press(*" xyzzy", "ctrl+u", *"qqqq")
        await sees(app, "Nothing matches.")


async def test_a_pasted_ticket_is_searched_whole_and_its_title_stays_in_sight(
    code_map, events, folder
):
    write_files(folder, {"far.py": "x = 1\n" * 80 + "def giraffe(): pass\n" + "x = 1\n" * 80})
    view = MapView(code_map, events)
    app = WidgetApp(view)
    async with app.run_test(size=(80, 24)) as pilot:
        view.entered()
        await pilot.press("/")
        app.post_message(Paste("\r\n" + "qqqq wwww " * 5 + "\r\n\r\nThe giraffe fails\r\n"))
        await sees(app, "qqqq wwww", "for a ticket", "81▎ def giraffe")
        await pilot.press("ctrl+u", *"qqqq")
        await sees(app, "Nothing matches.")
        app.post_message(Paste("Long\n" + "spring " * 2000))
        await sees(app, "10,000")
