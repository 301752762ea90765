"""Each language's definitions, as `line kind symbol`."""

import dataclasses
import json

import pytest

from sweepspace_tui.codemap.blocks import were_plain, without_plain_blocks
from sweepspace_tui.codemap.extract import extract, parse
from sweepspace_tui.codemap.languages import by_name, language_of
from sweepspace_tui.codemap.python_outline import outline
from sweepspace_tui.codemap.sources import decode, read_as

SAMPLES = {
    "a.py": (
        """LIMIT = 3
@cache
class Café:
    async def open(self):
        if self:
            with self:
                def inner(): pass
    class Meta: pass
text = "def quoted(): pass"
""",
        "1 constant LIMIT|3 class Café|4 method Café.open|7 function Café.open.inner"
        "|8 class Café.Meta",
    ),
    "a.js": (
        """const fs = require("fs");
export default function main() { const local = 1; }
const twice = (x) => x * 2;
class Cart { static total() {} onClick = () => {} }
Cart.prototype.empty = function () {};
module.exports.load = async () => {};
it("adds up", () => {});
""",
        "2 function main|3 function twice|4 class Cart|4 method Cart.total|4 method Cart.onClick"
        "|5 method Cart.empty|6 function load|7 test adds up",
    ),
    "a.ts": (
        """export interface Shape { area(): number }
export type Id = string;
enum Colour { Red }
export abstract class Base<T> { abstract run(): void }
namespace Tools { export function help() {} }
export const LIMIT: number = 3;
""",
        "1 interface Shape|1 method Shape.area|2 type Id|3 enum Colour|4 class Base"
        "|4 method Base.run|5 module Tools|5 function Tools.help|6 constant LIMIT",
    ),
    "a.tsx": ("export const Button = () => <b>ok</b>;\n", "1 function Button"),
    "a.go": (
        """package shop
type Cart[T any] struct{}
func (c *Cart[T]) Total() int { return 0 }
type Payer interface { Pay() }
func New() {}
const Limit = 3
""",
        "2 struct Cart|3 method Cart.Total|4 interface Payer|4 method Payer.Pay|5 function New"
        "|6 constant Limit",
    ),
    "a.rs": (
        """pub struct Cart<T>(T);
impl<T> Pay for &mut Cart<T> {
    fn pay(&self) {}
}
trait Pay { fn pay(&self); }
mod inner { fn help() {} }
macro_rules! twice { () => {} }
""",
        "1 struct Cart|3 method Cart.pay|5 trait Pay|5 method Pay.pay|6 module inner"
        "|6 function inner.help|7 macro twice",
    ),
    "A.java": (
        """class Cart {
    Cart() {}
    @Override
    public int total() { return 0; }
    enum State { OPEN }
}
record Line(int n) {}
""",
        "1 class Cart|2 method Cart.Cart|4 method Cart.total|5 enum Cart.State|7 class Line",
    ),
    "a.kt": (
        """interface Payer {
    fun pay(): Int
}
class Cart {
    companion object {
        fun empty() = Cart()
    }
}
fun String.shout() = this
""",
        "1 interface Payer|2 method Payer.pay|4 class Cart|6 method Cart.empty|9 function shout",
    ),
    "a.c": (
        """#define TWICE(x) ((x) * 2)
typedef struct cart { int n; } cart_t;
typedef void (*callback)(int);
static char **
names(void) { return 0; }
int total(cart_t *);
""",
        "1 macro TWICE|2 type cart_t|2 struct cart|3 type callback|5 function names"
        "|6 prototype total",
    ),
    "a.cpp": (
        """namespace shop {
template <class T> class Cart {
  ~Cart() {}
  int total() const;
};
template <class T> int &Cart<T>::operator[](int) {}
}
""",
        "2 class Cart|3 method Cart.~Cart|4 prototype Cart.total|6 method Cart.operator[]",
    ),
    "a.cs": (
        """namespace Shop;
public class Cart {
    public int Size { get; }
    public int Total() => 0;
}
interface IPayer { void Pay(); }
""",
        "2 class Cart|3 property Cart.Size|4 method Cart.Total|6 interface IPayer"
        "|6 method IPayer.Pay",
    ),
    "a.rb": (
        """module Shop
  class Deep::Cart
    def empty?; end
    def self.build; end
  end
end
""",
        "1 module Shop|2 class Shop.Deep.Cart|3 method Shop.Deep.Cart.empty?"
        "|4 method Shop.Deep.Cart.build",
    ),
    "a.php": (
        """<h1>Shop</h1><?php
trait Pays { function pay() {} }
function help() {}
""",
        "2 trait Pays|2 method Pays.pay|3 function help",
    ),
    "a.swift": (
        """struct Cart {
    init() {}
    var size: Int { 0 }
}
extension Cart {
    func total() -> Int { 0 }
}
protocol Payer {}
""",
        "1 struct Cart|2 method Cart.init|3 property Cart.size|6 method Cart.total"
        "|8 interface Payer",
    ),
    "a.sh": ("build() { :; }\nfunction ship-it {\n :\n}\n", "1 function build|2 function ship-it"),
    "a.vue": (
        '<!-- <script>function old() {}</script> -->\n<script setup generic="T extends A<B>">\n'
        "function save() {}\n</script>\n<p>function text() {}</p>\n",
        "3 function save",
    ),
    "a.svelte": (
        "<script module>export const n = 1</script>\n<script>\nconst go = () => {}\n</script>\n",
        "1 constant n|3 function go",
    ),
    "a.html": (
        '<script src="a.js"></script><script type="text/template">function no() {}</script>\n'
        "<SCRIPT>\nfunction start() {}\n</SCRIPT>\n",
        "3 function start",
    ),
    "a.astro": (
        "---\nfunction load() {}\n---\n<p/>\n<script>\nclass Menu {}\n</script>\n",
        "2 function load|6 class Menu",
    ),
    "a.razor": (
        "@using Shop\n<p>@Total()</p>\n@code {\n    private int Total() => 1;\n}\n",
        "4 function Total",
    ),
    "a.ipynb": (
        json.dumps(
            {
                "cells": [
                    {"cell_type": "markdown", "source": ["def prose(): pass"]},
                    {"cell_type": "code", "source": ["%time 1\n", "def fit():\n", '  "a"']},
                ]
            },
            indent=1,
        ),
        "13 function fit",
    ),
    "a.lua": (
        "local function add(a)\n  return a\nend\nfunction Cart:total()\nend\n",
        "1 function add|4 method Cart.total",
    ),
    "a.md": (
        "---\ntitle: x\n---\n# Shop #\n```sh\n# a comment\n```\nUsing C#\n---\n## C#\n",
        "4 heading Shop|8 heading Using C#|10 heading C#",
    ),
}


