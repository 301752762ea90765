"""The main screens, cell by cell, as a terminal receives them in each theme."""

import asyncio
import re
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
from textual.widgets import Input, TextArea

from sweepspace_tui.agents.readiness import ReadinessCheck
from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.policy.asks import ActionCard
from sweepspace_tui.store.database import Database
from sweepspace_tui.system.paths import app_dir, project_dir
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.ui.agents import getting_ready
from sweepspace_tui.ui.cards import guard
from sweepspace_tui.ui.savings import chart
from sweepspace_tui.ui.themes.catalog import SHIPPED
from sweepspace_tui.ui.themes.paint import contrast
from sweepspace_tui.work.bots.records import Turn
from sweepspace_tui.work.crew.states import Move
from sweepspace_tui.workspace import open_workspace
from tests.support.crew import ready_task
from tests.support.projects import write_files
from tests.support.sealing import posix_only
from tests.support.snapshots import TRUE_COLOUR, UPDATE, attached
from tests.support.window import DOWN, ENTER, ESCAPE, PREFIX, TAB

FOLDER = Path(__file__).with_name("snapshots")
BACK_TAB = "\x1b[Z"
RGB = re.compile(r";[34]8;2;(\d+);(\d+);(\d+)")
DIALOGS = ("card", "form", "help", "palette")
PROGRAM = (
    r"printf 'plain \033[1mbold\033[m \033[31mred \033[92mbright green\033[m\n"
    r"\033[97;44m white on blue \033[m\n$ '; read line"
)
REPLY = "**Raised** it in `coupons.py`:\n\n```python\ndef discount():\n    return 10  # was 5\n```"
COUPONS = "def discount(coupon):\n    # Doubled\n    return 10 if coupon == 'SPRING' else 0\n"
CONTEXT = {
    "SWEEP.md": "# Shop\n\nRun pytest before you finish.\n",
    "AGENTS.md": "Prices are in cents.\n",
    ".claude/skills/create-pr/SKILL.md": "---\ndescription: Opens a PR\n---\nPush the branch.\n",
    ".claude/skills/release/SKILL.md": "---\nuser-invocable: maybe\n---\nTag.\n",
}
RULES = "- {when: {intent: shell, text: terraform}, do: block}\n- {when: {host: x.test}, do: ask}\n"
INSTALLED = [
    ReadinessCheck("git", "Git", "2.47.0 in /usr/bin/git", ok=True),
    ReadinessCheck("docker", "Docker", "", lacking="not running"),
    ReadinessCheck("claude", "Claude Code", "", ok=True),
    ReadinessCheck("codex", "Codex", "", installing=True),
    ReadinessCheck("kimi", "Kimi", "", ok=True, connected=False),
    ReadinessCheck("aider", "Aider", "", failed=True),
]


async def furnish(workspace):
    for title in ("tests", "server"):
        await workspace.panes.open(Launch(["sh", "-c", PROGRAM], workspace.root, title=title))
    crew = workspace.loaded.crew
    await ready_task(crew, {"shop/coupons.py": COUPONS}, "Double the coupon")
    await crew.add("Add tax")
    blocked = await crew.add("Drop the old API")
    for move in (Move.SKIP_SCOUT, Move.BLOCK):
        await crew.board.move(blocked.id, move)

    await workspace.loaded.bots.library.hire("researcher", "personal")
    database = await Database.open(project_dir(workspace.root) / "project.db", "project")
    await database.execute(
        "INSERT INTO runs (who, brain, started_at, token_cap, state) "
        "VALUES ('Researcher', 'opencode', 0, 1, 'done')"
    )
    for entry in (
        (0, "tool", "done", "shop/coupons.py", "edit", "-    return 5\n+    return 10"),
        (1, "reply", "done", REPLY, "", ""),
    ):
        await database.execute("INSERT INTO run_entries VALUES (1, ?, ?, ?, ?, ?, ?, '')", entry)
    await database.close()
    await workspace.loaded.bots.records.add_turn(Turn(1, "researcher", "You", "Raise the coupon."))
    write_files(workspace.root, CONTEXT)
    write_files(app_dir(), {"rules.yaml": RULES})
    await workspace.code_map.refresh()


async def tour(terminal, workspace):
    """Yields each screen's name once it has begun to show. It ends where it began."""

    async def go(*keys, then):
        terminal.press(*keys)
        await terminal.sees(then)

    await terminal.sees("white on blue")
    yield "agents"
    await go(PREFIX, "?", then="In a pane every key")
    yield "help"
    await go(ESCAPE, PREFIX, ":", "task", then="New task")
    yield "palette"
    await go(ESCAPE, PREFIX, "b", "l", "k", then="Warden passed it")
    yield "board"
    await go("v", then="Doubled")
    await go("v", DOWN, then="Unselect")
    yield "diff"
    await go(ESCAPE, ESCAPE, "n", "Ship it", then="Ship it")
    yield "form"
    await go("\x15", ESCAPE, "3", then="Raised")
    yield "bots"
    await go("4", "/", "\x15", "total", ENTER, then="sum(prices)")
    yield "map"
    await go("5", then="Nothing saved yet")
    yield "savings"
    await go("6", then="Claude Code")
    yield "ready"
    await go(TAB, then="Run pytest")
    yield "rules"
    await go(TAB, then="Explain Code")
    yield "prompts"
    await go(TAB, then="Push the branch")
    yield "skills"
    await go(TAB, then="terraform")
    yield "permissions"
    await go(TAB, then="Dollars a run")
    yield "budgets"
    await go(TAB, then="high-contrast")
    yield "appearance"
    await go(TAB, then="Go to Board")
    yield "keys"
    await go(TAB, "1", then="white on blue")

    decision = Decision(Do.ASK, "Deleting folders", "It deletes a folder.", spans=((8, 13),))
    card = ActionCard("Forge", Action(Intent.SHELL, "make && rm -r build"), decision, "/shop")
    asking = asyncio.create_task(workspace.asks.ask(card))
    await terminal.sees("Allow once")
    await terminal.stops_seeing("in a moment")
    yield "card"
    terminal.press("n")
    await asking


