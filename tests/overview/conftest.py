import pytest

from tests.support.crew import commit
from tests.support.projects import git


@pytest.fixture
def new_project(tmp_path):
    def make(name):
        root = tmp_path.resolve() / name
        git(tmp_path, "init", "-q", name)
        commit(root, {"README.md": f"# {name}\n"})
        return root

    return make
