"""A lasting address for the SSH agent, whose socket changes with each SSH login."""

import hashlib
import logging
import os
import sys
from pathlib import Path

from sweepspace_tui.system.paths import app_dir, private_dir
from sweepspace_tui.system.private_folders import new_folder

log = logging.getLogger(__name__)

_VARIABLE = "SSH_AUTH_SOCK"
_LONGEST_SOCKET_PATH = 103


class SshAgentLink:
    """A link that panes get in place of the socket. On Windows the agent's pipe has one name."""

    def __init__(self, root: Path) -> None:
        self._link = app_dir() / "ssh" / hashlib.sha256(os.fsencode(root)).hexdigest()[:12]

    def refresh(self) -> dict[str, str]:
        """Points the link at the host's present agent. Returns the variable for a new pane."""
        socket = os.environ.get(_VARIABLE)
        if not socket or sys.platform == "win32":
            return {}
        try:
            if len(os.fsencode(self._link)) > _LONGEST_SOCKET_PATH:
                self._link = new_folder(prefix="sweepspace-") / "ssh"
            elif self._link.is_relative_to(app_dir()):
                private_dir(self._link.parent)
            # A client that runs in a pane names a link of ours, which would make a loop.
            while Path(socket).parent == self._link.parent:
                socket = os.readlink(socket)
            new = self._link.with_suffix(".new")
            new.unlink(missing_ok=True)
            new.symlink_to(os.path.abspath(socket))
            new.replace(self._link)
        except OSError as error:
            log.warning("Panes cannot follow the SSH agent: %s", error)
            return {}
        return {_VARIABLE: str(self._link)}
