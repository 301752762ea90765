"""A project whose folder is renamed, moved, copied or replaced."""

import shutil

import pytest

from sweepspace_tui.system.removal import remove_tree
from tests.support.projects import SHOP, git, write_files
from tests.support.sealing import posix_only


def note(sweepspace, folder, text="Mine."):
    sweepspace.run(folder, "chat", "send", text)


def notes(sweepspace, folder):
    return [message["text"] for message in sweepspace.json(folder, "chat", "log")]


def data(sweepspace, folder):
    return sweepspace.json(folder, "paths", "data")


@posix_only
def test_a_host_at_work_for_the_old_place_is_stopped_only_by_the_user(sweepspace, project):
    note(sweepspace, project)
    sweepspace.run(project, "pane", "new")
    moved = project.rename(project.with_name("webshop"))
    assert f"was at {project}" in sweepspace.run(moved, "chat", "log", status=1).stderr
    project.mkdir()
    assert "was here before" in sweepspace.run(project, "chat", "log", status=1).stderr
    assert sweepspace.json(project, "stop") == {"stopped": True}
    assert (notes(sweepspace, project), notes(sweepspace, moved)) == ([], ["Mine."])


def test_a_folder_without_git_is_followed_and_stays_itself_when_it_gains_git(sweepspace, folder):
    note(sweepspace, folder)
    moved = folder.rename(folder.with_name("webshop"))
    assert notes(sweepspace, moved / "shop") == ["Mine."]
    git(moved, "init", "-q")
    assert notes(sweepspace, moved) == ["Mine."]
    assert {path.name for path in moved.iterdir()} == {".git", "README.md", "shop"}


@pytest.mark.parametrize("with_git", [True, False])
def test_what_takes_a_projects_place_starts_empty(sweepspace, project, with_git):
    if not with_git:
        remove_tree(project / ".git")
    note(sweepspace, project)
    kept = data(sweepspace, project)
    sweepspace.run(project, "stop")
    # Made at once in the same place, it is likely to get the same inode number.
    remove_tree(project / ".git" if with_git else project)
    write_files(project, SHOP)
    if with_git:
        git(project, "init", "-q")
    assert notes(sweepspace, project) == []
    assert data(sweepspace, project) != kept
    assert (project.parent / kept / "project.db").exists()


@posix_only
def test_a_clone_is_another_project_even_in_the_originals_place(sweepspace, project):
    sweepspace.run(project, "savings")
    own, clone = data(sweepspace, project), project.with_name("clone")
    git(project, "clone", "-q", ".", str(clone))
    remove_tree(project)
    assert data(sweepspace, clone) != own
    assert data(sweepspace, clone.rename(project)) != own


def test_a_copy_is_another_project_until_the_original_is_gone(sweepspace, project):
    # The git that runs under Wine has no template to make this from.
    (project / ".git" / "description").touch()
    sweepspace.run(project, "savings")
    own = data(sweepspace, project)
    copy = shutil.copytree(project, project.with_name("copy"))
    assert data(sweepspace, copy) != own
    moved = project.rename(project.with_name("webshop"))
    assert [data(sweepspace, it) == own for it in (moved, copy)] == [True, False]
    # Copying and then deleting is how a folder moves to another disk.
    remove_tree(moved)
    assert data(sweepspace, copy) == own


def test_data_from_before_folders_were_recorded_is_found_by_path(sweepspace, project):
    note(sweepspace, project)
    sweepspace.run(project, "stop")
    (project.parent / data(sweepspace, project) / "folder.json").unlink()
    assert notes(sweepspace, project) == ["Mine."]
    assert notes(sweepspace, project.rename(project.with_name("webshop"))) == ["Mine."]
