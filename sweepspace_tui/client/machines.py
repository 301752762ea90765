"""The user's other machines: `machines.json` in the app folder, a destination for each name."""

import json
import re
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.core.renaming import replace
from sweepspace_tui.core.small_files import read_small
from sweepspace_tui.system.paths import app_dir, private_dir

MOST_MACHINES = 32
MAX_BYTES = 256 * 1024


def machines_file() -> Path:
    return app_dir() / "machines.json"


def read_machines() -> dict[str, str]:
    file = machines_file()
    try:
        text = read_small(file, MAX_BYTES)
        machines = json.loads(text) if text.strip(b"\xef\xbb\xbf \t\r\n") else {}
        if not isinstance(machines, dict):
            raise ValueError('It should be like {"name": "user@host"}.')
        if len(machines) > MOST_MACHINES:
            raise ValueError(f"It has {len(machines)} machines, and the limit is {MOST_MACHINES}.")
        for name, destination in machines.items():
            _check(name, destination)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise FileProblem(file, None, f"it cannot be read ({error.strerror}).") from None
    except RecursionError:
        raise FileProblem(file, None, "it nests too deeply.") from None
    except (ValueError, UserError) as error:
        cause = str(getattr(error, "msg", error))
        raise FileProblem(file, getattr(error, "lineno", None), cause) from None
    return machines


def add_machine(name: str, destination: str) -> None:
    _check(name, destination)
    machines = read_machines()
    if machines.get(name, destination) != destination:
        raise UserError(f"{name} is already {machines[name]}. Remove it first, or pick a new name.")
    if name not in machines and len(machines) >= MOST_MACHINES:
        raise UserError(f"There are {MOST_MACHINES} machines, which is the limit.")
    _write({**machines, name: destination})


def remove_machine(name: str) -> None:
    machines = read_machines()
    if machines.pop(name, None) is None:
        raise UserError(f"There is no machine {name}. `sweepspace machine list` shows them.")
    _write(machines)


def _check(name: str, destination: object) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise UserError(
            f"{name[:50]!r} is no name for a machine. Use 1 to 40 letters, digits, dots and dashes."
        )
    if not (
        isinstance(destination, str)
        and re.fullmatch(r"[\w\[][\w@.:/%\[\]\\+=-]{0,299}", destination)
        # The user and the host go into a ProxyCommand, where they must not read as options.
        and not re.search(r"[@/\[]-", destination)
    ):
        raise UserError(
            f"The destination of {name} must be what ssh takes, such as me@host, "
            "ssh://me@host:2222 or a Host of your SSH config. Options go in that config."
        )


def _write(machines: dict[str, str]) -> None:
    draft = private_dir(app_dir()) / "machines.draft"
    draft.write_text(json.dumps(machines, indent=2) + "\n", encoding="utf-8")
    replace(draft, machines_file())
