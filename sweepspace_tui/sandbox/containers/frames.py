"""Messages between the host and a program in the container: two sizes, JSON, then bytes."""

import json
import struct
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

SIZES = struct.Struct("!II")

Handler = Callable[..., Any]
"""Takes `data` first if any was sent, then named arguments. Returns JSON's types, or bytes."""

_writing = threading.Lock()


class Refused(Exception):
    """A request that cannot be met. Its message is for the model or the user."""


def packed(head: Mapping[str, Any], data: bytes = b"") -> bytes:
    text = json.dumps(head).encode()
    return SIZES.pack(len(text), len(data)) + text + data


def send(head: Mapping[str, Any], data: bytes = b"") -> None:
    with _writing:
        sys.stdout.buffer.write(packed(head, data))
        sys.stdout.buffer.flush()


def serve(handlers: Mapping[str, Handler], silence: float) -> None:
    """Returns when the host has hung up, or has said nothing for `silence` seconds."""
    heard, over = [time.monotonic()], threading.Event()

    def answer(head: dict[str, Any], data: bytes) -> None:
        try:
            result = handlers[head["do"]](*([data] if head["data"] else []), **head["with"])
            reply = {"data": True} if isinstance(result, bytes) else {"result": result}
        except Exception as error:
            result, reply = None, {"error": getattr(error, "strerror", None) or str(error)}
        if "id" in head:
            send({"id": head["id"], **reply}, result if isinstance(result, bytes) else b"")

    def listen() -> None:
        try:
            with open(0, "rb", closefd=False) as source:
                while sizes := source.read(SIZES.size):
                    text, data = (source.read(size) for size in SIZES.unpack(sizes))
                    head, heard[0] = json.loads(text), time.monotonic()
                    if "id" in head:
                        threading.Thread(target=answer, args=(head, data), daemon=True).start()
                    elif head:
                        # What needs no answer keeps its order.
                        answer(head, data)
                    else:
                        # A beat is echoed, or the host's read would time out.
                        send({"id": None})
        finally:
            over.set()

    threading.Thread(target=listen, daemon=True).start()
    while not over.wait(1) and time.monotonic() - heard[0] < silence:
        pass
