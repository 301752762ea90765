"""What runners print, and which of their tests lie in source files."""

import json

import pytest

from sweepspace_tui.git import diffs
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.work.evidence import changes, reports
from sweepspace_tui.work.evidence.suite import conventions_for
from sweepspace_tui.work.evidence.table import table
from tests.support.crew import commit
from tests.support.projects import git

TRX = """\ufeff<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
<UnitTestResult testName="a" outcome="Passed"/><UnitTestResult testName="b" outcome="Failed"/>
<UnitTestResult testName="c" outcome="NotExecuted"/></Results></TestRun>"""
JUNIT = """<testsuite><testcase name="a"/><testcase name="b"><error/></testcase>
<testcase name="c"><skipped/></testcase></testsuite>"""
GO = "\n".join(
    json.dumps({"Action": action, "Package": "m", "Test": test})
    for action, test in [("run", "a"), ("pass", "a"), ("run", "b"), ("skip", "c"), ("fail", "")]
)
CARGO = (
    "     Running unittests src/lib.rs (target\\debug\\deps\\m-0a1b.exe)\r\n"
    "test a ... ok\r\ntest b - should panic ... FAILED\r\ntest c ... ignored, slow\r\n"
)
MINITEST = "T#test_a = 0.00 s = .\nT#test_c = 0.00 s = S\nFailure:\nT#test_b [t.rb:3]:\n"


@pytest.mark.parametrize(
    ("command", "text", "start"),
    [
        ("dotnet test", TRX, ""),
        ("./mvnw -B test", JUNIT, ""),
        ("make gen && CI=1 uv run --frozen pytest -x", JUNIT, ""),
        ("go test -race ./...", GO, "m::"),
        ("cargo test", CARGO, "m::"),
        ("bundle exec rake test", MINITEST, "T#test_"),
    ],
)
def test_each_format_gives_names_and_outcomes(command, text, start):
    cases, _ = reports.read(table().runner_of(command), [b"<cut", text.encode()], text)
    found = {name.removeprefix(start): outcome.name for name, outcome, _ in cases}
    assert found == {"a": "PASSED", "b": "FAILED", "c": "SKIPPED"}


@pytest.mark.parametrize("line", ["pytest | tee log", "pytest && ruff .", "make test", "tox"])
def test_options_are_not_added_where_another_program_would_get_them(line):
    assert table().runner_of(line) is None


def test_each_ecosystem_is_found():
    names = ["a/test_a.py", "package.json", "go.mod", "Cargo.toml", "pom.xml", "A.sln"]
    found = {row.ecosystem for row in conventions_for([*names, "spec/a_spec.rb"])}
    assert found == {"Python", "Node", "Go", "Rust", "Java", ".NET", "Ruby"}


async def test_the_tests_of_a_rust_file_are_put_on_the_old_source(project):
    tests = "#[cfg(test)]\nmod tests {\n    #[test] fn %s() {}\n}\n"
    commit(project, {"src/lib.rs": "fn old() {}\n" + tests % "a", "src/other.rs": "1"})
    commit(project, {"src/lib.rs": "fn new() {}\n" + tests % "b", "src/other.rs": "2"})
    alone = await changes.tests_alone(await diffs.compare(Repository(project), "HEAD~", "HEAD"))
    assert git(project, "diff", "--name-only", "HEAD~", alone.commit) == "src/lib.rs"
    assert (
        git(project, "show", f"{alone.commit}:src/lib.rs") + "\n" == "fn old() {}\n" + tests % "b"
    )
