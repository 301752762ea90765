"""ConPTY panes, the real client's console, the named pipe between them, and open files."""

import asyncio
import concurrent.futures
import contextlib
import json
import os
import re
import shutil
import sys
import threading

import pytest

from sweepspace_tui.store.user_files import write_atomically
from sweepspace_tui.system.channel import Channel, new_address
from sweepspace_tui.system.channel_server import caller_pid, listen
from sweepspace_tui.system.pty import Pty, default_shell
from sweepspace_tui.system.trees import ProcessTree
from tests.support.projects import eventually, write_files
from tests.support.sealing import not_under_wine, windows_only
from tests.support.window import ENTER, PREFIX, SWEEPSPACE

pytestmark = windows_only

AWKWARD = ["a&echo hi", "%OS%", 'say "so"', "", "ends\\ in\\", "naïve 鍵"]
LAYOUT = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|[\r\n]")
RECORD = "import json, sys; json.dump(sys.argv[1:], open('arguments', 'w')); sys.exit(3)"


class Program:
    def __init__(self, argv, folder):
        self.pty = Pty(argv, folder, os.environ, (80, 24))
        self.tree = ProcessTree()
        self.tree.adopt(self.pty.pid)
        self.output, self.code = b"", asyncio.get_running_loop().create_future()
        self.pty.listen(self._take, self.code.set_result)

    def _take(self, data):
        self.output += data
        if b"\x1b[c" in data:
            self.pty.write(b"\x1b[?61c")

    async def prints(self, text):
        """The console may wrap a line anywhere, and move the cursor between any two letters."""
        await eventually(lambda: text.encode() in LAYOUT.sub(b"", self.output))


@pytest.fixture
def start(folder):
    started = []
    yield lambda *argv: started.append(Program(argv, folder)) or started[-1]
    for program in started:
        program.pty.close()
        program.tree.end()


async def test_arguments_and_the_exit_code_arrive_whole(start, folder):
    assert await start(sys.executable, "-c", RECORD, *AWKWARD).code == 3
    assert json.loads((folder / "arguments").read_text()) == AWKWARD


async def test_a_program_named_like_the_start_of_a_path_does_not_run_instead(start, folder):
    (folder / "my tools").mkdir()
    shutil.copy(os.environ["COMSPEC"], folder / "my tools" / "shell.exe")
    shutil.copy(shutil.which("hostname"), folder / "my.exe")
    assert await start("./my tools/shell", "/c", "exit", "5").code == 5


async def test_an_npm_shim_starts_without_cmd(start, folder, monkeypatch):
    shim = '@ECHO off\r\nSET dp0=%~dp0\r\n"%dp0%\\node_modules\\tool\\tool.exe"   %*\r\n'
    write_files(folder, {"npm/tool": "#!/bin/sh\n", "npm/tool.cmd": shim})
    # A copy of a virtual environment's launcher finds Python by the file above it.
    tool = folder / "npm/node_modules/tool/tool.exe"
    tool.parent.mkdir(parents=True)
    shutil.copy(sys.executable, tool)
    shutil.copy(os.path.join(sys.prefix, "pyvenv.cfg"), tool.parent.parent)
    monkeypatch.setenv("PATH", str(folder / "npm"), prepend=os.pathsep)
    assert await start("tool", "-c", RECORD, *AWKWARD).code == 3
    assert json.loads((folder / "arguments").read_text()) == AWKWARD


async def test_a_batch_file_gets_no_argument_that_cmd_would_run(start, folder):
    write_files(folder, {"build.cmd": "@exit %1\r\n"})
    assert await start("./build", "4").code == 4
    with pytest.raises(ValueError, match="batch file"):
        start("./build", "4&calc")


async def test_the_last_output_comes_before_the_exit(start):
    program = start(sys.executable, "-c", "for n in range(200): print('line', n)")
    await program.code
    assert b"line 199" in program.output


@not_under_wine("ResizePseudoConsole")
async def test_a_program_learns_its_new_size(start):
    script = "import os; input('ready'); print('size %dx%d' % tuple(os.get_terminal_size()))"
    program = start(sys.executable, "-c", script)
    await program.prints("ready")
    program.pty.resize((100, 30))
    program.pty.write(b"\r")
    await program.prints("100x30")


