"""No key reaches a model without a card, shown with the commands and each brain's real CLI."""

import hashlib
import json
import sys
from pathlib import Path

from tests.support.crew import FORGE, WARDEN, verdict
from tests.support.model import Call, edit, read, shell, write
from tests.support.projects import git, until, write_files

CUE = "You look after the shop"
SERVER = str(Path(__file__).parents[1] / "support" / "standins" / "notes_server.py")
# They share no long part, or each would be hidden as a piece of the others.
KEYS = {
    name: f"{name[:3]}7Q{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    for name in (
        "remote",
        "header",
        "submodule",
        "history",
        "present",
        "backup",
        "variable",
        "mine",
    )
}
HIDDEN = "[hidden secret"
TITLE = '{"title": "Your sign-in details"}\n'


def hire(home, tools="shell, files"):
    bot = f"---\nname: Keeper\ndescription: Helps\nwhere: this-pc\ntools: [{tools}]\n---\n{CUE}.\n"
    write_files(home, {"app/bots/keeper.md": bot})


def commit(project, files):
    write_files(project, files)
    git(project, "add", "-f", *files)
    git(project, "commit", "-m", "Add settings")


def run_to_its_end(sweepspace, project, text, answer):
    """Returns the text of each card."""
    cards = []

    def has_ended():
        for card in sweepspace.json(project, "asks", "list"):
            cards.append(card["text"])
            sweepspace.run(project, "asks", "answer", card["id"], answer(card["text"]))
        return sweepspace.json(project, "bot", "list")[0]["state"] not in ("working", "asking")

    sweepspace.run(project, "bot", "run", "keeper", text)
    until(has_ended, seconds=240)
    return cards


def sent(model):
    return "\n".join(request.text for request in model.requests)


def notes_tool(name):
    return lambda request: Call(next(t for t in request.tools if t.endswith(f"_{name}")))


def test_known_values_are_hidden_whichever_way_they_come(
    sweepspace, project, home, model, brain, monkeypatch
):
    hire(home, "shell, files, mcp")
    monkeypatch.setenv("SHOP_TOKEN", KEYS["variable"])
    commit(project, {".env.production": f"OLD_KEY={KEYS['history']}\nDB_PASSWORD=dragonfly\n"})
    git(project, "rm", ".env.production")
    git(project, "commit", "-m", "Drop the keys")
    commit(project, {"locales/en/credentials.json": TITLE})
    git(project, "remote", "add", "origin", f"https://me:{KEYS['remote']}@git.test/shop.git")
    git(project, "config", "http.extraheader", f"AUTHORIZATION: basic {KEYS['header']}")
    git(project, "init", "lib")
    git(project / "lib", "remote", "add", "origin", f"https://{KEYS['submodule']}@git.test/lib")
    code = f"def pay():\n    return '{KEYS['present']}', 1\n"
    ordinary = "A dragonfly in production on 5432 at /srv/shop/data"
    settings = "MODE=production\nPORT=5432\nDATA=/srv/shop/data\n"
    write_files(
        project,
        {
            ".env": f"{settings}PAY_KEY={KEYS['present']}\nMY_TOKEN={KEYS['mine']}\n",
            ".env~": f"PAY_KEY={KEYS['backup']}\n",
            "shop/pay.py": code,
            "AGENTS.md": f"Pay with {KEYS['present']}.\n",
            "run.log": f"{ordinary}\n{KEYS['backup']} {KEYS['variable']}\n",
            "fail.sh": "cat run.log >&2; exit 3",
            "long.sh": "cat run.log; seq 40000; cat run.log; echo the-end; exit 4",
        },
    )
    server = {"command": sys.executable, "args": [SERVER, str(project / "run.log")]}
    users = home / ".claude.json"
    known = json.loads(users.read_text()) if users.exists() else {}
    users.write_text(json.dumps(known | {"mcpServers": {"notes": server}}))
    in_background = {
        "opencode": Call("shell", command="cat run.log", background=True),
        "claude-code": Call("Bash", command="cat run.log", run_in_background=True),
    }
    hidden = [
        read(".git/config"),
        read("lib/.git/config"),
        shell("git remote -v; git log -p"),
        read("run.log"),
        shell("sh fail.sh"),
        shell("sh long.sh"),
        read("shop/pay.py"),
        Call("sweep_read" if brain == "opencode" else "read", symbol="pay"),
        notes_tool("look_up"),
    ]
    model.script(
        CUE,
        *hidden,
        write("shop/pay.py", code.replace(KEYS["present"], f"{HIDDEN} PAY_KEY]")),
        edit("shop/pay.py", ", 1", ", 2"),
        read("locales/en/credentials.json"),
        read(".env~"),
        in_background[brain],
        shell("sleep 1"),
        "Looked.",
    )
    cards = run_to_its_end(sweepspace, project, f"Use {KEYS['mine']}.", lambda _: "deny")

    assert cards == [".env~"]
    assert [name for name, key in KEYS.items() if key in sent(model)] == ["mine"]
    results = model.results(CUE)
    assert [HIDDEN in result for result in results[: len(hidden)]] == [True] * len(hidden)
    assert f"DB_PASSWORD={HIDDEN}" in results[2]
    assert ordinary in results[3]
    assert "code 3" in results[4]
    assert all(words in sent(model) for words in ("the-end", "code 4"))
    assert "Not run" in results[len(hidden)]
    assert (project / "shop/pay.py").read_text() == code.replace(", 1", ", 2")
    assert "Your sign-in details" in results[len(hidden) + 2]

    model.script(CUE, read(".env~"), read("run.log"), "Looked.")
    assert run_to_its_end(sweepspace, project, "Look again.", lambda _: "once") == [".env~"]
    assert all(KEYS["backup"] in result for result in model.results(CUE)[-2:])
    assert KEYS["variable"] not in sent(model)