class Album:
    """A file for each screen. Its text is given once, unless a look changes it."""

    def __init__(self, updating):
        self._updating = updating
        self._pages = {}

    async def check(self, terminal, screen, look):
        if self._updating:
            self._pages.setdefault(screen, {})[look] = await terminal.settled()
            return
        parts = re.split(r"(?m)^=== (.+)\n", (FOLDER / f"{screen}.txt").read_text("utf-8"))
        saved = {name: part[:-1] for name, part in zip(parts[1::2], parts[2::2], strict=True)}
        expected = saved.get(f"{look}: text", saved["text"]), saved[look]
        # The text is much quicker to read than the looks.
        if await terminal.until(
            lambda: terminal.trimmed == expected[0] and terminal.picture() == expected, 30
        ):
            return
        for seen, wanted in zip(terminal.picture(), expected, strict=True):
            assert seen == wanted, f"{screen} in {look} has changed. If that is meant: {UPDATE}"

    def save(self):
        for screen, pictures in self._pages.items():
            parts = {"text": pictures["dark"][0]}
            for look, (text, styles) in pictures.items():
                parts |= {f"{look}: text": text} if text != parts["text"] else {}
                parts[look] = styles
            page = "".join(f"=== {name}\n{part}\n" for name, part in parts.items())
            (FOLDER / f"{screen}.txt").write_text(page, "utf-8")


def colours_on(terminal):
    """Each as its SGR parameters, without the layer: `2;r;g;b`, `5;n`, or one of the sixteen."""
    looks = {look for row in terminal.looks() for look, _ in row}
    colour = re.compile(r";(?:[34]8;(2;\d+;\d+;\d+|5;\d+)|((?:3|4|9|10)[0-7])\b)")
    return {found[1] or found[2] for look in looks for found in colour.finditer(look)}


def hard_to_read(terminal):
    """The words on screen that are dimmed, or have a contrast below 4.5 to 1."""
    found = []
    for row in terminal.emulator.frame()[0]:
        for start, end, look in row.spans(0, len(row.cells)):
            text = "".join(row.cells[start:end])
            colours = [tuple(map(int, rgb)) for rgb in RGB.findall(look)]
            dimmed = "2" in RGB.sub("", look).split(";")
            faint = dimmed or (len(colours) == 2 and contrast(*colours) < 4.5)
            if faint and any(map(str.isalnum, text)):
                found.append(text)
    return found


@pytest.fixture
def shop_at_home(project, home, monkeypatch):
    """No path, program or date of this machine shows. Cursors do not blink, nor cards wait."""
    monkeypatch.setattr(chart, "date", SimpleNamespace(today=lambda: date(2026, 12, 31)))
    monkeypatch.setattr(getting_ready, "check_all", lambda setup: asyncio.sleep(0, INSTALLED))
    monkeypatch.setattr(Input, "_toggle_cursor", lambda self: None)
    monkeypatch.setattr(TextArea, "_toggle_cursor_blink_visible", lambda self: None)
    for name in ("FIRST_QUIET_SECONDS", "ALONE_SECONDS"):
        monkeypatch.setattr(guard, name, 0.05)
    return project.rename(home / "shop")


@posix_only
@pytest.mark.timeout(900)
async def test_the_main_screens_in_each_theme(shop_at_home, tool_server, updating):
    album = Album(updating)
    async with open_workspace(shop_at_home, tool_server) as workspace:
        await furnish(workspace)
        async with attached(workspace) as terminal:
            # In one window, so that whatever keeps a colour of the last theme is caught.
            for theme in SHIPPED:
                await workspace.settings.change({("theme",): theme})
                await terminal.app.read_files()
                shades = terminal.app.paint.shades.values()
                own = {"2;{};{};{}".format(*each) for each in shades if isinstance(each, tuple)}
                async for screen in tour(terminal, workspace):
                    await album.check(terminal, screen, theme)
                    mixed = {each for each in colours_on(terminal) if ";" in each} - own
                    # What is behind a dialog is faded.
                    assert not mixed or (screen in DIALOGS and own), (screen, theme, mixed)
                    if screen not in DIALOGS:
                        assert hard_to_read(terminal) == [], (screen, theme)

        await workspace.settings.change({("theme",): "dark"})
        async with attached(workspace, {"TERM": "xterm-256color"}) as terminal:
            async for screen in tour(terminal, workspace):
                await album.check(terminal, screen, "256 colours")
                assert all(each.startswith("5;") for each in colours_on(terminal)), screen

        async with attached(workspace, {**TRUE_COLOUR, "NO_COLOR": "1"}) as terminal:
            async for screen in tour(terminal, workspace):
                await album.check(terminal, screen, "NO_COLOR")
                # A program's own colours are its business.
                assert colours_on(terminal) <= {"31", "92", "97", "44"}
    album.save()
