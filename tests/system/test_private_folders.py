import ast
import ctypes
import stat
from pathlib import Path

import pytest

import sweepspace_tui
from sweepspace_tui.system.private_folders import make_private, new_folder, temporary_folder
from tests.support.sealing import not_under_wine, posix_only, windows_only


def test_no_other_code_makes_a_folder_that_an_elevated_start_would_keep_to_itself():
    def is_owner_only(node):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("mkdir", "makedirs"):
            positional = node.args[getattr(node.func.value, "id", "") == "os" :]
            return positional or any(keyword.arg == "mode" for keyword in node.keywords)
        name = getattr(node, "attr", None) or getattr(node, "name", None)
        return name in ("mkdtemp", "TemporaryDirectory")

    source = Path(sweepspace_tui.__file__).parent
    texts = {file: file.read_text("utf-8") for file in source.rglob("*.py")}
    found = [
        file.relative_to(source).as_posix()
        for file, text in texts.items()
        if any(word in text for word in ("mkdir", "makedirs", "tempfile"))
        and any(map(is_owner_only, ast.walk(ast.parse(text))))
    ]
    assert found == ["system/private_folders.py"]


def test_a_folder_is_made_once_and_a_file_is_not_taken_for_one(tmp_path):
    folder = tmp_path / "Zoë" / "app"
    make_private(folder)
    (folder / "kept").write_text("")
    make_private(folder)
    with pytest.raises(FileExistsError, match="kept"):
        make_private(folder / "kept")


def test_a_temporary_folder_goes_with_its_read_only_files():
    with temporary_folder() as folder:
        (folder / "object").touch(0o444)
    assert not folder.exists()


@posix_only
def test_others_cannot_enter(tmp_path):
    assert stat.S_IMODE(new_folder(tmp_path).stat().st_mode) == 0o700


@windows_only
@not_under_wine("stored access lists")
def test_the_user_is_named_and_not_left_to_be_the_owner(tmp_path):
    from sweepspace_tui.system.windows_access import user_sid

    security, dacl = ctypes.windll.advapi32, 4

    def as_text(descriptor):
        text = ctypes.c_wchar_p()
        assert security.ConvertSecurityDescriptorToStringSecurityDescriptorW(
            descriptor, 1, dacl, ctypes.byref(text), None
        )
        return text.value

    found, size, wanted = ctypes.create_string_buffer(4096), ctypes.c_ulong(), ctypes.c_void_p()
    assert security.GetFileSecurityW(
        str(new_folder(tmp_path)), dacl, found, len(found), ctypes.byref(size)
    )
    # Through Windows and back, as it abbreviates the built-in administrator's SID.
    assert security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
        f"D:(A;OICI;FA;;;{user_sid()})", 1, ctypes.byref(wanted), None
    )
    assert as_text(wanted).removeprefix("D:") in as_text(found)
    assert as_text(found).startswith("D:P") and as_text(found).count("(") == 3