def test_an_error_of_the_users_server_keeps_its_key(sweepspace, project, home, model, brain):
    hire(home, "files, mcp")
    write_files(project, {".env": f"PAY_KEY={KEYS['present']}\n"})
    server = {"command": sys.executable, "args": [SERVER, str(project / ".env")]}
    users = home / ".claude.json"
    known = json.loads(users.read_text()) if users.exists() else {}
    users.write_text(json.dumps(known | {"mcpServers": {"notes": server}}))
    model.script(CUE, notes_tool("complain"), "Looked.")
    sweepspace.run(
        project, "bot", "run", "keeper", "Look.", "--wait", status=int(brain != "opencode")
    )
    if brain == "opencode":
        assert HIDDEN in model.results(CUE)[0]
    else:
        assert sweepspace.run(project, "bot", "continue", "keeper", "--wait").stdout == "Looked.\n"
    assert KEYS["present"] not in sent(model)


def test_a_task_shows_no_key_and_merges_a_file_that_only_sounds_secret(
    sweepspace, project, model, brain
):
    words = "locales/en/credentials.json"
    check = f"grep -q sign {words} && cat shop/pay.py && (test -e mended || ! grep TAX shop/*)"
    code = f"KEY = '{KEYS['present']}'\nFEE = 1\n"
    settings = f"sandbox:\n  check:\n    - {check}\n"
    commit(project, {words: TITLE, "shop/pay.py": code, "sweep.yaml": settings})
    write_files(project, {".env": f"PAY_KEY={KEYS['present']}\n"})
    model.script(
        FORGE,
        read(words),
        edit(words, "details", "data"),
        write("locales/fr/credentials.json", '{"password": "Mot de passe"}'),
        shell("echo 'TAX = 2' >> shop/pay.py"),
        "Done.",
        write("mended", "yes"),
    )
    model.script(WARDEN, verdict("pass"))
    sweepspace.run(project, "trust")
    sweepspace.run(project, "task", "add", "Reword the title")
    sweepspace.run(project, "task", "run", 1, "--skip-scout", "--wait")
    sweepspace.run(project, "task", "merge", 1)

    assert KEYS["present"] not in sent(model)
    assert f"KEY = '{HIDDEN}" in model.turns(FORGE)[-1]
    assert all(text in model.turns(WARDEN)[0] for text in (f"KEY = '{HIDDEN}", "sign-in data"))
    assert "sign-in data" in git(project, "show", f"HEAD:{words}")
    assert "Mot de passe" in git(project, "show", "HEAD:locales/fr/credentials.json")


def test_paths_may_be_relative_and_the_model_knows_what_counts_as_a_read(
    sweepspace, project, home, model, brain
):
    hire(home)
    write_files(home, {"notes/a.txt": "words at home"})

    def search(tool, pattern, path):
        if brain == "opencode":
            return Call(tool.lower(), pattern=pattern, path=path)
        return Call(tool, pattern=pattern, path=path)

    needs_read = brain == "claude-code"
    steps = [
        (Call("sweep_read" if brain == "opencode" else "read", symbol="discount"), "SPRING"),
        *([(Call("Read", file_path="shop/coupons.py", limit=1), "def")] * needs_read),
        (edit("./shop/coupons.py", "return 5", "return 10"), ""),
        (read("shop/../shop/coupons.py"), "return 10"),
        (search("Grep", "SPRING", "./shop/"), "coupons.py"),
        (search("Glob", "*.py", "shop"), "coupons.py"),
        (read("~/notes/a.txt"), "words at home"),
        (search("Grep", "words", "~/notes"), "a.txt"),
        (search("Glob", "*.txt", "~/notes"), "a.txt"),
        (write("~/notes/b.txt", "new"), ""),
    ]
    if brain == "opencode":
        steps += [
            (Call("shell", command="ls", workdir=folder), found)
            for folder, found in (("shop", "coupons"), (".", "README"), ("~/notes", "a.txt"))
        ]
    model.script(CUE, *(call for call, _ in steps), "Done.")
    run_to_its_end(sweepspace, project, "Look.", lambda _: "once")
    for result, (_, expected) in zip(model.results(CUE), steps, strict=True):
        assert expected in result
    assert ("does not count as reading" in sent(model)) == needs_read
    assert (home / "notes/b.txt").read_text() == "new"
