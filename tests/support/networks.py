"""Stand-ins on loopback for a company's proxy and for a server with its certificate."""

import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.sealing import needs


@contextmanager
def serving(answer, tls=None):
    """Yields a server's address. `answer(path, body)` gives each request's status and text."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, text = answer(
                self.path, self.rfile.read(int(self.headers["Content-Length"] or 0))
            )
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(text.encode())

        do_POST = do_CONNECT = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def proxy(monkeypatch):
    """The address of a proxy that refuses everything, and a list of what it was asked for."""
    monkeypatch.delenv("NO_PROXY", raising=False)
    asked = []
    with serving(lambda path, _: asked.append(path) or (502, "")) as url:
        yield url, asked


@pytest.fixture
def company(home):
    """A company's root certificate in `~/certs`, and a server's context that it has signed."""
    program, folder = needs("openssl", "install OpenSSL"), home / "certs"
    folder.mkdir()
    for name, more in {
        "root": "-addext keyUsage=keyCertSign",
        "site": "-CA root.pem -CAkey root.key -addext subjectAltName=IP:127.0.0.1"
        " -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth",
    }.items():
        words = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
            f" -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        )
        subprocess.run([program, *words.split()], cwd=folder, check=True, capture_output=True)
    subprocess.run([program, "rehash", "."], cwd=folder, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem", folder / "site.key")
    return folder / "root.pem", context
