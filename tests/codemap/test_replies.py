"""What the tools say, above all to a model that gets things a little wrong."""

import re

import pytest

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.overview import overview_text
from sweepspace_tui.codemap.refs import refs_text
from sweepspace_tui.codemap.replies import outline_text, read_text, search_text
from sweepspace_tui.core.errors import UserError

TWO_SAVES = "class A:\n    def save(self): pass\nclass B:\n    def save(self): pass\n"


def read(mapped, path, symbol="", line=0, offset=0):
    return mapped.ask(read_text, path, symbol, line, offset)


def search(mapped, query, path=""):
    lines = mapped.ask(search_text, query, 10, path, 0).splitlines()
    return [line.split()[-1] for line in lines]


def test_a_path_is_understood_however_it_is_written(mapped):
    whole = mapped.folder / "shop" / "cart.py"
    written = r"shop\cart.py ./shop/cart.py /shop/cart.py cart.py SHOP/Cart.py shop.cart `cart.py`"
    for path in (*written.split(), "shop/cart.py:5-6", "shop/shop/cart.py", whole, whole.as_uri()):
        assert read(mapped, str(path), "total").startswith("shop/cart.py:5-6"), path


def test_a_symbol_is_understood_however_it_is_written(mapped):
    written = ["total", "Cart::total", "Cart#total", "total()", "def total(self)", "cart.TOTAL"]
    for symbol in (*written, "shop.cart.Cart.total", "self.total"):
        for path in ("shop/cart.py", ""):
            assert read(mapped, path, symbol).startswith("shop/cart.py:5-6"), symbol
    assert read(mapped, "shop/cart.py", line=6) == read(mapped, "shop/cart.py:6")
    assert read(mapped, "README.md", "# shop") == "README.md:1-1 heading Shop\n# Shop"


@pytest.mark.parametrize(
    ("path", "symbol", "message"),
    [
        ("shop/crat.py", "total", "Did you mean shop/cart.py?"),
        ("shop/cart.py", "totl", "Did you mean Cart.total?"),
        ("shop/cart.py", "discount", "defined in:\nshop/coupons.py:1-2 function discount"),
        ("shop/cart.py", "zzz", "has Cart"),
        ("shop/cart.py", "", "Give a symbol or a line"),
        ("shop", "total", "is a folder"),
        ("notes.txt", "a", "Read it with your file tool"),
        (".env", "KEY", "never serves"),
        ("Z:\\other\\cart.py", "total", "outside the project"),
        ("models.py", "A", "a/models.py\nb/models.py"),
        ("a/models.py", "save", "a/models.py:2-2 method A.save\na/models.py:4-4 method B.save"),
        ("", "A.save", "a/models.py:2-2 method A.save\nb/models.py:2-2 method A.save"),
        ("", "discuont", "shop/coupons.py:1-2 function discount"),
        ("x" * 300, "a", "There is no file"),
    ],
)
def test_a_refusal_says_what_to_do_next(mapped, path, symbol, message):
    mapped.write({"a/models.py": TWO_SAVES, "b/models.py": TWO_SAVES, "notes.txt": "a"})
    with pytest.raises(UserError, match=re.escape(message)):
        read(mapped, path, symbol)


def test_a_getter_and_its_setter_are_read_together(mapped):
    text = "class A:\n  @property\n  def x(s): pass\n  @x.setter\n  def x(s, v): pass\n"
    mapped.write({"a.py": text})
    assert re.findall(r"a\.py:\S+", read(mapped, "a.py", "A.x")) == ["a.py:2-3", "a.py:4-5"]
    assert "@property" not in read(mapped, "a.py", "A.x", line=5)


def test_long_replies_come_in_pages_that_lose_nothing(mapped):
    body = [f"    value_{number} = '{'語' * 20}'" for number in range(1500)]
    mapped.write({"long.py": "\n".join(["def long():", *body])})
    lines, offset = [], 0
    while True:
        text = read(mapped, "long.py", "long", offset=offset)
        assert len(text.encode()) < 40_000
        more = re.search(r"\n\[More follows: call again with offset=(\d+)]$", text)
        lines += text[: more.start() if more else None].split("\n")
        if not more:
            break
        offset = int(more[1])
    assert offset and lines[2:] == body


