import importlib
import pkgutil
import re
from itertools import groupby
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual.binding import BindingsMap
from textual.widgets import Input, TextArea

from sweepspace_tui import ui
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.ui.keys.groups import GROUPS
from sweepspace_tui.ui.keys.key_file import KeyFile
from sweepspace_tui.ui.keys.keymap import Keymap
from sweepspace_tui.ui.keys.spelling import spelt
from sweepspace_tui.ui.kit.commands import (
    HasCommands,
    action_of,
    editing_bindings,
    keymap,
    load_all,
)
from tests.support.snapshots import UPDATE

PAGE = Path(__file__).parents[3] / "docs/keys.md"


@pytest.fixture(scope="module")
def actions():
    load_all()
    return keymap().actions


@pytest.fixture(scope="module")
def with_wishes(actions):
    def make(overrides):
        keys = {name: tuple(text.split()) for name, text in overrides.items()}
        return Keymap(list(actions.values()), keys, ["ctrl+\\", "f12"])

    return make


def read(tmp_path, text):
    (tmp_path / "keys.yaml").write_bytes(text.encode())
    return KeyFile(tmp_path / "keys.yaml").read_again()


def test_every_command_has_a_name_of_its_own(actions):
    for module in pkgutil.walk_packages(ui.__path__, f"{ui.__name__}."):
        for kind in vars(importlib.import_module(module.name)).values():
            if isinstance(kind, type) and issubclass(kind, HasCommands):
                own = [action_of(kind, it.keys, it.action) for it in vars(kind).get("KEYS", [])]
                assert all(own), f"Add {kind} to a group in ui/keys/groups.py."
                assert len({action.name for action in own}) == len(own), kind
                assert all(it.defaults == actions[it.name].defaults for it in own), kind


def test_every_action_that_a_sentence_or_a_group_names_exists(actions):
    source = "".join(path.read_text("utf-8") for path in Path(ui.__path__[0]).rglob("*.py"))
    calls = " ".join(re.findall(r"key_of\(.*|Empty\((?:.*\n){1,8}", source))
    named = re.findall(r"[\"'](\w+\.\w+)[\"']", calls)
    named += re.findall(
        r"\{(\w+\.\w+)\}", " ".join(re.findall(r'(?m)(?:^|[\s(])"[^"\n]*"', source))
    )
    named = {name for name in named if name.partition(".")[0] in GROUPS}
    assert "board.merge" in named and named - set(actions) == set()
    for group in GROUPS.values():
        own = [action for action in actions.values() if action.group is group]
        for pattern in f"{group.direct} {group.typing} {group.answers}".split():
            assert any(action.is_among(pattern) for action in own), (group.name, pattern)


def test_the_page_lists_every_action_with_its_default_keys(actions, updating):
    lines = []
    for group, own in groupby(actions.values(), lambda action: action.group):
        lines += [
            f"\n### `{group.name}`: {group.title}\n",
            "| Action | Keys | Does |",
            "|---|---|---|",
        ]
        for action in own:
            keys = " ".join(f"`{key}`" for key in action.defaults).replace("|", "\\|")
            lines.append(f"| `{action.short_name}` | {keys} | {action.title} |")
    tables = "\n".join(lines) + "\n"
    text, heading, listed = PAGE.read_text("utf-8").partition("## Every action\n")
    if updating:
        PAGE.write_text(text + heading + tables, "utf-8")
    else:
        assert listed == tables, f"Users' files hold these names. If it is meant: {UPDATE}"


def test_the_example_on_the_page_is_in_force(tmp_path, actions):
    file = read(tmp_path, PAGE.read_text("utf-8").split("```yaml\n")[1].partition("```")[0])
    assert file.overrides and not file.problems
    assert Keymap(list(actions.values()), file.overrides).refused == {}


@pytest.mark.parametrize(
    ("written", "key"),
    [
        *(("Ctrl+S", "ctrl+s"), ("control - s", "ctrl+s"), ("Shift+n", "N"), ("N", "N")),
        *(("ESC", "escape"), ("Page Up", "pageup"), ("shift+Ctrl+↑", "ctrl+shift+up")),
        *(("+", "+"), ("ctrl++", "ctrl++"), ("-", "-"), ("comma", ","), ("ß", "ß"), ("F5", "f5")),
    ],
)
def test_a_key_may_be_written_in_many_ways(written, key):
    assert spelt(written) == key


def test_a_bad_line_is_named_and_the_others_count(tmp_path):
    file = read(
        tmp_path,
        "\ufeffAgents:\r\n  Start-Agent: [Ctrl+G, 7]\r\n\r\n  zoom: #\r\n  close: None\r\n"
        "  shell: entr\r\n  chat: ctrl+i\r\n  even: shift+1\r\nboard.new: x\r\nprefix: f1\r\n",
    )
    assert file.overrides == {"agents.start_agent": ("ctrl+g", "7"), "agents.close": ()}
    causes = {4: "quotes", 6: "mean `enter`", 7: "`tab`", 8: "sign", 9: "`board:`", 10: "settings"}
    assert [problem.line for problem in file.problems] == list(causes)
    assert all(causes[problem.line] in problem.cause for problem in file.problems)
    file.path.write_text("agents: [\n")
    assert file.read_again().overrides == file.overrides


