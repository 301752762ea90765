"""Names and files that Windows treats in ways of its own. Other systems must do as well."""

import os
import stat
from pathlib import Path

import pytest

from sweepspace_tui.installs import Installs
from sweepspace_tui.plugins.undo.reversal import plan_undo
from sweepspace_tui.plugins.undo.snapshots import ProjectSnapshot, take_snapshot
from sweepspace_tui.plugins.undo.store import ContentStore
from sweepspace_tui.plugins.undo.writing import apply_changes
from sweepspace_tui.sandbox import secret_scanner
from sweepspace_tui.sandbox.copy_folder import CopiedFile, CopyFolder
from sweepspace_tui.sandbox.files import FolderScanner
from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.system.removal import long_path, remove_tree, walk_files
from sweepspace_tui.system.web_browser import mark_as_downloaded
from tests.support.projects import write_files
from tests.support.sealing import not_under_wine, windows_only

DEEP = "/".join(["com.example.shop.checkout.coupons"] * 8) + "/Discount.java"
IN_DEEP_FOLDERS = pytest.param(DEEP, marks=not_under_wine("long folder paths"), id="deep")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "empty").mkdir()
    return tmp_path.resolve() / "empty"


@pytest.fixture
def store():
    return ContentStore(app_dir() / "undo")


def contents(folder):
    return {name: Path(long_path(folder / name)).read_text() for name, _ in walk_files(folder)}


async def do_and_undo(folder, store, change):
    start = take_snapshot(folder, store, set(), ProjectSnapshot(), ends=False)
    change()
    changes = start.changes_to(take_snapshot(folder, store, set(), start, ends=True))
    planned, clashes = await plan_undo(folder, store, changes, {}, overwrite=False)
    assert not clashes and not apply_changes(folder, store, planned)[1]


async def test_undoing_a_rename_that_changed_only_the_case_keeps_the_file(folder, store):
    files = {"readme.md": "read me", "src/cart.py": "cart"}
    write_files(folder, files)

    def rename():
        for old, new in (("readme.md", "README.md"), ("src", "Src")):
            (folder / old).rename(folder / "between").rename(folder / new)

    await do_and_undo(folder, store, rename)
    assert contents(folder) == files


@pytest.mark.parametrize("long", [IN_DEEP_FOLDERS, pytest.param("n" * 240, id="long name")])
async def test_undo_brings_back_deep_files_and_reserved_names(folder, store, long):
    files = {long: "deep", "nul": "from Git's bash", "notes.": "dot", "notes": "plain"}
    write_files(Path(long_path(folder)), files)

    def delete():
        for name in (long, "nul", "notes."):
            remove_tree(folder / name)
        assert contents(folder) == {"notes": "plain"}

    await do_and_undo(folder, store, delete)
    assert contents(folder) == files


def test_the_link_to_a_read_only_file_goes_once_the_file_has(folder, store):
    file = folder / "pack"
    file.write_text("pack")
    store.prepare()
    key = store.save(str(file), file.stat(), copy=False).key
    file.unlink()
    os.chmod(store.path(key), stat.S_IREAD)
    store.keep_only((), set(), lambda: False)
    assert not store.keys()


def test_a_secret_file_that_is_added_later_is_found(folder, monkeypatch):
    monkeypatch.setattr(secret_scanner, "_SETTLED_NS", -(10**12))
    scanner = secret_scanner.SecretScanner()
    assert not scanner.of(folder).secrets
    listed = folder.stat().st_mtime_ns
    while folder.stat().st_mtime_ns == listed or not (folder / ".env").exists():
        (folder / ".env").unlink(missing_ok=True)
        (folder / ".env").write_text("KEY=1")
    assert scanner.of(folder).secrets == [folder / ".env"]


@pytest.mark.parametrize("name", [IN_DEEP_FOLDERS, "src/Discount.java"])
async def test_a_copy_has_the_deep_files_and_can_start_the_scripts(folder, tmp_path, name):
    write_files(Path(long_path(folder)), {name: "deep", "gradlew": "#!/bin/sh"})
    (folder / "gradlew").chmod(0o755)
    files = await FolderScanner(folder).scan()
    assert {path: it.kind for path, it in files.items()} == {name: "file", "gradlew": "executable"}
    copy = CopyFolder(str(tmp_path.resolve() / "copy"))
    await copy.put([CopiedFile(name, "file", files[name].read(), 1_700_000_000)])
    assert await copy.get(name) == b"deep"


@windows_only
async def test_a_program_that_was_upgraded_in_place_is_asked_again(folder, events):
    installs, program = Installs(events), folder / "agent.cmd"
    for version in ("1.9.0", "2.10.0"):
        program.write_text(f"@echo {version}")
        assert await installs.version([str(program)]) == version


@windows_only
def test_a_share_has_a_long_form_too():
    assert long_path("//server/share/a/../b") == r"\\?\UNC\server\share\b"
    assert long_path(long_path("C:/a/nul")) == r"\\?\C:\a\nul"


@windows_only
@not_under_wine("NTFS streams")
def test_a_download_is_marked_as_from_the_internet(folder):
    (folder / "setup.exe").write_bytes(b"MZ")
    mark_as_downloaded(folder / "setup.exe")
    assert "ZoneId=3" in (folder / "setup.exe:Zone.Identifier").read_text()
    assert (folder / "setup.exe").read_bytes() == b"MZ"
