"""Each row of the command table is tested by its own examples."""

import pytest

from sweepspace_tui.rules.shell.builtins import BUILTINS
from sweepspace_tui.rules.shell.output import PRINTS
from sweepspace_tui.rules.shell.queries import languages
from sweepspace_tui.rules.shell.roles import ROLES
from sweepspace_tui.rules.shell.simple_command import CONCERNS
from sweepspace_tui.rules.shell.table import COMMAND_ROLES, rows

ROWS = list(rows())
LISTS = {"top-visible", "top", "visible", "unignored", "all", "matches"}
EFFECTS = {"is", "why", "operands", "options", "prints", "searches", "takes", "lists", "queries"}
CONDITIONS = {"with", "and_with", "without", "operand", "option", "value", "exists", "fed"}
FIELDS = EFFECTS | {
    "names", "shell", "style", "cases", "positions", "stops_at", "shares_options", "builtin",
    "interprets", "only_looks", "loopback_is_fine", "shadows", "confined_needs", "asks", "allows",
    "in_this_shell", "greedy", "launches", "scripts",
}  # fmt: skip


@pytest.mark.parametrize("do", ["ask", "allow"])
@pytest.mark.parametrize("shell", ["bash", "powershell", "cmd"])
def test_examples(plain_court, shell, do):
    wrong = []
    for row in ROWS:
        for text in row.get(f"{do}s", ()) if row.get("shell", "bash") == shell else ():
            if shell == "cmd":
                decision = plain_court.shell(f"cmd /c '{text}'", shell="powershell")
            else:
                decision = plain_court.shell(text, shell=shell)
            # An example must ask for what it does, not because it could not be parsed.
            if decision.do != do or "that can be parsed" in decision.reason:
                wrong.append((text, decision.do, decision.reason))
    assert not wrong


def test_each_row_has_examples_and_no_misspelt_word():
    for row in ROWS:
        check_row(row)


def check_row(row):
    assert row.get("asks") or row.get("allows")
    assert set(row) <= FIELDS
    assert row.get("builtin", "cd") in BUILTINS
    for case in row.get("cases", ()):
        assert set(case) <= EFFECTS | CONDITIONS
    for part in (row, *row.get("cases", ())):
        roles = {*part.get("options", ()), *part.get("operands", "").replace("...", " ").split()}
        assert roles <= {*ROLES, *COMMAND_ROLES}
        assert part.get("is", "none") in {*CONCERNS, "none", "plain-git-settings"}
        assert part.get("prints", "data") in PRINTS
        assert part.get("searches", "none") in {"none", "named", "visible", "all"}
        assert part.get("takes", "none") in {"none", "top", "all", "here", "pairs"}
        assert part.get("queries", "none") in {*languages(), "none"}
        assert part.get("lists", "all") in LISTS