@pytest.mark.parametrize(
    ("name", "keys", "why"),
    [
        ("agents.shel", "s", "Did you mean `shell`?"),
        ("bord.new", "N", "Did you mean `board`?"),
        ("agents.shell", "x", "agents.close"),
        ("diff.find", "q", "everywhere.quit"),
        ("everywhere.quit", "m", "agents.send_to_tab"),
        ("undo.restore", "escape", "habit"),
        ("board.new", "f12", "prefix"),
        ("board.new", "down", "lists"),
        ("everywhere.palette", "", "must keep a key"),
        ("message.send", "s", "typing"),
        ("form.save", "backspace", "typing"),
        ("form.save", "ctrl+k", "text.delete_to_end"),
        ("lists.up", "ctrl+k", "text.delete_to_end"),
        ("text.undo", "ctrl+s", "form.save"),
        ("text.undo", "ctrl+w", "text.delete_word_left"),
        ("text.undo", "u", "typing"),
        ("pane.page_up", "u", "typing"),
        ("confirm.yes", "enter", "habit"),
        ("card.allow_once", "enter", "habit"),
        ("card.always_allow", "space", "habit"),
        ("card.allow_once", "ctrl+c", "habit"),
        ("card.allow_once", "N", "card.deny"),
    ],
)
def test_a_wish_that_would_do_harm_leaves_the_default(with_wishes, actions, name, keys, why):
    in_force = with_wishes({name: keys, "map.search": "f"})
    assert list(in_force.refused) == [name] and why in in_force.refused[name]
    assert name not in actions or in_force.keys(name) == actions[name].defaults
    assert in_force.keys("map.search") == ("f",)


def test_keys_can_be_swapped_and_a_refusal_undoes_what_counted_on_it(with_wishes):
    assert with_wishes({"agents.shell": "x", "agents.close": "n", "board.new": "z"}).refused == {}
    assert with_wishes({"board.approve": "g", "board.resume": "g"}).refused == {}
    chain = with_wishes({"agents.shell": "x", "agents.close": "q"})
    assert set(chain.refused) == {"agents.shell", "agents.close"}


def test_a_key_that_edits_text_is_free_for_commands_outside_fields(with_wishes):
    assert with_wishes({"everywhere.palette": "ctrl+k", "pane.page_up": "ctrl+u"}).refused == {}
    assert with_wishes({"text.delete_left": "f3"}).keys("text.delete_left") == ("f3", "backspace")


@pytest.mark.parametrize("kind", [Input, TextArea])
def test_fields_have_every_key_and_action_that_textual_gives_them(with_wishes, kind):
    ours = editing_bindings(kind is TextArea, with_wishes({})).key_to_bindings
    stock = BindingsMap(kind.BINDINGS).key_to_bindings
    # Alt+Backspace arrives as Ctrl+W.
    assert stock.keys() - ours.keys() == {"alt+backspace"}
    assert {it.action for [it] in ours.values()} == {it.action for [it] in stock.values()}


def test_taking_a_key_leaves_its_holder_the_others_but_never_takes_the_way_out(with_wishes):
    defaults = with_wishes({})
    assert defaults.changes_for("board.new", ("x",)) == {
        "board.new": ("x",),
        "board.delete": ("delete",),
    }
    assert defaults.changes_for("card.note", ("Y",))["card.allow_once"] == ()
    with pytest.raises(UserError, match="is the only key of form"):
        defaults.changes_for("text.undo", ("ctrl+s",))
    for name, key in (("board.new", ":"), ("copy.copy", "escape")):
        with pytest.raises(UserError):
            defaults.changes_for(name, (key,))


@settings(max_examples=100, deadline=None)
@given(st.data())
def test_no_file_locks_the_user_out_or_gives_a_card_two_meanings(with_wishes, actions, data):
    groups = ("card", "dialog", "everywhere", "picker", "copy")
    names = st.sampled_from([name for name, it in actions.items() if it.group.name in groups])
    keys = st.lists(st.sampled_from([*"ynNaw:q", "enter", "escape", "space", "f2"]), max_size=2)
    in_force = with_wishes(data.draw(st.dictionaries(names, keys.map(" ".join), max_size=8)))
    answers = [
        key
        for name in ("allow_once", "always_allow", "deny")
        for key in {each.lower() for each in in_force.keys(f"card.{name}")}
    ]
    assert len(set(answers)) == len(answers) and not {"enter", "escape", "space"} & set(answers)
    assert all(
        "escape" in in_force.keys(it) for it in ("dialog.cancel", "card.later", "copy.leave")
    )
    others = [it for it in actions if it.startswith("everywhere.") and it != "everywhere.palette"]
    assert set(in_force.keys("everywhere.palette")).difference(*map(in_force.keys, others))


def test_a_newer_default_key_gives_way_to_a_key_file_that_already_uses_it(with_wishes):
    in_force = with_wishes({"agents.shell": "B", "everywhere.help": "7", "diff.find": "j S"})
    assert in_force.refused == {}
    for name in ("agents.view_bots", "agents.pane_7", "code.line_down", "diff.seen"):
        assert in_force.keys(name) == ()
