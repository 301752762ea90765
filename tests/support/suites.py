"""A project with a test suite, which starts quickly."""

import pytest

from tests.support.crew import commit

RUN = "python -m unittest discover -s tests"


def suite(*checks, head="import till"):
    """A test file. Each check is a test's name and what it asserts."""
    tests = "".join(f"    def test_{name}(self):\n        assert {it}\n" for name, it in checks)
    return f"import unittest\n{head}\n\nclass Till(unittest.TestCase):\n{tests}"


OLD = ("old", "till.RATE > 0")
TILL = {"till.py": "RATE = 1\n", "tests/test_till.py": suite(OLD)}


@pytest.fixture
def till(project):
    commit(project, TILL | {"sweep.yaml": f"sandbox:\n  test: {RUN}\n"})
    return project
