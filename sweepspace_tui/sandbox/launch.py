"""How a wrapped command starts: by a script that works once, or on Windows by PowerShell lines."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from sweepspace_tui.core.actions import ShellLaunch
from sweepspace_tui.system.marks import OWNER_MARK

# The script starts itself again with nothing inherited, and no value shows in a process list.
_PROLOGUE = f"""#!/bin/sh
[ "$1" = --clean ] || exec /usr/bin/env -i {OWNER_MARK}="${OWNER_MARK}" /bin/sh "$0" --clean "$@"
shift
command -p rm -f -- "$0"
"""
_SET_VARIABLE = "[Environment]::SetEnvironmentVariable"
UTF8_OUTPUT = (
    "try { [Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new() } catch {}\n"
)
"""Goes before a PowerShell command, which otherwise writes in the console's code page."""
WINDOWS_DEFAULTS = {
    # Windows PowerShell runs no script by default, and `npm` is one. Group Policy still wins.
    "PSEXECUTIONPOLICYPREFERENCE": "Bypass",
    "PYTHONIOENCODING": "utf-8",
}
"""For each command, unless the user has set them."""


def shell_script(
    folder: Path,
    environment: Mapping[str, str],
    start: Callable[[str], list[str]] = lambda shell: [f'exec {shell} "$@"'],
) -> ShellLaunch:
    """Writes the script. `start` gives its last lines, from the shell's quoted path. Blocks."""
    lines = [
        f"export {name}={shlex.quote(value)}"
        for name, value in environment.items()
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name not in ("PWD", "OLDPWD")
    ]
    shell = shutil.which("bash", path=os.defpath) or shutil.which("bash") or "/bin/sh"
    # Brains tell how to call a shell from its name.
    program = folder / "bash"
    program.write_bytes(
        os.fsencode(_PROLOGUE + "\n".join([*lines, *start(shlex.quote(shell)), ""]))
    )
    program.chmod(0o700)
    return ShellLaunch(str(program), environment)


def command_line(command: str, launch: ShellLaunch) -> str:
    """The text that starts a wrapped command from a shell that is running already."""
    if launch.program:
        return shlex.join([launch.program, "-c", command])
    kept = ", ".join(map(powershell_text, [*launch.env, OWNER_MARK, "PSModulePath"]))
    # Claude Code's own checks take `Remove-Item` on `Env:` for the deletion of files.
    lines = [
        f"[Environment]::GetEnvironmentVariables().Keys | Where-Object {{ $_ -notin @({kept}) }}"
        f" | ForEach-Object {{ {_SET_VARIABLE}($_, [NullString]::Value) }}"
    ]
    lines += [
        f"{_SET_VARIABLE}({powershell_text(name)}, {powershell_text(value)})"
        for name, value in launch.env.items()
        # The brain has our variables, but a PATH of its own.
        if name == "PATH" or value != os.environ.get(name)
    ]
    return UTF8_OUTPUT + "\n".join([*lines, launch.instead or command])


def powershell_script(command: str, launch: ShellLaunch) -> str:
    """The text that starts a wrapped command in a new PowerShell, which has its environment."""
    return UTF8_OUTPUT + (f"{launch.instead}\nexit $LASTEXITCODE" if launch.instead else command)


def powershell_argv(program: str, command: str, launch: ShellLaunch) -> list[str]:
    script = powershell_script(command, launch)
    return [program, "-NoProfile", "-NonInteractive", "-Command", script]


def for_powershell(line: str) -> str:
    """Plain `sh` commands joined by `&&`, which Windows PowerShell does not have."""
    words = [
        word if re.fullmatch(r"[\w./=+-]+|&&", word) else powershell_text(word)
        for word in shlex.split(line)
    ]
    return "".join(";" if word == "&&" else f" {word}" for word in words).lstrip()


def powershell_text(text: str) -> str:
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
