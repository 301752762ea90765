import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.store.user_files import Document
from sweepspace_tui.store.yaml_edits import with_entries, with_value


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("", 3, "a:\n  b_c: 3\n"),
        ("# mine", 3, "# mine\na:\n  b_c: 3\n"),
        ("A:\n    B-C: 1  # why\n# end\n", 3, "A:\n    B-C: 3  # why\n# end\n"),
        ("a:\n   x: 1\n\n# on z\nz: 2\n", 3, "a:\n   x: 1\n   b_c: 3\n\n# on z\nz: 2\n"),
        ("a: # empty\n  # b_c: 1\nz: 2\n", 3, "a: # empty\n  b_c: 3\n  # b_c: 1\nz: 2\n"),
        ("a: {x: 1} # flow\n", 3, "a: {x: 1, b_c: 3} # flow\n"),
        ("a:\n  b_c:\n  - 1\n  - 2\n  x: 1\n", ["f1"], "a:\n  b_c: [f1]\n  x: 1\n"),
        ("a:\n  b_c: 1 # why\n", "x\ny", "a:\n  b_c: |- # why\n    x\n    y\n"),
        ("a:\n  b_c: 1\n  x: 2\n", None, "a:\n  x: 2\n"),
        ("a:\n  b_c: 1 # why\nz: 2\n", None, "a:\n  # why\nz: 2\n"),
        ("z: 2\n", None, "z: 2\n"),
    ],
)
def test_one_value_changes_and_nothing_else(before, value, after):
    assert with_value(before, ("a", "b_c"), value) == after


@pytest.mark.parametrize(
    ("before", "entries", "after"),
    [
        ("# top\n- a: 1\n# two\n- a: 2\n", [1, 0], "# top\n# two\n- a: 2\n- a: 1\n"),
        ("  - a: |\n      x\n# end\n", [0, {"b": 1}], "  - a: |\n      x\n  - b: 1\n# end\n"),
        ("# top\n- a: 1\n", [], "# top\n[]\n"),
        ("# top\n[]\n", [{"b": 1}], "# top\n- b: 1\n"),
        ("a: 1 # one\nb: 2\n", [0, {"b": 1}], "- a: 1 # one\n  b: 2\n- b: 1\n"),
        ('[{"a": 1}, {"a": 2}]', [1], "- a: 2\n"),
    ],
)
def test_entries_move_with_their_comments(before, entries, after):
    assert with_entries(before, entries) == after


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.text("a :#-'\"\n\t|é\x85\u2028").map(str.strip), min_size=2, max_size=2))
def test_any_text_comes_back_as_it_went_in(texts):
    text = with_entries("# top\n", [{"text": texts[0], "z": 1}, {"text": "last"}])
    text = with_value(with_value(text, (0, "text"), texts[1]), (1, "text"), texts[0])
    text = with_entries(text, [1, 0])
    assert Document(None, text.encode()).data == [{"text": texts[0]}, {"text": texts[1], "z": 1}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_change_is_saved_the_way_that_the_file_was(tmp_path, events, encoding):
    file = SettingsFile(tmp_path / "settings.yaml", events)
    file.path.write_bytes("# café\r\nBudgets:\r\n  Run_USD: 1\r\n".encode(encoding))
    await file.change({("budgets", "run_usd"): 4})
    assert file.path.read_bytes() == "# café\r\nBudgets:\r\n  Run_USD: 4\r\n".encode(encoding)
    assert file.current.budgets.run_usd == 4


@pytest.mark.parametrize(
    ("saved", "value", "said"),
    [
        ("budgets: [", 4, "not valid YAML"),
        ("budgets: {\n  day_usd: 1 # why\n}", 4, "braces"),
        ("budgts: {}", 4, "Did you mean `budgets`"),
        ("# fine\n", -1, "greater than 0"),
        ("budgets:\n  run_usd: &same 1\n  day_usd: *same\n", 4, "anchors"),
    ],
)
async def test_a_change_that_cannot_be_right_writes_nothing(tmp_path, events, saved, value, said):
    file = SettingsFile(tmp_path / "settings.yaml", events)
    file.path.write_text(saved)
    with pytest.raises(FileProblem, match=said):
        await file.change({("budgets", "run_usd"): value})
    assert file.path.read_text() == saved
