"""A whole ticket: its ranking, its context and its tests."""

import pytest

from sweepspace_tui.codemap import tokens
from sweepspace_tui.codemap.overview import overview_text
from sweepspace_tui.codemap.related_tests import tests_text as which_tests
from sweepspace_tui.codemap.search import search
from sweepspace_tui.codemap.task_context import context_text
from sweepspace_tui.core.errors import UserError
from tests.support.projects import git

TESTS = {
    "tests/test_cart.py": "from shop.cart import Cart\ndef test_sum(): Cart().total()\n",
    "tests/test_offers.py": "def test_spring(): discount('SPRING')\n",
    "tests/test_other.py": "def test_other(): pass\n",
    "tests/conftest.py": "from shop.cart import Cart\n",
}


def best(mapped, ticket):
    path, one = mapped.ask(search, ticket, 1)[0]
    return f"{path} {one.symbol}"


def named(mapped, path="", symbol="", diff=""):
    return mapped.ask(which_tests, path, symbol, diff).splitlines()[1:]


@pytest.mark.parametrize(
    "frame",
    [
        'File "C:\\env\\site-packages\\pkg\\{}.py", line 90, in run',
        "pkg/{}.py:90: in run",
        "    at Job.run (/srv/pkg/{}.py:90:3)",
    ],
)
def test_a_traceback_decides_between_namesakes(mapped, frame):
    mapped.write({f"pkg/{name}.py": "def run():\n    pass\n" for name in ("one", "two")})
    for name in ("one", "two"):
        ticket = f"It crashes\r\nSeen with pkg/one.py and pkg/two.py\r\n{frame.format(name)}"
        assert best(mapped, ticket) == f"pkg/{name}.py run"


def test_a_quoted_message_decides_between_the_same_words(mapped):
    messages = {"a": "queue was full until timeout", "b": "timeout until full was queue"}
    mapped.write({f"{n}.py": f"def put():\n    fail('{text}')\n" for n, text in messages.items()})
    for name, text in messages.items():
        assert best(mapped, f"Job lost\nIt says: {text}") == f"{name}.py put"


def test_the_title_outweighs_the_rest_and_tests_are_still_found(mapped):
    mapped.write(
        {"x.py": "def a(): giraffe\ndef b(): zebra\n", "test_x.py": "def test_c(): okapi\n"}
    )
    assert best(mapped, "The giraffe\nNot the zebra") == "x.py a"
    assert best(mapped, "The zebra\nNot the giraffe") == "x.py b"
    assert best(mapped, "The okapi\nIt is flaky") == "test_x.py test_c"


@pytest.mark.parametrize("rest", ['"', "<!--", "\0\ud800", "a.", "at a", "_", 'File "'])
def test_a_ticket_is_only_ever_words(mapped, rest):
    assert best(mapped, f"discount\n{rest * 1500}") == "shop/coupons.py discount"


def test_context_has_the_text_the_callers_and_the_tests(mapped):
    mapped.write(TESTS)
    first = (
        mapped.ask(context_text, "Wrong discount\nfor SPRING", 1000).split("\n\n")[0].splitlines()
    )
    assert first[:2] == ["shop/coupons.py:1-2 function discount", "def discount(coupon):"]
    assert first[3:] == [
        "Likely callers: shop/cart.py:6 Cart.total",
        "Likely tests: tests/test_offers.py",
    ]


@pytest.mark.parametrize("budget", [1, 30, 200, 700, 3000])
def test_context_keeps_to_its_budget_and_shows_the_part_that_matters(mapped, budget):
    body = "    step(1)\n" * 400
    mapped.write({f"j{n}.py": f"def job():\n{body}    giraffe()\n{body}" for n in range(9)})
    text = mapped.ask(context_text, "giraffe", budget)
    assert tokens.estimate(text) <= budget
    assert budget < 700 or ("giraffe()" in text and "left out]" in text)


