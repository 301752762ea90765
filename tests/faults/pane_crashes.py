"""Kills a host during the turns of an agent in a pane, and during their undo."""

import threading

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import ask, stop_host
from tests.faults.callers import Caller
from tests.faults.kills import Kills
from tests.support.crew import commit
from tests.support.projects import git, write_files

AGENT = {
    "shell_tools": ["Bash"],
    "hooks": {
        "Prompt": {"is": "prompt"},
        "Before": {"is": "pre-edit"},
        "After": {"is": "post-tool"},
        "Stop": {"is": "stop"},
    },
}
"""What the fake agent's file needs."""
FILES = [f"f{number}" for number in range(100)]
# No commit holds these, so only a checkpoint can bring them back.
UNCOMMITTED = {"f0": "edited by the user\n", "notes": "untracked\n", "ignored/data": "ignored\n"}


class PaneCrashes(Kills):
    AIMS = {"a pane's turn": 0.5, "undo": 0.25}

    def _set_up(self):
        commit(self._project, dict.fromkeys(FILES, "old\n") | {".gitignore": "ignored/\n"})
        write_files(self._project, UNCOMMITTED)
        self._original, self._status = self._files(), git(self._project, "status", "--porcelain")
        self._ask, self._known, self._listed = Caller(self._project), set(), set()

    def _files(self):
        paths = (it for it in self._project.rglob("*") if ".git" not in it.parts and it.is_file())
        return {str(it.relative_to(self._project)): it.read_text() for it in paths}

    def _checkpoints(self):
        """Those since the last check, newest first."""
        return [it["id"] for it in ask(self._project, "undo.list") if it["id"] not in self._known]

    def _keep_busy(self, aim, killed):
        call, reached = self._ask, threading.Event()

        def tell(pane, line):
            call("pane.send", pane_id=pane, text=f"{line}\r", enter=False)

        def work():
            place = {"command": [], "folder": str(self._project), "focus": False, "size": None}
            panes = [it["id"] for it in call("pane.list")]
            pane = panes[0] if panes else call("pane.new", agent="fake", **place)
            for line in ("state idle", "hook Prompt c", "state working"):
                tell(pane, line)
            tell(pane, f"call echo more | tee -a {' '.join(FILES)} new >/dev/null; rm notes")
            if aim != "undo":
                reached.set()
            for line in ("call rm -r ignored", "hook Stop c", "state idle"):
                tell(pane, line)
            while not (new := {it["id"] for it in call("undo.list")} - self._known):
                killed.wait(0.1)
            self._listed |= new
            if aim == "undo":
                reached.set()
                done = call("undo.restore", id=max(new), paths=[], everything=True, overwrite=False)
                self._listed.add(done["checkpoint"])
            killed.wait()

        return [work], reached.is_set

    def _check_restart(self):
        """Undoing what is listed, newest first, must bring back every byte."""
        changed = self._files() != self._original
        new = self._checkpoints()
        assert self._listed <= self._known | set(new)
        for number in new:
            done = ask(
                self._project, "undo.restore", id=number, paths=[], everything=True, overwrite=True
            )
            assert not done["clashes"], done
        assert self._files() == self._original, new
        assert git(self._project, "status", "--porcelain") == self._status
        self._known |= set(self._checkpoints())
        self.tally["that left changes, which undo took back"] += changed

    def _finish(self):
        stop_host(HostFiles(self._project))
        self._check_remains(everything=False)
