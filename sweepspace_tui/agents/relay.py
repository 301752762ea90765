"""Forwards an agent's hooks, or its MCP calls, from stdin to its host's tool server.

    sweepspace-relay.py hook|mcp AGENT

A copy of this file runs as a script, once for each hook, so it imports little and nothing of ours.
It may be named in an agent's own config: outside that agent's pane it does nothing.
"""

import json
import os
import socket
import sys
import threading
from typing import Any

HOOK_SECONDS = 20
_writing = threading.Lock()


def find_grant(agent: str) -> dict[str, Any] | None:
    try:
        with open(os.environ["SWEEPSPACE_DOOR"], "rb") as file:
            grant: dict[str, Any] = json.load(file)
    except (KeyError, OSError, ValueError):
        return None
    # One agent may run another from its shell, and that one is not the pane's.
    return grant if grant["agent"] == agent else None


def post(url: str, token: str, body: bytes, timeout: float | None = None) -> bytes:
    """HTTP/1.0 over a socket: `http.client` takes longer to import than all the rest to run."""
    address, _, path = url.removeprefix("http://").partition("/")
    host, _, port = address.partition(":")
    head = (
        f"POST /{path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n"
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        f"Content-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection((host, int(port)), timeout) as connection:
        connection.sendall(head.encode() + body)
        with connection.makefile("rb") as response:
            headers, _, content = response.read().partition(b"\r\n\r\n")
    if content and b"application/json" not in headers:
        raise ConnectionError(content.decode(errors="replace"))
    return content


def write(line: bytes) -> None:
    with _writing:
        sys.stdout.buffer.write(line + b"\n")
        sys.stdout.buffer.flush()


def relay_hook(grant: dict[str, Any] | None) -> None:
    message = sys.stdin.buffer.read()
    try:
        reply = post(grant["hook_url"], grant["token"], message, HOOK_SECONDS) if grant else b"{}"
    except OSError:
        # These hooks only inform. An agent must go on working without them.
        return
    if reply != b"{}":
        write(reply)


def relay_mcp(grant: dict[str, Any] | None) -> None:
    for line in sys.stdin.buffer:
        if line.strip():
            threading.Thread(target=answer, args=(grant, line)).start()


def answer(grant: dict[str, Any] | None, line: bytes) -> None:
    message = json.loads(line)
    reply: dict[str, Any]
    try:
        if not grant:
            reply = without_tools(message)
        elif content := post(grant["mcp_url"], grant["token"], line):
            write(content)
            return
        else:
            return
    except OSError as error:
        text = f"Sweepspace did not answer ({error}). Go on without its tools."
        reply = {"error": {"code": -32603, "message": text}}
    if "id" in message:
        write(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}).encode())


def without_tools(message: dict[str, Any]) -> dict[str, Any]:
    """Serves an empty tool list, so that the server does not look broken outside Sweepspace."""
    results = {
        "initialize": {
            "protocolVersion": message.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "sweep", "version": "0"},
        },
        "tools/list": {"tools": []},
        "ping": {},
    }
    if message.get("method") in results:
        return {"result": results[message["method"]]}
    return {"error": {"code": -32601, "message": "These tools work only in a Sweepspace pane."}}


if __name__ == "__main__":
    {"hook": relay_hook, "mcp": relay_mcp}[sys.argv[1]](find_grant(sys.argv[2]))
