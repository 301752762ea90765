"""A stand-in for the user's terminal, and the multiplexers that the benchmarks run in it."""

import contextlib
import json
import os
import select
import shutil
import subprocess
import sys
import termios
import time
from pathlib import Path
from typing import ClassVar

import psutil
from pyghostty import Terminal

COLUMNS, ROWS = 200, 50
PROMPT = "ready>"
# It stands in for an agent, whose own start would hide what the multiplexer costs.
AGENT = "cat"
_PACKET_BYTES = 1024
now = time.perf_counter


class NeverCame(SystemExit):
    pass


class Outer:
    """Runs a command on a pty, answers its queries, and can read as slowly as a poor link.

    Waiting for one terminal keeps reading all that are open, so that none falls behind.
    """

    _open: ClassVar[dict[int, "Outer"]] = {}

    def __init__(self, argv, folder, env, bytes_per_second=None):
        self._screen = Terminal(COLUMNS, ROWS, 0, fg=(200, 200, 200), bg=(0, 0, 0))
        self._screen.on_reply(self.type)
        self.patience = 120
        self._rate, self._free_at = bytes_per_second, 0.0
        self._pty, far_end = os.openpty()
        termios.tcsetwinsize(far_end, (ROWS, COLUMNS))
        self.started = now()
        self.process = subprocess.Popen(
            argv, cwd=folder, env=env, preexec_fn=lambda: os.login_tty(far_end), pass_fds=[far_end]
        )
        os.close(far_end)
        self._open[self._pty] = self

    def type(self, data):
        os.write(self._pty, data)

    def packets(self, seconds):
        """Yields what arrives, and when."""
        deadline = now() + seconds
        while now() < deadline:
            if self._rate:
                time.sleep(max(self._free_at - now(), 0))
            ready = select.select(self._open, [], [], max(deadline - now(), 0))[0]
            if self._pty in ready:
                data = os.read(self._pty, _PACKET_BYTES if self._rate else 1 << 16)
                arrived = now()
                if self._rate:
                    self._free_at = arrived + len(data) / self._rate
                self._screen.feed(data)
                yield data, arrived
            elif ready:
                self._open[ready[0]]._screen.feed(os.read(ready[0], 1 << 16))

    def rest(self, seconds):
        for _ in self.packets(seconds):
            pass

    def time_of_byte(self, byte):
        return self._first(lambda data: byte in data, byte)

    def time_of_text(self, *texts):
        return self._first(lambda _: all(map(self._screen.text().__contains__, texts)), texts)

    def hang_up(self):
        del self._open[self._pty]
        os.close(self._pty)
        self.process.wait(120)

    def _first(self, found, what):
        for data, arrived in self.packets(self.patience):
            if found(data):
                return arrived
        raise NeverCame(f"{what!r} never came. The screen:\n{self._screen.text()}")


class Multiplexer:
    """One session in a scratch folder, with a home of its own."""

    def __init__(self, scratch: Path):
        self.folder = scratch / "project"
        self.folder.mkdir(parents=True)
        (scratch / ".bashrc").write_text(f"PS1='{PROMPT} '\nunset HISTFILE\n")
        (scratch / ".bash_profile").write_text(". ~/.bashrc\n")
        self.env = {
            "HOME": str(scratch),
            "TMUX_TMPDIR": str(scratch),
            "PATH": "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
            # A first start would otherwise download tools while it is being measured.
            "HTTPS_PROXY": "http://127.0.0.1:9",
        }
        self.outer = None

    def call(self, *words, **options):
        argv = [*self.program, *words]
        return subprocess.check_output(argv, cwd=self.folder, env=self.env, text=True, **options)

    def attach(self, bytes_per_second=None):
        """Returns the seconds until the prompt shows."""
        self.outer = Outer(
            [*self.program, *self.attaching], self.folder, self.env, bytes_per_second
        )
        return self.outer.time_of_text(PROMPT) - self.outer.started

    def settle(self):
        """Waits until the work that follows a start is over, for three seconds at most."""
        processes, calm = self.processes(), 0
        for _ in range(15):
            before = cpu_seconds(processes)
            self.outer.rest(0.2)
            calm = calm + 1 if cpu_seconds(processes) - before < 0.004 else 0
            if calm == 3:
                break

    def detach(self):
        if self.outer:
            self.outer.hang_up()
            self.outer = None

    def stop(self):
        self.detach()
        # It fails if the session has been stopped already.
        with contextlib.suppress(subprocess.CalledProcessError):
            self.call(*self.stopping, stderr=subprocess.DEVNULL)

    def processes(self):
        """The server and the client, without the programs in the panes."""
        return [psutil.Process(self.server_pid()), psutil.Process(self.outer.process.pid)]