def found(path, text):
    definitions = extract(*read_as(path, text.encode())).definitions
    return [f"{one.line} {one.kind} {one.symbol}" for one in definitions]


def test_every_language_has_a_sample():
    assert set(map(language_of, SAMPLES)) == {one for one in by_name().values() if one.mapped}


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_however_the_file_was_saved(path):
    text, expected = SAMPLES[path]
    assert found(path, text) == expected.split("|")
    from_windows = text.replace("\n", "\r\n").encode("utf-8-sig")
    assert found(path.upper(), decode(from_windows)) == expected.split("|")


@pytest.mark.parametrize("path", SAMPLES)
def test_a_half_typed_file_keeps_its_first_definition(path):
    text, expected = SAMPLES[path]
    name = expected.split("|")[0].split()[-1]
    assert any(line.endswith(name) for line in found(path, text + "if ((( {{ [\n"))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("bin/run", "#!/usr/bin/env python3.12\ndef main(): pass\n"),
        ("v1.2/run", "\ufeff#!/bin/bash -e\r\nmain() { :; }\r\n"),
        ("run.cgi", "#!/usr/bin/env -S A=1 node --flag\nconst main = () => {}\n"),
        ("Rakefile", "\ndef main\nend\n"),
    ],
)
def test_a_script_is_known_by_its_first_line_or_its_name(path, text):
    assert read_as(path, text.encode())[0].grammar
    assert found(path, text) == ["2 function main"]


def test_definitions_after_a_syntax_error_are_found_but_not_those_in_strings():
    text = 'def broken(:\n    x = [1,\n\ndef after():\n    """\ndef quoted():\n    """\n    pass\n'
    assert found("a.py", text) == ["1 function broken", "4 function after"]


def test_typescript_that_the_grammar_does_not_know():
    text = "export interface Box<in out A> {\n  a: A\n}\nexport const make = () => 1\n"
    box, make = extract(language_of("a.ts"), text).definitions
    assert (box.symbol, box.end_line, make.symbol) == ("Box", 3, "make")


