"""In each project, the first file imports exactly those marked with `>`."""

import pytest

PROJECTS = {
    "python": {
        "src/pkg/sub/a.py": (
            "import json, pkg.b\nfrom . import c\nfrom ..d import thing\nfrom pkg import name\n"
        ),
        ">src/pkg/__init__.py": "",
        ">src/pkg/b.py": "",
        ">src/pkg/sub/c.py": "",
        ">src/pkg/d/__init__.py": "",
        "src/pkg/json.py": "",
        "src/pkg/sub/__init__.py": "",
    },
    "node": {
        "web/src/a.ts": (
            'import b from "./b.js"; export * from "../c"; import("@app/d"); require("react");\n'
            'import e from "@shop/ui"; import "./style.css"; import f from "@/f";'
        ),
        ">web/src/b.ts": "",
        ">web/c/index.jsx": "",
        ">web/lib/d.tsx": "",
        ">ui/src/index.ts": "",
        ">web/src/f.ts": "",
        "web/src/react.ts": "",
        "web/tsconfig.json": '\ufeff{ //\n"compilerOptions": {"paths": {"@app/*": ["lib/*"],}}}',
        "ui/package.json": '{"name": "@shop/ui"}',
        "broken/package.json": "[",
    },
    "tsconfig that extends others": {
        "apps/a/a.ts": 'import "@lib/b"; import "c"; import "#own/d"; import "@shop/ui/e";',
        ">libs/b.ts": "",
        ">libs/c.ts": "",
        ">apps/a/private/d.ts": "",
        ">ui/src/parts/e.ts": "",
        "libs/x/b.ts": "",
        "apps/a/tsconfig.app.json": '{"extends": ["missing", "@shop/ui/base", "../../shared"]}',
        "apps/a/package.json": '{"imports": {"#own/*": {"default": "./private/*.js"}}}',
        "shared.json": '{"extends": "./shared", "compilerOptions": {"paths": {"@lib/*": ["*"]}}}',
        "ui/base.json": '{"compilerOptions": {"baseUrl": "../libs", "paths": {"@lib/*": ["x/*"]}}}',
        "ui/package.json": '{"name": "@shop/ui", "exports": {"./*": "./dist/parts/*.js"}}',
    },
    "components": {
        "src/routes/a.svelte": '<script>import B from "./B.vue"; import "$lib/c"</script>',
        ">src/routes/B.vue": "",
        ">src/lib/c.ts": "",
    },
    "cargo workspace": {
        "app/src/main.rs": "use acme_core::go;\nuse short::x::X;\nuse own_name::Y;",
        ">crates/core/src/lib.rs": "",
        ">crates/b/src/x.rs": "",
        ">crates/c/root.rs": "",
        "Cargo.toml": '[workspace.dependencies]\nshort = { package = "acme-b", path = "crates/b" }',
        "crates/core/Cargo.toml": '[package]\nname = "acme-core"',
        "crates/b/Cargo.toml": '[package]\nname = "acme-b"',
        "crates/c/Cargo.toml": '[package]\nname = "c"\n[lib]\nname = "own_name"\npath = "root.rs"',
    },
    "global usings": {
        "Web/Pages/A.cs": "class A { Repo r; Card c; Hidden h; }",
        ">Data/Repo.cs": "namespace Acme.Data; class Repo {}",
        ">Data/Card.cs": "namespace Acme.Pay; class Card {}",
        "Data/Hidden.cs": "namespace Other; class Hidden {}",
        "Web/Setup/Usings.cs": "global using Acme.Data;",
        "Web/Web.csproj": '<Project><ItemGroup><Using Include="Acme.Pay" /></ItemGroup></Project>',
        "Data/Usings.cs": "global using Other;",
        "Data/Data.csproj": "<Project />",
    },
    "rails": {
        "app/a.rb": "LineItem.new\n",
        ">app/models/line_item.rb": "class LineItem\nend\n",
    },
    "go": {
        "main.go": 'package main\nimport ("errors"; "x.io/shop/pay")\nvar a = pay.Card(Near)\n',
        ">pay/card.go": "package pay\nfunc Card() {}\n",
        ">near.go": "package main\nconst Near = 1\n",
        "pay/cash.go": "package pay\nfunc Cash() {}\n",
        "errors/errors.go": "package errors\n",
        "go.mod": "module x.io/shop\r\n",
    },
    "rust": {
        "app/src/a.rs": (
            "mod child;\nuse crate::{b::Thing, c::{self, d as e}};\nuse std::fmt;use my_lib::x::X;"
        ),
        ">app/src/a/child.rs": "",
        ">app/src/b.rs": "",
        ">app/src/c/mod.rs": "",
        ">app/src/c/d.rs": "",
        ">my-lib/src/x.rs": "",
        "my-lib/src/lib.rs": "",
        "app/src/main.rs": "",
        "app/src/fmt.rs": "",
    },
    "java and kotlin": {
        "A.java": (
            "package a;\nimport b.B;\nimport c.*;\nimport static d.D.run;\nimport java.util.List;\n"
            "class A { C c; Near n; List l; /* Unused */ }"
        ),
        ">x/B.kt": "package b\nclass B\n",
        ">x/C.java": "package c; class C {}",
        ">x/D.java": "package d; class D {}",
        ">x/Near.java": "package a; class Near {}",
        "x/Unused.java": "package c; class Unused {}",
        "x/List.java": "package a; class List {}",
    },
    "c": {
        "lib/a.c": '#include "a.h"\n#include <shop/b.h>\n#include <time.h>\n#include "../c.h"\n',
        ">lib/a.h": "",
        ">include/shop/b.h": "",
        ">c.h": "",
        "other/a.h": "",
        "compat/time.h": "",
    },
    "c#": {
        "A.cs": "using Shop.Pay;\nnamespace Shop.Web;\nclass A { Card c; Root r; Hidden h; }",
        ">Card.cs": "namespace Shop.Pay { class Card {} }",
        ">Root.cs": "namespace Shop;\nclass Root {}",
        "Hidden.cs": "namespace Other;\nclass Hidden {}",
    },
    "ruby": {
        "bin/a.rb": "require 'json'\nrequire 'shop/b'\nrequire_relative '../c'\n",
        ">lib/shop/b.rb": "",
        ">c.rb": "",
        "lib/shop/json.rb": "",
    },
    "php": {
        "a.php": "<?php\nuse S\\B;\nuse S\\{C as Z};\nrequire_once __DIR__ . '/inc/d.php';\n",
        ">src/B.php": "<?php namespace S; class B {}",
        ">src/C.php": "<?php namespace S; class C {}",
        ">inc/d.php": "<?php",
    },
    "swift": {
        "A.swift": "import Foundation\nlet card = Card()\n",
        ">Card.swift": "struct Card {}\n",
        "Cash.swift": "struct Cash {}\n",
    },
    "shell": {
        "bin/a.sh": 'source "$(dirname "$0")/b.sh"\n. ./lib/c.sh\n. "$TOP/lib/d.sh"',
        ">lib/d.sh": "",
        ">bin/b.sh": "",
        ">lib/c.sh": "",
    },
    "markdown": {
        "docs/a.md": "[b](b%20b.md#top) [c](../c.py) [web](https://example.com/d.md)",
        ">docs/b b.md": "",
        ">c.py": "",
        "docs/d.md": "",
    },
}


def imports(checkout, path):
    return checkout.graph().imports[path]


@pytest.mark.parametrize("name", PROJECTS)
def test_imports_lead_to_project_files(mapped, name):
    files = PROJECTS[name]
    mapped.write({path.lstrip(">"): text for path, text in files.items()})
    expected = sorted(path[1:] for path in files if path[0] == ">")
    assert mapped.ask(imports, next(iter(files))) == expected


def test_imports_follow_edits_to_either_end(mapped):
    def importers(checkout):
        return checkout.graph().imported_by["shop/coupons.py"]

    assert mapped.ask(importers) == ["shop/cart.py"]
    mapped.write({"shop/cart.py": "import shop.tax\n"})
    assert mapped.ask(importers) == []
    mapped.write({"shop/tax.py": ""})
    assert mapped.ask(imports, "shop/cart.py") == ["shop/tax.py"]
