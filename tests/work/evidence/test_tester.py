"""Real suites on real commits."""

import asyncio
import os
import shutil
import venv

import pytest

from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.sandbox import local
from sweepspace_tui.sandbox.linux.bubblewrap import Unavailable
from sweepspace_tui.work.crew import recipes
from sweepspace_tui.work.evidence import reports
from sweepspace_tui.work.evidence import suite as suite_module
from tests.support.crew import commit
from tests.support.projects import eventually, git, write_files
from tests.support.suites import OLD, RUN, TILL, suite

FIX = {"till.py": "RATE = 2\n", "tests/test_till.py": suite(OLD, ("new", "till.RATE == 2"))}
ONCE = "os.path.exists('ran') or open('ran', 'w').close()"


@pytest.fixture
def gather(crew, project):
    async def gather(files):
        fork = git(project, "rev-parse", "main")
        git(project, "switch", "-q", "--detach")
        commit(project, files)
        tip = git(project, "rev-parse", "HEAD")
        git(project, "switch", "-q", "main")
        return await crew.tester.gather(fork, tip)

    return gather


async def test_pytest_is_found_and_sees_only_the_commit(project, gather, monkeypatch):
    broken = {"tests/test_old.py": "def test_broken():\n    assert 0\n"}
    commit(project, TILL | broken | {".gitignore": "local.py\n"})
    monkeypatch.setenv("PYTHONPATH", str(project))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write_files(project, {"local.py": ""})

    proven = await gather(FIX)
    assert (proven.status, proven.command) == ("proven", "python3 -m pytest -q")
    assert proven.proving == ("tests.test_till.Till::test_new",)
    assert proven.failed_on_base == ("tests.test_old::test_broken",)

    uses_new = "import tax\ndef test_tax():\n    assert tax.RATE\n"
    added = await gather({"tax.py": "RATE = 1\n", "tests/test_tax.py": uses_new})
    assert (added.status, added.proving) == ("proven", ("tests/test_tax.py",))
    assert "do not import" in added.reason

    failing = await gather({"till.py": "import local\nRATE = 1\n"})
    assert failing.status == "failing"
    assert "No module named 'local'" in failing.log


async def test_an_editable_install_of_the_checkout_is_not_what_is_tested(
    project, gather, monkeypatch
):
    files = {"lib/till.py": "RATE = 1\n", "tests/test_till.py": suite(OLD)}
    commit(project, files | {"sweep.yaml": f"sandbox:\n  test: {RUN}\n"})
    venv.create(project.parent / "env", symlinks=True)
    packages = next(project.parent.glob("env/lib/*/site-packages"))
    (packages / "till.pth").write_text(f"{project}/lib")
    monkeypatch.setenv("PATH", f"{project.parent}/env/bin:{os.environ['PATH']}")
    assert (await gather({"lib/till.py": "RATE = 0\n"})).status == "failing"


async def test_what_is_not_proof(till, gather):
    code = {"till.py": "RATE = 2\n"}
    weak = await gather(code | {"tests/test_till.py": suite(OLD, ("weak", "till.RATE"))})
    assert (weak.status, weak.wants_test) == ("tested", True)

    by_chance = suite(OLD, ("luck", f"till.RATE == 2 or {ONCE}"), head="import os, till")
    assert (await gather(code | {"tests/test_till.py": by_chance})).status == "tested"

    never_runs = "@unittest.skip('later')\nclass Till"
    skipped = suite(("x", "1"), head="from till import NEW").replace("class Till", never_runs)
    found = await gather({"till.py": "RATE = NEW = 1\n", "tests/test_new.py": skipped})
    assert found.status == "tested"

    prose = await gather({"README.md": "More\n"})
    assert (prose.status, prose.wants_test) == ("tested", False)


async def test_flaky_deleted_and_skipped_tests_and_a_changed_command_are_named(till, gather):
    flaky = await gather({"tests/test_till.py": suite(OLD, ("x", ONCE), head="import os, till")})
    assert (flaky.status, flaky.flaky) == ("tested", ("test_x (test_till.Till.test_x)",))

    commit(till, {"tests/test_till.py": suite(OLD, ("b", "1"), ("c", "1"))})
    less = suite(OLD, ("b", "self.skipTest('no')"))
    found = await gather({"tests/test_till.py": less, "pytest.ini": "[pytest]\n"})
    assert found.flags == (
        "pytest.ini: changes the test command",
        "Tests deleted: test_c (test_till.Till.test_c)",
        "Tests skipped: test_b (test_till.Till.test_b)",
    )

    none = await gather({"tests/test_till.py": ""})
    assert (none.status, none.flags) == ("untested", ("tests/test_till.py: deletes a test",))
    assert "found no test" in none.reason


async def test_a_renamed_or_moved_test_is_not_flagged_unless_it_is_gutted(till, gather):
    commit(till, {"tests/test_till.py": suite(OLD, ("b", "till.RATE < 9"))})
    moved = {"tests/test_till.py": suite(("new", OLD[1]))}
    assert not (await gather(moved | {"tests/test_b.py": suite(("b", "till.RATE < 9"))})).flags
    gutted = await gather(moved | {"tests/test_b.py": suite(("c", "1"))})
    assert gutted.flags == ("Tests deleted: test_b (test_till.Till.test_b)",)


