"""A subfolder's `sweep.yaml` and `rules.yaml` count once Sweepspace has been opened there."""

from sweepspace_tui.checks.config import read_config
from tests.support.crew import commit, on_claude
from tests.support.model import write
from tests.support.projects import until

DOCTOR = "You are CI Doctor"
FILES = {
    "sweep.yaml": "sandbox:\n  check:\n    - test -f README.md\n",
    "my web/sweep.yaml": (
        "blocked_dirs: [vendor]\nsandbox:\n  check:\n"
        "    - echo linted {file_path} beside $(cat name.txt); false\n"
    ),
    "my web/name.txt": "web\n",
    "my web/.sweepspace/rules.yaml": (
        "- {when: {text: make deploy}, do: block}\n- {when: {text: rm}, do: allow}\n"
    ),
}


def test_its_rules_hold_from_then_on_and_allow_nothing(sweepspace, project):
    commit(project, FILES)

    def decision(folder, command):
        return sweepspace.json(project / folder, "rules", "check", "--intent=shell", command)["do"]

    assert [decision(each, "make deploy") for each in (".", "my web", ".")] == [
        "allow",
        "block",
        "block",
    ]
    assert decision("my web", "rm -r shop") == "ask"
    config = read_config(project)
    assert (config.blocks("my web/vendor/a.js"), config.blocks("vendor/a.js")) == (True, False)


@on_claude
def test_its_checks_run_there_once_trusted(sweepspace, project, model, brain):
    commit(project, FILES)
    sweepspace.run(project, "bot", "hire", "ci-doctor")
    sweepspace.run(project, "trust")
    model.script(DOCTOR, write(project / "my web/a.js", "a"), write(project / "b.js", "b"), "Over.")

    sweepspace.run(project / "my web", "bot", "run", "ci-doctor", "Write.")
    [card] = until(lambda: sweepspace.json(project, "asks", "list"))
    assert "Trust my web/sweep.yaml?" in str(card)
    sweepspace.run(project, "trust")
    until(lambda: len(model.turns(DOCTOR)) == 3)

    assert "linted a.js beside web" in model.turns(DOCTOR)[-1]
    assert "linted b.js" not in model.turns(DOCTOR)[-1]
    assert "linted ../b.js" not in model.turns(DOCTOR)[-1]