class Tmux(Multiplexer):
    program, attaching, new_tab = ("tmux", "-f", os.devnull), ("attach",), b"\x02c"
    name, stopping = "tmux", ("kill-server",)

    def begin(self, scripts=()):
        limit = ("set", "-g", "history-limit", "10000", ";")
        self.call(*limit, "new", "-d", "-x", str(COLUMNS), "-y", str(ROWS))
        for script in scripts:
            self.add_pane("sh", "-c", script)

    def add_pane(self, *argv):
        self.call("split-window", "-d", *argv, ";", "select-layout", "tiled")

    def add_agent(self):
        self.add_pane(AGENT)

    def server_pid(self):
        return int(self.call("display", "-p", "#{pid}"))


class Sweepspace(Multiplexer):
    program, attaching, new_tab = (sys.executable, "-P", "-m", "sweepspace_tui"), (), b"\x1ct"
    name, stopping = "Sweepspace", ("stop",)

    def begin(self, scripts=()):
        self.call("pane", "new")
        for script in scripts:
            self.add_pane("sh", "-c", script)

    def add_pane(self, *argv):
        self.call("pane", "new", *(("--", *argv) if argv else ()))

    def describe_agent(self):
        """Call it before `begin`."""
        app = self.folder.parent / "app"
        (app / "agents").mkdir(parents=True)
        (app / "agents/plain.yaml").write_text(f"title: Plain\ncommand: {AGENT}\n")
        self.env["SWEEPSPACE_HOME"] = str(app)

    def add_agent(self):
        self.call("pane", "new", "--agent", "plain")

    def server_pid(self):
        return json.loads(self.call("status", "--json"))["pid"]


class OptionalPeer(Multiplexer):
    """Found on the PATH. Its server may be several processes."""

    def __init__(self, scratch: Path):
        super().__init__(scratch)
        self.program = (shutil.which(self.name),)
        self.env["XDG_RUNTIME_DIR"] = self.env["TMPDIR"] = str(scratch)

    def processes(self):
        client = psutil.Process(self.outer.process.pid)
        return [*(it for it in self._all() if it != client and it.exe() == client.exe()), client]

    def stop(self):
        # cmux's panes outlive its server, and its client outlives its terminal.
        while left := self._all():
            for process in left:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        self.detach()

    def _all(self):
        """The processes of this session, known by its scratch home."""
        found = psutil.process_iter(["environ"])
        return [it for it in found if (it.info["environ"] or {}).get("HOME") == self.env["HOME"]]


class Cmux(OptionalPeer):
    name, source = "cmux", "uv tool install cmux"
    attaching = ("attach",)

    def begin(self, scripts=()):
        self.call("server", "ensure")
        first = self._make("workspace", "create")["pane_id"]
        panes = [first]
        for number, script in enumerate(scripts):
            beside, side = ((0, "--right"), (0, "--down"), (1, "--down"))[number]
            made = self._make("pane", panes[beside], "split", side)
            panes.append(made["pane_id"])
            self.call("terminal", made["terminal_id"], "write", "--text", f"sh -c '{script}'\r")
        self.call("pane", first, "focus")

    def _make(self, *words):
        return json.loads(self.call(*words, "--json"))["value"]


class Zellij(OptionalPeer):
    name, source = "zellij", "micromamba install -c conda-forge zellij"
    attaching = ()

    def begin(self, scripts=()):
        """The session starts with `attach`."""
        folder = self.folder.parent / ".config/zellij"
        (folder / "layouts").mkdir(parents=True)
        (folder / "config.kdl").write_text("show_startup_tips false\nshow_release_notes false\n")
        self.env["ZELLIJ_CONFIG_DIR"] = str(folder)
        if scripts:
            a, b, c = (f'pane command="sh" {{ args "-c" {json.dumps(it)}; }}' for it in scripts)
            halves = f"pane {{ pane focus=true; {a}; }}; pane {{ {b}; {c}; }};"
            layout = f'layout {{ pane split_direction="vertical" {{ {halves} }}; }}\n'
            (folder / "layouts/default.kdl").write_text(layout)


def cpu_seconds(processes):
    if sys.platform == "linux":
        # Each process's own CPU clock, which is finer than the ticks in /proc.
        return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)
    return sum(sum(process.cpu_times()[:2]) for process in processes)
