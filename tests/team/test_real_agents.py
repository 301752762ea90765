from tests.support.model import Call, write
from tests.support.projects import write_files
from tests.support.sealing import posix_only
from tests.support.window import ENTER, ESCAPE, PREFIX


@posix_only
def test_two_real_agents_use_the_map_clash_and_talk(
    sweepspace, project, home, model, opencode, claude, monkeypatch
):
    model.serve_opencode(home)
    model.serve_claude(monkeypatch)
    write_files(home, {".claude/settings.json": '{"permissions": {"allow": ["Write"]}}'})
    search, prices = Call("search", query="discount"), project / "shop/prices.py"
    model.script("Add prices", search, write(prices, "first = 1\n"), "Added.")
    model.script(
        "Redo prices",
        search,
        write(prices, "second = 2\n"),
        Call("team_send", text="Is prices.py free?", to="opencode"),
        "Asked.",
    )
    model.script("> Is prices.py free?", Call("team_send", text="It is yours"), "Answered.")
    model.script("> It is yours", "Thanks noted.")

    window = sweepspace.open(project, size=(200, 50))
    window.sees("No panes yet")
    for name in ("opencode", "claude"):
        sweepspace.run(project, "pane", "new", "--agent", name)
    window.sees("Team chat", "m1 mock", "shift+tab to cycle", seconds=120)
    sweepspace.run(project, "pane", "send", "1", "Add prices", "--enter")
    window.sees("Added.", "opencode-1 shop/prices.py")
    assert sweepspace.json(project, "claims") == [{"agent": "opencode-1", "path": "shop/prices.py"}]

    sweepspace.run(project, "pane", "send", "2", "Redo prices", "--enter")
    window.sees("Answered.", "Thanks noted.", seconds=120)
    found, refused, _ = model.results("Redo prices")
    assert "function discount" in found
    assert "function discount" in model.results("Add prices")[0]
    assert "opencode-1 is working on shop/prices.py" in refused
    assert prices.read_text() == "first = 1\n"
    assert model.turns("Add prices")[-1].text.count("> Is prices.py free?") == 1

    model.script("> Stop for [b]lunch", "Having lunch.")
    model.script("> Stop for [b]lunch", "Lunch it is.")
    window.press(PREFIX, "c", "\x1b[200~Stop for\n[b]lunch\x1b[201~", ENTER)
    window.sees("Clash: claude-2 wants shop/prices.py")
    window.press(ESCAPE)
    window.sees("you  Stop for [b]lunch", "Having lunch.", "Lunch it is.", seconds=120)
    senders = [message["from"] for message in sweepspace.json(project, "chat", "log")]
    assert senders == ["sweepspace", "claude-2", "opencode-1", "user"]