@pytest.mark.parametrize("budget", [200, 3000])
def test_context_leads_with_the_best_functions_code_not_its_docstring(mapped, budget):
    about = "    The giraffe eats leaves.\n" * 200
    steps = "    weigh(leaves, by=the_scales, that=we_keep, beside=the_big_gate)\n" * 30
    mapped.write(
        {
            "a.py": f'def feed():\n    """\n    Feeds it.\n\n{about}    """\n{steps}',
            ".sweepspace/team/notes.md": "# The giraffe eats leaves\n",
        }
    )
    text = mapped.ask(context_text, "The giraffe eats leaves", budget)
    assert text.startswith("a.py:1-235 function feed\ndef feed():\n")
    assert "weigh(" in text and "giraffe" not in text and ".sweepspace" not in text
    assert budget == 200 or "Feeds it.\n[4-205 left out]\n" + steps.rstrip() in text


def test_context_says_where_it_cut_a_line(mapped):
    mapped.write({"a.py": f"def giraffe():\n    return '{'a' * 3000}'\n"})
    assert "[line cut at" in mapped.ask(context_text, "giraffe", 1000)


def test_overview_keeps_to_its_budget(mapped):
    mapped.write({f"{'part_' * 8}{n}/a.x{n}": "" for n in range(12)})
    assert tokens.estimate(mapped.ask(overview_text, "", 200)) <= 200


def test_context_shows_no_line_twice(mapped):
    mapped.write({"a.py": "def outer():\n    def inner():\n        giraffe()\n"})
    assert mapped.ask(context_text, "giraffe", 1000).count("giraffe()") == 1


def test_tests_of_a_file_a_function_and_a_diff(mapped):
    mapped.write(TESTS | {"a.rs": "fn f() {}\nmod tests {\n fn t() {}\n}\n"})
    assert named(mapped, "cart.py") == ["tests/test_cart.py"]
    assert named(mapped, symbol="discount") == ["tests/test_offers.py"]
    assert named(mapped, "a.rs") == ["a.rs"]
    mapped.write({"tests/cases.rs": "case!(one, || f());"})
    assert named(mapped, "a.rs", "f") == ["a.rs", "tests/cases.rs"]
    diff = "--- a/shop/coupons.py\r\n+++ b/shop/coupons.py\r\n@@ -1,2 +1,2 @@\r\n def\r\n-a\r\n+b"
    assert named(mapped, diff=diff) == ["tests/test_offers.py"]


def test_go_tests_are_the_files_own_then_its_packages_and_never_a_strangers(mapped):
    mapped.write(
        {
            "go.mod": "module m\n",
            "a/store.go": "package a\nfunc Open() {}\n",
            "a/store_test.go": "package a\nfunc TestAll() {}\n",
            "a/other_test.go": "package a\nfunc TestOther() {}\n",
            "b/store_test.go": "package b\nfunc TestOpen() { Open() }\n",
        }
    )
    assert named(mapped, "a/store.go") == ["a/store_test.go", "a/other_test.go"]


def test_a_test_inside_a_source_file_comes_after_the_code(mapped):
    mapped.write({"a.rs": "mod tests {\n fn a() { giraffe(giraffe) }\n}\nfn b() { giraffe() }\n"})
    assert mapped.ask(search, "The giraffe\nIt fails", 1)[0].definition.symbol == "b"


def test_tests_of_the_uncommitted_changes_run_no_filter(project, mapped):
    mapped.write(TESTS)
    git(project, "add", ".")
    git(project, "commit", "-qm", "Test")
    git(project, "config", "filter.own.clean", "git init -q filtered")
    cart = (project / "shop/cart.py").read_text()
    mapped.write(
        {".gitattributes": "* filter=own", "shop/cart.py": cart.replace("\n", "\r\n").encode()}
    )
    with pytest.raises(UserError, match="since the last commit"):
        named(mapped)
    mapped.write({"shop/coupons.py": "def discount(coupon): pass\n", "test_new.py": ""})
    assert named(mapped) == ["tests/test_offers.py", "test_new.py"]
    assert not (project / "filtered").exists()
    (project / "shop/cart.py").unlink()
    assert "tests/test_cart.py" in named(mapped)
    assert named(mapped, diff="--- a/shop/cart.py\n+++ /dev/null\n") == ["tests/test_cart.py"]
    # Writing the index runs the filter on any file that is as new as the index.
    git(project, "config", "--unset", "filter.own.clean")
    git(project, "update-index", "--skip-worktree", "shop/cart.py")
    assert "tests/test_cart.py" not in named(mapped)
