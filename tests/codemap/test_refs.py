"""`refs` never calls live code unused, and puts a method's likely callers first."""

import os

import pytest

from sweepspace_tui.codemap import scan
from sweepspace_tui.codemap.overview import overview_text
from sweepspace_tui.codemap.refs import refs_text
from sweepspace_tui.codemap.replies import search_text
from sweepspace_tui.codemap.task_context import context_text
from sweepspace_tui.core import small_files

DEFINED = {"lib.py": "def load_all(): pass\n"}


def refs(mapped, name):
    return mapped.ask(refs_text, name, "", 0)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("a.vue", '<template><b @click="load_all" /></template><script>let a</script>'),
        ("a.svelte", "<p>{load_all()}</p>"),
        ("a.jinja", "{{ load_all() }}"),
        ("a.mdx", "{load_all()}"),
        ("pyproject.toml", 'run = "lib:load_all"'),
        ("a.json", '{"code": "1\\nload_all()"}'),
        ("a.py", 'getattr(lib, "load_all")'),
        ("a.min.js", "a=1;" * 500 + "load_all()"),
        pytest.param("big.js", "a = 1\n" * 200_000 + "load_all()", id="oversized"),
        ("a.ps1", "load_all".encode("utf-16")),
        pytest.param("b.ps1", "load_all".encode("utf-16-le"), id="utf-16 with no mark"),
        pytest.param("c.ps1", "load_all".encode("utf-32"), id="utf-32"),
        ("a.lua", "function Load_all() load_all() end"),
        ("Makefile", "all:\n\tpython -c 'load_all()'"),
    ],
)
def test_a_use_that_no_grammar_sees_is_shown_as_a_plain_match(mapped, path, content):
    mapped.write(DEFINED | {path: content})
    _, heading, file, line = refs(mapped, "load_all").splitlines()
    assert heading.startswith("Plain text matches") and file == path and "load_all" in line


def test_no_use_is_claimed_only_once_everything_was_searched(mapped, monkeypatch):
    mapped.write(
        DEFINED | {"a.html": "load_all_more", ".env": "A=load_all", "a.bin": b"\0\0load_all"}
    )
    assert "No code uses the name `load_all`" in refs(mapped, "load_all")
    mapped.write({"huge.csv": "a,b\n" * 2000})
    monkeypatch.setattr(small_files.read_small, "__defaults__", (4000,))
    mapped.write({"huge.sql": ("a" * 4000).encode("utf-16")})
    said = refs(mapped, "load_all")
    assert "No code" not in said and said.endswith("may use it:\nhuge.csv\nhuge.sql")


