"""What a program or a page sends without end is cut off, and the cause is named."""

import asyncio
import io
import socket
import sys
from contextlib import suppress

import pytest

from sweepspace_tui.browser import this_pc
from sweepspace_tui.client import machines
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.core.small_files import cut_lines
from sweepspace_tui.sandbox import local
from sweepspace_tui.sandbox.network import streams
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.system import processes
from tests.support.browsers import ref
from tests.support.projects import eventually, write_files
from tests.support.sealing import posix_only


def test_a_long_line_is_cut_and_the_next_is_whole():
    file = io.BytesIO(b"abc\n" + b"x" * 999 + b"\n1234\n\n" + b"y" * 10)
    assert list(cut_lines(file, 4)) == [b"abc\n", b"xxxxx\n", b"1234\n", b"\n", b"yyyyy"]


async def test_only_the_end_of_a_programs_output_is_kept():
    code = "import sys; said = 'x' * 10**6 + input(); sys.stdout.write(said); sys.exit(said)"
    done = await processes.run([sys.executable, "-c", code], stdin=b"end\n", keep=5)
    assert (done.code, done.stdout, len(done.stderr)) == (1, b"xxend", 5)


@pytest.mark.parametrize("why", ["larger than 256 KB", "nests too deeply"])
def test_a_huge_list_of_machines_is_named(why):
    file = machines.machines_file()
    write_files(file.parent, {file.name: "[" * (machines.MAX_BYTES + ("larger" in why))})
    with pytest.raises(FileProblem, match=f"machines.json.*{why}"):
        machines.read_machines()


@posix_only
async def test_a_command_that_prints_without_end_is_ended(project, monkeypatch):
    monkeypatch.setattr(local, "MAX_PRINTED_BYTES", 1000)
    command = "while :; do printf %1000s; sleep 0.05; done"
    async with local.open_sandbox(SandboxSpec(project, project)) as sandbox:
        done = await sandbox.run(command, cwd=project, timeout=60)
    assert done.code
    assert "printed more than" in done.output


async def test_a_connection_past_the_limit_is_refused_until_one_ends(monkeypatch):
    monkeypatch.setattr(streams, "MOST_CONNECTIONS", 1)

    async def greet(client):
        client[1].write(b"hello\n")
        await client[0].read()

    listeners, bound = streams.Listeners(), socket.create_server(("127.0.0.1", 0))
    await listeners.serve(bound, greet)
    writers = []

    async def first_line():
        reader, writer = await asyncio.open_connection(*bound.getsockname())
        writers.append(writer)
        return await reader.readline()

    try:
        assert await first_line() == b"hello\n"
        assert b"503 Sweepspace allows 1 connections" in await first_line()
        writers[0].close()
        while await first_line() != b"hello\n":
            await asyncio.sleep(0.02)
    finally:
        for writer in writers:
            writer.close()
        await listeners.close()


async def test_a_download_without_end_is_cancelled(drive, project, monkeypatch):
    monkeypatch.setattr(this_pc, "MAX_DOWNLOAD_BYTES", 100_000)

    async def answer(client):
        reader, writer = client
        head = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: "
        if b"GET /endless" not in await reader.read(65536):
            writer.write(head + b"text/html\r\n\r\n<a href=/endless>Get</a>")
            return
        writer.write(head + b"application/zip\r\n\r\n")
        with suppress(ConnectionError):
            while True:
                writer.write(bytes(50_000))
                await writer.drain()
                await asyncio.sleep(0.05)
        hung_up.append(True)

    listeners, bound, hung_up = streams.Listeners(), socket.create_server(("127.0.0.1", 0)), []
    await listeners.serve(bound, answer)
    try:
        page = await drive("open", url=f"http://127.0.0.1:{bound.getsockname()[1]}/")
        await drive("click", ref=ref(page, "Get"))
        await eventually(lambda: hung_up and drive.browser.tabs.download)
        assert "Not saved: a download can have" in await drive("download", path="it.zip")
        assert not (project / "it.zip").exists()
    finally:
        await listeners.close()
