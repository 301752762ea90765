"""The proxy alone, as any system runs it, and the registries that it leaves open."""

import asyncio
import base64
import socket

import pytest

from sweepspace_tui.sandbox.network.proxy import serve_proxy
from sweepspace_tui.sandbox.network.registries import Registries
from sweepspace_tui.sandbox.network.requests import Request
from sweepspace_tui.sandbox.network.streams import Listeners
from tests.support.projects import write_files
from tests.support.sealing import own_network

SIGN_IN = f"Proxy-Authorization: Basic {base64.b64encode(b'x:word').decode()}\r\n"


@own_network
async def test_each_request_of_a_connection_is_judged():
    heard, listeners = [], Listeners()

    class Caller:
        async def refusal(self, request):
            return "" if request.reads or "/open" in request.url else "Only reads."

    async def site(stream):
        heard.append(head := await stream[0].readuntil(b"\r\n\r\n"))
        if b"Upgrade" in head:
            stream[1].write(b"HTTP/1.1 101 OK\r\nUpgrade: echo\r\nConnection: upgrade\r\n\r\n")
            stream[1].write(await stream[0].readexactly(4))
        else:
            body = await stream[0].readuntil(b"0\r\n\r\n") if b"chunked" in head else b""
            stream[1].write(b"HTTP/1.1 200 OK\r\n\r\n" + body)

    async def listen(handle):
        bound = socket.create_server(("127.0.0.1", 0))
        await listeners.serve(bound, handle)
        return bound.getsockname()[1]

    url = f"http://127.0.0.1:{await listen(site)}"
    port = await listen(lambda stream: serve_proxy(stream, {"word": Caller()}.get))

    def request(start, more="", sign_in=SIGN_IN):
        return f"{start} HTTP/1.1\r\nHost: other.test\r\n{sign_in}{more}\r\n"

    async def send(*texts):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write("".join(texts).encode())
        writer.write_eof()
        answer = await reader.read()
        writer.close()
        return answer.decode()

    assert " 407 " in await send(request(f"GET {url}/", sign_in=""))
    both = await send(request(f"GET {url}/a?b", "Upgrade: h2c\r\n"), request(f"DELETE {url}/a"))
    assert both.startswith("HTTP/1.1 200")
    assert both.endswith("Sweepspace: Only reads.\n")
    for more in ("Content-Length: 1", "Upgrade: echo", "X-HTTP-Method-Override: DELETE"):
        assert " 403 " in await send(request(f"GET {url}/", f"{more}\r\n"), "a")
    for start in ("GET /", "GET ftp://a.test/", "CONNECT a%0d.test:1", "CONNECT a.test:99999"):
        assert " 400 " in await send(request(start))
    assert heard == [f"GET /a?b HTTP/1.1\r\nHost: {url[7:]}\r\nConnection: close\r\n\r\n".encode()]
    chunked = "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n"
    assert "body" in await send(request(f"POST {url}/open", chunked), "4\r\nbody\r\n0\r\n\r\n")
    assert b"Content-Length" not in heard[-1]
    upgrade = request(f"GET {url}/open", "Upgrade: echo\r\nConnection: upgrade\r\n")
    assert (await send(upgrade, "ping")).endswith("\r\n\r\nping")
    await listeners.close()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".config/pip/pip.conf", "[global]\nextra-index-url =\n  https://b.test\n  https://a.test"),
        (
            ".config/uv/uv.toml",
            '[[index]]\nurl = "https://a.test/x"\npublish-url = "https://no.test"',
        ),
        (".npmrc", "\ufeffregistry=https://me:word@A.test/\r\n; registry=https://no.test/\r\n"),
        (".yarnrc", 'registry "https://a.test"\nproxy "https://no.test"'),
        (".yarnrc.yml", "npmScopes:\n  a:\n    npmRegistryServer: https://a.test"),
        (".cargo/config.toml", '[source.a]\nregistry = "sparse+https://a.test/index/"'),
        (".m2/settings.xml", '<s xmlns="https://no.test"><url>https://a.test/m</url></s>'),
        (".gradle/init.d/a.gradle", "maven { url 'https://a.test/m' } \n// url 'https://no.test'"),
        ("GOPROXY", "https://b.test,https://a.test|direct"),
        ("npm_config_registry", "https://a.test"),
    ],
)
def test_a_registry_is_found_in_the_users_settings(home, name, text):
    is_file = name.startswith(".")
    write_files(home, {name: text} if is_file else {})
    registries = Registries({"HOMEPAGE": "https://no.test"} | ({} if is_file else {name: text}))
    hosts = ("a.test", "pypi.org", "no.test")
    assert [registries.serve(Request(host, 443), set()) for host in hosts] == [True, True, False]
    assert not registries.serve(Request("a.test", 22), set())