def test_a_folder_that_cannot_be_listed_is_named(mapped, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("locked/"):
            raise PermissionError
        return real(path)

    mapped.write(DEFINED | {"locked/a.py": "load_all()", "odd\x7f.py": "load_all()"})
    monkeypatch.setattr(os, "scandir", scandir)
    assert refs(mapped, "load_all").endswith("may use it:\nodd?.py\nlocked/")


@pytest.mark.parametrize(
    ("name", "path", "definition", "use"),
    [
        ("App.init", "js", "class App {\n init() {}\n}", "app.init()"),
        ("App.initialize", "py", "class App:\n def initialize(self): pass", "app.initialize()"),
        ("App.initialize", "rb", "class App\n def initialize\n end\nend", "App.new"),
        ("title=", "rb", "class Post\n def title=(it)\n end\nend", "post.title = 1"),
        ("loadAll", "php", "<?php function loadAll() {}", "<?php LoadAll();"),
        ("AuditedAttribute", "cs", "class AuditedAttribute {}", "[Audited] class A {}"),
    ],
)
def test_a_use_is_found_as_its_language_writes_it(mapped, name, path, definition, use):
    mapped.write({f"lib.{path}": definition, f"user.{path}": use})
    assert f"user.{path}\n 1: {use}" in refs(mapped, name)


def test_an_inherited_method_is_not_called_undefined(mapped):
    mapped.write({"a.py": "class Base:\n def wipe(self): pass\nclass Sub(Base): pass"})
    said = refs(mapped, "Sub.wipe")
    assert said.startswith("Defined: a.py:2-2 method Base.wipe") and "defines" not in said


def test_plain_matches_and_search_never_show_a_secret_file(mapped):
    secret = (".npmrc", ".docker/config.json", "secrets/db_password", ".config/gh/hosts.yml")
    mapped.write(dict.fromkeys(secret, "load_all = hunter2"))
    assert refs(mapped, "load_all").startswith("No code defines or uses")
    assert mapped.ask(search_text, "hunter2", 5, "", 0).startswith("Nothing")
    assert mapped.ask(context_text, "hunter2\nin .npmrc", 500).startswith("Nothing")


def test_a_folder_of_data_is_not_mapped_but_is_searched_for_uses(mapped, monkeypatch):
    monkeypatch.setattr(scan, "MAX_TEXT_FILES", 2)
    mapped.write({f"data/{n}.yaml": "load_all" for n in range(3)} | {"data/a.py": ""})
    assert [path for path in mapped.files() if path.startswith("data/")] == ["data/a.py"]
    assert "data/2.yaml" in refs(mapped, "load_all")


def test_a_template_is_listed_beside_uses_in_code(mapped):
    mapped.write({"a.html": "{{ discount }}", "a.vue": "<user-card/>", "a.js": "class UserCard {}"})
    assert refs(mapped, "discount").endswith("may be uses:\na.html\n 1: {{ discount }}")
    assert refs(mapped, "UserCard").endswith(" 1: <user-card/>")
    mapped.write({"view.py": "render('page.html')", "page.html": ""})
    assert " 1: render('page.html')" in refs(mapped, "page.html")


@pytest.mark.parametrize(
    "files",
    [
        DEFINED | {"a.py": "from lib import (\n  load_all as la,\n)\nla()"},
        DEFINED | {"b.py": "from lib import load_all as x", "a.py": "from b import x as la\nla()"},
        {
            "l.ts": "export function load_all() {}",
            "a.ts": "import {load_all as la} from './l'\nla()",
        },
        {"l.js": "export default function load_all() {}", "a.js": "import la from './l'\nla()"},
        {"l.js": "function load_all() {}", "a.js": "const {load_all: la} = require('./l')\nla()"},
        {"l.rs": "pub fn load_all() {}", "a.rs": "use l::load_all as la;\nfn f() { la() }"},
        {"l.cs": "class load_all {}", "a.cs": "using la = N.load_all;\nnew la();"},
    ],
)
def test_a_renamed_import_is_followed(mapped, files):
    mapped.write(files | {"unrelated.py": "la(1)"})
    said = refs(mapped, "load_all")
    assert "la()" in said and "la(1)" not in said


def test_a_methods_likely_callers_come_first(mapped):
    mapped.write(
        {
            "a.py": (
                "from shop.cart import Cart\n"
                "class Bill:\n  def total(self): return self.total(1)\n"
                "def a(): return Bill().total(2)\n"
                "def b(total): return total + 3\n"
                "class Big(Cart):\n  def c(self): return self.total(4)\n"
                "def d(it: Cart): return it.total(5)\n"
                "def e(it: Bill): return it.total(6)\n"
                "def f(my_cart): return my_cart.total(7)\n"
            )
        }
    )
    likely, _, others = refs(mapped, "Cart.total").partition("Other uses")
    assert [n for n in "1234567" if f"total({n})" in likely] == ["4", "5", "7"]
    assert all(code in others for code in ("total(1)", "total(2)", "total + 3", "total(6)"))


def test_a_method_is_not_taken_for_a_twins_a_modules_or_another_functions_variables(mapped):
    twin = "class DeepCart:\n  def weigh(self): return self.weigh({})\n"
    mapped.write(
        {
            "ours.py": twin.format(1),
            "twin.py": twin.format(2) + "class Bill:\n  def weigh(self): pass\n",
            "user.py": (
                "import cart, ours\n"
                "def a(deepcart): return deepcart.weigh(3), ours.DeepCart\n"
                "def b(): return cart.weigh(4)\n"
                "def c(it: DeepCart): return it.weigh(5)\n"
                "def d():\n  it = other()\n  return it.weigh(6)\n"
            ),
        }
    )
    likely = refs(mapped, "ours.DeepCart.weigh").partition("Other uses")[0]
    assert [n for n in "123456" if f"weigh({n})" in likely] == ["1", "3", "5"]


def test_a_language_without_a_grammar_is_searched_and_named(mapped):
    mapped.write({"a.hs": "giraffe = 1\n", "a.lua": "function f()\n  zebra()\nend\n", "a.csv": ""})
    assert mapped.ask(search_text, "giraffe", 5, "", 0) == "a.hs (file)"
    assert mapped.ask(search_text, "zebra", 5, "", 0) == "a.lua:1-3 function f"
    assert "as text: .hs 1, .lua 1\nNot mapped: .csv 1\n" in mapped.ask(overview_text, "", 500)
