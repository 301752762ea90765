"""A bot can write git's own small files, so none is read whole if it is large."""

import tracemalloc

import pytest

from sweepspace_tui.core.small_files import MAX_BYTES
from sweepspace_tui.git import submodules
from tests.support.sealing import posix_only


@pytest.fixture
def large_git_file(tmp_path):
    (tmp_path / "lib").mkdir()
    with (tmp_path / "lib/.git").open("wb") as file:
        file.truncate(2 * MAX_BYTES)
    tracemalloc.start()
    yield tmp_path / "lib/.git"
    tracemalloc.stop()


async def test_a_submodules_pointer(tmp_path, large_git_file):
    assert not await submodules.is_edited(tmp_path / "users", tmp_path, "lib", "0" * 40, 0)
    assert tracemalloc.get_traced_memory()[1] < MAX_BYTES


@posix_only
def test_the_sandboxes_view_of_a_repository(large_git_file):
    from sweepspace_tui.sandbox.linux import repositories

    assert len(repositories._text(large_git_file)) == 0
