"""Starts the hosts that have routines when the user logs in, by each system's own means."""

import contextlib
import hashlib
import os
import re
import sys
from pathlib import Path

from sweepspace_tui.core.errors import UserError, file_access
from sweepspace_tui.system import paths
from sweepspace_tui.system.project_keys import read_record

RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
SYSTEMD = Path("/run/systemd/system")
"""It exists if systemd manages this machine."""

_MARK = "has-routines"
_LONGEST_RUN_COMMAND = 260


def mark(root: Path, has_routines: bool) -> None:
    file = paths.project_dir(root) / _MARK
    if has_routines:
        file.touch()
    else:
        file.unlink(missing_ok=True)


def is_marked(root: Path) -> bool:
    return (paths.project_dir(root) / _MARK).exists()


def marked_projects() -> list[Path]:
    records = (read_record(it.parent) for it in paths.app_dir().glob(f"projects/*/{_MARK}"))
    roots = {Path(record.root) for record in records if record}
    return sorted(root for root in roots if root.is_dir() and is_marked(root))


def command() -> list[str]:
    """What runs at login. It gets the places that a login may not know, and never a key."""
    names = ["SWEEPSPACE_HOME"] + ([] if sys.platform == "win32" else ["PATH", "XDG_DATA_HOME"])
    values = {name: os.environ[name] for name in names if os.environ.get(name)}
    if "SWEEPSPACE_HOME" in values:
        values["SWEEPSPACE_HOME"] = str(paths.app_dir())
    settings = [f"--env={name}={value}" for name, value in values.items()]
    return [sys.executable, "-P", "-m", "sweepspace_tui", "autostart", "run", *settings]


def _name() -> str:
    """Each app folder has an entry of its own."""
    if not os.environ.get("SWEEPSPACE_HOME"):
        return paths.APP_NAME
    return f"{paths.APP_NAME}.{hashlib.sha256(os.fsencode(paths.app_dir())).hexdigest()[:8]}"


if sys.platform == "win32":
    import subprocess
    import winreg

    def entry() -> str | None:
        """Where the start at login is set, if it is."""
        with (
            contextlib.suppress(FileNotFoundError),
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key,
        ):
            winreg.QueryValueEx(key, _name())
            return rf"HKEY_CURRENT_USER\{RUN_KEY}\{_name()}"
        return None

    def turn_on() -> None:
        if len(line := subprocess.list2cmdline(command())) > _LONGEST_RUN_COMMAND:
            raise UserError(f"Windows starts no command this long at login: {line}")
        with (
            file_access(RUN_KEY, "changed"),
            winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key,
        ):
            winreg.SetValueEx(key, _name(), 0, winreg.REG_SZ, line)

    def turn_off() -> None:
        if entry():
            with (
                file_access(RUN_KEY, "changed"),
                winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key,
            ):
                winreg.DeleteValue(key, _name())

else:

    def entry() -> str | None:
        """Where the start at login is set, if it is."""
        return next((str(file) for file in _files().values() if file.exists()), None)

    def turn_on() -> None:
        argv, files = command(), _files()
        if any(re.search(r"[\x00-\x1f]", word) for word in argv):
            raise UserError("PATH or Sweepspace's own folder has a control character in it.")
        kind = "launchd" if sys.platform == "darwin" else "systemd" if SYSTEMD.is_dir() else "xdg"
        content = {"launchd": _launch_agent, "systemd": _unit, "xdg": _desktop_entry}[kind](argv)
        turn_off()
        with file_access(files[kind], "written"):
            files[kind].parent.mkdir(parents=True, exist_ok=True)
            files[kind].write_bytes(os.fsencode(content))
            if kind == "systemd":  # As `systemctl --user enable` does.
                files["enabled"].parent.mkdir(exist_ok=True)
                files["enabled"].symlink_to(files[kind])

    def turn_off() -> None:
        for file in _files().values():
            with file_access(file, "deleted"), contextlib.suppress(NotADirectoryError):
                file.unlink(missing_ok=True)


def _files() -> dict[str, Path]:
    config, name = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"), _name()
    return {
        "launchd": Path.home() / "Library/LaunchAgents" / f"{name}.plist",
        "systemd": config / "systemd/user" / f"{name}.service",
        "enabled": config / "systemd/user/default.target.wants" / f"{name}.service",
        "xdg": config / "autostart" / f"{name}.desktop",
    }


def _launch_agent(argv: list[str]) -> str:
    import plistlib

    job = {"Label": _name(), "ProgramArguments": argv}
    return plistlib.dumps(job | {"RunAtLoad": True, "AbandonProcessGroup": True}).decode()


def _unit(argv: list[str]) -> str:
    """`RemainAfterExit` keeps systemd from ending the hosts once the command has returned."""
    words = (re.sub(r'([\\"])', r"\\\1", word).replace("%", "%%") for word in argv)
    line = " ".join(f'"{word}"' for word in words)
    return (
        "[Unit]\nDescription=Sweepspace's routines\n\n"
        # The colon turns off the expansion of $VARIABLES.
        f"[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=:{line}\nSuccessExitStatus=1\n\n"
        "[Install]\nWantedBy=default.target\n"
    )


def _desktop_entry(argv: list[str]) -> str:
    quoted = " ".join('"' + re.sub(r'([\\"`$])', r"\\\1", word) + '"' for word in argv)
    line = quoted.replace("\\", "\\\\").replace("%", "%%")
    return f"[Desktop Entry]\nType=Application\nName=Sweepspace's routines\nExec={line}\n"