def test_a_definition_starts_at_its_own_comment_and_decorators():
    text = "x = 1\n# Why.\n@one(\n  2)\nclass A:\n    @two\n    def f(self): pass\n"
    outer, inner = extract(language_of("a.py"), text).definitions
    assert (outer.first_line, outer.line, inner.first_line) == (2, 5, 6)


def test_python_read_by_lines_equals_what_the_grammar_finds():
    text = (
        "class A:\n def f(self):\n  try:\n   for x in y:\n"
        "    from a.b import (c,\n d as e)\n    import f, g.h\n    from . import *\n"
        "    @deco(\n  1)\n    async  def \\\n deep(): pass\n"
        "  except E:\n   if x:\n    class\tB: pass\n# out\n   y = [\n1, ')', # (\n]\n"
        "  z = '''\ndef quoted(): \\'''\n''' \\\n+ 1\n  # own\n\n"
        "LIMIT: int = (\n 1)\nLIMIT == 2\nimport z"
    )
    assert outline(text) and not outline("if a: import b") and not outline("a = (")
    python = language_of("a.py")
    quick, full = extract(python, text), extract(dataclasses.replace(python, by_lines=False), text)
    assert quick.definitions == full.definitions
    assert [one.symbol for one in quick.definitions] == ["A", "A.f", "A.f.deep", "A.f.B", "LIMIT"]
    assert set(quick.imports) == set(full.imports) == {"a.b c", "a.b d", "f", "g.h", ".", "z"}


INSIDE_A_FUNCTION = {
    ("a.go", "func f() {"): [
        "type G interface {\n    G()\n  }",
        "x.(interface{ G() })",
        "if a { type G int }",
    ],
    ("a.rs", "fn f() {"): [
        "pub(crate) async fn g() {}",
        "use a::{\n    b,\n  };",
        "a(); use b::c;",
        "/** Adds. */ pub fn g() {}",
        'let a = "{\n    b"; let c = r#"\n  }"#; fn g() {}',
    ],
}


@pytest.mark.parametrize(("path", "head"), INSIDE_A_FUNCTION)
def test_blocks_that_define_nothing_are_not_parsed_and_nothing_is_lost(path, head):
    language = language_of(path)
    whole = dataclasses.replace(language, defines="")
    plain = f'{head}\n  giraffe("é}}"); // "{{\n\n  giraffe(2);\n}}\n'
    source, emptied = without_plain_blocks(language, f"// é\n{plain}{plain}")
    assert b"giraffe" not in source and were_plain(language, parse(language, source), emptied)
    for inside in INSIDE_A_FUNCTION[path, head]:
        text = f"{plain}{head}\n  {inside}\n}}\n{plain}"
        found = extract(language, text)
        assert found == extract(whole, text), inside
        assert len(found.definitions) + len(found.imports) > 3, inside


@pytest.mark.parametrize(
    ("path", "text", "symbols"),
    [
        ("a.go", 'const (\n\ta = `{\n\t"a": 1}`\n\tb = `{\n\t"b": 2\n}`\n)', "a b"),
        ("a.go", "var (\n\ta = T{\n\t\tb: 1}\n\t\tc = T{\n\t\td: 1,\n\t}\n)", "a c"),
        ("a.go", "type A interface /* b */ {\n\tG()\n}", "A A.G"),
        ("a.c", 'extern "C" // See b()\n{\n  void g();\n}', "g"),
        ("a.cc", "struct A // See b()\n{\n  void g();\n};", "A A.g"),
        ("a.cc", "namespace a\n// What we do\n{\n  void g();\n}", "g"),
        ("a.js", "function f() {\n  if (a) return { g() {} }\n}", "f f.g"),
        ("a.js", "function f() {\n  define('g', class G {})\n}", "f f.G"),
        ("a.ts", "interface A\n  extends B {\n  g(a);\n}", "A A.g"),
        ("a.ts", "declare module 'a' {\n  function g(a);\n}", "a a.g"),
    ],
)
def test_what_only_looks_like_a_plain_block_keeps_its_definitions(path, text, symbols):
    found = extract(language_of(path), f"{text}\n").definitions
    assert [one.symbol for one in found] == symbols.split()


def test_a_dynamic_import_may_start_with_a_comment_for_the_bundler():
    text = "import(/* webpackChunkName: 'a' */ './a'); import('./b'); require('./c')"
    assert extract(language_of("a.js"), text).imports == ["'./a'", "'./b'", "'./c'"]