def test_powershell_is_the_shell_where_there_is_one(folder, monkeypatch):
    write_files(folder, {"old/powershell.exe": "", "new/pwsh.exe": ""})
    monkeypatch.setenv("PATH", "")
    assert default_shell() == [os.environ["COMSPEC"]]
    for name in ("old/powershell.exe", "new/pwsh.exe"):
        monkeypatch.setenv("PATH", os.environ["PATH"] + os.pathsep + str((folder / name).parent))
        assert default_shell() == [str(folder / name), "-NoLogo"]


RAW = """
import json
from sweepspace_tui.system import console
before, typed = console._mode(0), b""
with console.raw_console():
    console.write_console(f"{console.has_console()} {console.console_size()} 鍵 ready".encode())
    for data in console.console_input():
        typed += data
        if typed.endswith(b"."):
            break
json.dump([typed.decode(), console._mode(0) == before], open("typed", "w"))
"""


async def test_the_raw_console_passes_every_key_and_is_put_back(start, folder):
    program = start(sys.executable, "-c", RAW)
    await program.prints("ready")
    assert "True (80, 24) 鍵".encode() in program.output
    keys = "é鍵\x1a\t\r."
    program.pty.write(keys.encode())
    assert await program.code == 0
    assert json.loads((folder / "typed").read_text()) == [keys, True]


async def test_the_real_client_attaches_from_a_console(start, sweepspace, folder):
    sweepspace.run(folder, "pane", "new", "--", os.environ["COMSPEC"])
    program = start(*SWEEPSPACE)
    await program.prints("Agents")
    program.pty.write(b"echo typed> typed\r")
    await eventually((folder / "typed").exists)
    await asyncio.to_thread(sweepspace.run, folder, "stop")
    assert await program.code == 0


def test_keys_reach_a_pane_and_it_is_there_at_the_next_attach(sweepspace, folder):
    sweepspace.run(folder, "pane", "new", "--", os.environ["COMSPEC"])
    first = sweepspace.open(folder, size=(200, 50))
    first.sees("shop>")
    first.press("echo é-%COLORTERM%", ENTER)
    first.sees("é-truecolor")
    first.press(PREFIX, "d")
    assert first.exit_status() == 0
    sweepspace.open(folder).sees("é-truecolor")


def test_ctrl_c_interrupts_the_program_in_a_pane(sweepspace, folder):
    script = "import time; print('ready'); time.sleep(600)"
    sweepspace.run(folder, "pane", "new", "--", sys.executable, "-c", script)
    sweepspace.run(folder, "pane", "wait", "1", "--text", "ready", "--timeout", "60")
    sweepspace.run(folder, "pane", "send", "1", "\x03")
    sweepspace.run(folder, "pane", "wait", "1", "--state", "exited", "--timeout", "60")


async def test_many_callers_at_once_get_large_messages_through_the_pipe(tmp_path):
    callers, message = [], os.urandom(1 << 20)

    class Echo(asyncio.Protocol):
        def connection_made(self, transport):
            callers.append(caller_pid(transport))
            self.data_received = transport.write

    def call():
        with contextlib.closing(Channel(address)) as channel:
            channel.write(message)
            answer = b""
            while len(answer) < len(message):
                answer += channel.read(60)
            with pytest.raises(TimeoutError):
                channel.read(0.01)
            return answer == message

    address, loop = new_address(tmp_path), asyncio.get_running_loop()
    stop = await listen(address, Echo)
    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        assert all(await asyncio.gather(*(loop.run_in_executor(pool, call) for _ in range(12))))
    stop()
    assert callers == [os.getpid()] * 12


def test_a_file_is_saved_once_its_reader_lets_go(tmp_path):
    file = tmp_path / "settings.yaml"
    file.write_bytes(b"old")
    threading.Timer(0.2, file.open("rb").close).start()
    write_atomically(file, b"new")
    assert file.read_bytes() == b"new"
