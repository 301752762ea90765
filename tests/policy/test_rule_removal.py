import pytest

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.policy.rule_files import read_rules
from sweepspace_tui.policy.rule_removal import remove_rule

ENTRIES = [
    "- when: { text: npm }\n  do: allow\n",
    "- do: ask\n  when:\n    text:\n      - make\n      - café\n",
    "- {when: {intent: submit}, do: block}\n",
]


def remove(path, index):
    remove_rule(read_rules(path, from_project=False)[index])


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_that_rule_goes(tmp_path, index, start, newline):
    def saved(entries):
        text = "".join(f"# rule {number}\n{entry}\n" for number, entry in enumerate(entries))
        return (start + text.replace("\n", newline)).encode()

    path = tmp_path / "rules.yaml"
    path.write_bytes(saved(ENTRIES))
    remove(path, index)
    assert path.read_bytes() == saved([*ENTRIES[:index], "", *ENTRIES[index + 1 :]])


@pytest.mark.parametrize(
    "text",
    [
        "[{when: {text: a}, do: allow}, {when: {text: b}, do: block}]",
        "- when: &same {text: a}\n  do: allow\n- when: *same\n  do: block\n",
        "- when: {text: a}\n  do: alow\n",
    ],
)
def test_a_rule_that_cannot_go_alone_stays(tmp_path, text):
    path = tmp_path / "rules.yaml"
    path.write_text(text)
    with pytest.raises(FileProblem, match="Edit the file"):
        remove(path, 0)
    assert path.read_text() == text


def test_a_file_that_has_changed_is_left_alone(tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text(ENTRIES[0])
    [rule] = read_rules(path, from_project=False)
    path.write_text(ENTRIES[2])
    with pytest.raises(FileProblem, match="has changed"):
        remove_rule(rule)
    assert path.read_text() == ENTRIES[2]