def test_an_outline_joins_a_signature_that_spans_lines(mapped):
    mapped.write({"a.py": "def f(\n    a,\n    b=1,\n) -> int:\n    pass\n"})
    assert mapped.ask(outline_text, "a.py", 0) == "a.py (5 lines)\n1-5 def f(a, b=1) -> int"


def test_search_by_words_by_name_and_by_part_of_a_name(mapped):
    mapped.write(
        {
            "net.js": "// Tries again after a failure.\nfunction retryHTTPUpload() {}\n",
            "noise.py": "def upload_all():\n" + "    upload(upload)\n" * 30,
            "tests/test_net.py": "def upload(): pass\ndef test_slow():\n    assert giraffe\n",
            "up.py": "def upload(): pass\nclass QuerySet: pass\n",
        }
    )
    assert search(mapped, "retrying failed uploads over http")[0] == "retryHTTPUpload"
    assert mapped.ask(search_text, "upload", 2, "", 0).split()[::3] == [
        "up.py:1-1",
        "tests/test_net.py:1-1",
    ]
    assert search(mapped, "giraffe") == ["test_slow"]
    assert search(mapped, "upload", "tests") == ["upload"]
    assert search(mapped, "an empty queryset")[0] == "QuerySet"
    assert search(mapped, "disco")[0] == search(mapped, "discuont")[0] == "discount"


@pytest.mark.parametrize("query", ['"', "a AND (", "NEAR(", "*", "'; DROP TABLE files", "\0\ud800"])
def test_a_query_is_only_ever_words(mapped, query):
    assert mapped.ask(search_text, query, 10, "", 0).startswith("Nothing mapped in the project")


def test_refs_lists_code_but_not_comments_strings_or_longer_names(mapped):
    text = '# discount\nx = "discount"\ndiscounted = 1\ny = f"{discount(1)}"\n'
    mapped.write({"other.py": text, "notes.md": "discount"})
    assert mapped.ask(refs_text, "discount", "", 0).splitlines() == [
        "Defined: shop/coupons.py:1-2 function discount",
        "Uses of the name `discount`, outside comments and strings:",
        "shop/cart.py",
        " 1: from shop.coupons import discount",
        " 6 in Cart.total: return sum(prices) - discount(coupon)",
        "other.py",
        ' 4: y = f"{discount(1)}"',
    ]


def test_refs_of_a_file_and_in_pages(mapped):
    for name, path in (("", "coupons.py"), ("shop/coupons.py", ""), ("shop.coupons", "")):
        assert "is imported by 1 file:\nshop/cart.py" in mapped.ask(refs_text, name, path, 0)
    mapped.write({"many.py": "busy()\n" * 70})
    assert mapped.ask(refs_text, "busy", "", 0).endswith("offset=60]")
    assert mapped.ask(refs_text, "busy", "", 60).count("busy()") == 10


def test_overview_puts_what_is_used_first_and_keeps_to_its_budget(mapped):
    user = "import shop.coupons\ndef job(): pass\n"
    mapped.write({f"jobs/job{n}.py": user for n in range(80)} | {"a.min.js": ""})
    text = mapped.ask(overview_text, "", 300)
    assert tokens.estimate(text) <= 300
    assert "Skipped: 1 minified" in text and "files not shown" in text
    assert text.partition("definitions:\n")[2].startswith("shop/coupons.py: discount")
    assert "job" not in mapped.ask(overview_text, "shop", 300)


def test_a_real_definition_wins_over_a_tests_title(mapped):
    tests = "describe('Prompt', () => {})\nit('asks', () => {})\nit('draw', () => {})\n"
    mapped.write({"a.ts": "class Prompt {}\n", "a.test.ts": tests + "class Fake { draw() {} }\n"})
    assert read(mapped, "", "Prompt").startswith("a.ts:1-1 class")
    assert read(mapped, "a.test.ts", "draw").startswith("a.test.ts:4-4 method")
    assert read(mapped, "a.test.ts", "Prompt").startswith("a.test.ts:1-1 test")
    assert read(mapped, "", "asks").startswith("a.test.ts:2-2 test")