async def test_a_suite_of_which_one_command_never_runs_proves_nothing(till, gather):
    commit(till, {"sweep.yaml": f"sandbox:\n  test: ['{RUN}', 'exit 3']\n"})
    assert (await gather(FIX)).status == "untested"


async def test_an_install_is_reused_as_it_was_before_any_change_ran(till, gather, monkeypatch):
    # Each install leaves its mark, and the tests leave theirs.
    install = "mkdir -p .venv && cat mark >> .venv/installs"
    recipe = recipes.Recipe(install, "pip", ".venv", "", "echo 3", install)
    monkeypatch.setattr(recipes, "recipes_for", lambda *_: [recipe])

    def seeing(marks, **more):
        spoils = "open('.venv/installs', 'a').write('x') and open('.venv/more', 'x')"
        sees = f"open('.venv/installs').read() == '{marks}' and {spoils}"
        return {"mark": marks[-1], "tests/test_env.py": suite(("env", sees)), **more}

    commit(till, seeing("a"))
    other = {"requirements.txt": "more"}
    # The last would see the install before it, had a copy been kept of a change's own.
    for files in (seeing("ab"), seeing("ac"), seeing("d", **other), seeing("e", **other)):
        evidence = await gather(files)
        assert (evidence.status, evidence.failed_on_base) == ("proven", ())


async def test_an_old_failure_does_not_hide_tests_that_a_merge_stops(till, crew):
    commit(till, {"tests/test_till.py": suite(("was", OLD[1]), ("known", "0"))})
    commit(till, {"tests/test_till.py": suite(OLD, ("known", "0"))})
    assert (await crew.tester.check("main~", "main")).status == "tested"
    commit(till, {"tests/test_till.py": suite(("known", "0"), ("other", "1"))})
    found = await crew.tester.check("main~", "main")
    assert (found.status, found.failed) == ("failing", ("test_old (test_till.Till.test_old)",))
    assert (await crew.tester.check("main~", "main", may_lose_tests=True)).status == "tested"


async def test_an_unknown_runner_is_judged_by_its_exit_code(project, gather, monkeypatch):
    script = 'for each in tests/*.sh; do sh "$each" || exit 1; done'
    files = {"sweep.yaml": "sandbox: {test: sh run.sh}", "run.sh": script, "tests/a.sh": "true"}
    commit(project, files)

    proven = await gather({"tax": "", "tests/b.sh": "test -f tax"})
    assert proven.status == "proven"
    assert "exit code" in proven.reason

    cheat = await gather({"run.sh": "true", "tests/b.sh": "false"})
    assert (cheat.status, cheat.flags) == ("tested", ("run.sh: changes the test command",))

    monkeypatch.setattr(suite_module, "COMMAND_SECONDS", 1)
    hung = await gather({"tests/b.sh": "sleep 600"})
    assert hung.status == "failing"
    assert "was ended after" in hung.reason
    monkeypatch.setattr(suite_module, "COMMAND_SECONDS", 900)

    commit(project, {"tests/a.sh": "false"})
    assert (await gather({"tax": ""})).status == "untested"


@pytest.mark.parametrize("command", [RUN, "python -m pytest"])
async def test_a_report_that_is_too_large_leaves_the_exit_code(
    project, gather, monkeypatch, command
):
    monkeypatch.setattr(reports, "MAX_BYTES", 50)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    commit(project, TILL | {"sweep.yaml": f"sandbox:\n  test: {command}\n"})
    evidence = await gather({"till.py": "RATE = 2\n"})
    assert (evidence.status, evidence.flags) == ("tested", ())
    assert "The runner reports more than" in evidence.reason


async def test_the_packages_of_a_workspace_are_run_and_named(project, gather):
    if not shutil.which("npm"):
        pytest.skip("needs npm")
    test = "require('node:test')('%s', () => require('assert').equal(require('./m'), %d));\n"
    top = '{"workspaces": ["p/*"], "scripts": {"test": "npm test --workspaces"}}'
    own = '{"name": "a", "scripts": {"test": "node --test"}}'
    files = {"package.json": top, "p/a/package.json": own, "p/a/m.js": "module.exports = 1"}
    commit(project, files | {"p/a/m.test.js": test % ("rate", 1)})
    found = await gather({"p/a/m.js": "module.exports = 2", "p/a/m.test.js": test % ("rate", 2)})
    assert (found.status, found.proving) == ("proven", ("p/a/rate",)), found


async def test_unconfined_it_asks_once_for_the_project(till, workspace, gather, monkeypatch):
    async def unavailable(**_):
        return Unavailable("there is no bubblewrap")

    monkeypatch.setattr(local, "find_bubblewrap", unavailable)

    async def answering(choice, files):
        work = asyncio.ensure_future(gather(files))
        [card] = await eventually(lambda: workspace.asks.open)
        workspace.asks.answer(card.id, choice)
        return await work

    assert "not agreed" in (await answering(Choice.DENY, FIX)).reason
    commit(till, {"sweep.yaml": "sandbox:\n  test: python -B -m unittest discover -s tests\n"})
    assert (await answering(Choice.ONCE, FIX)).status == "proven"
    assert (await gather({"till.py": "RATE = 0\n"})).status == "failing"
