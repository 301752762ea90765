"""Holds the WebSocket messages of a page's workers, which Playwright's routes do not reach."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from typing import Any

from playwright.async_api import CDPSession, Error

WORKER_KINDS = ("worker", "shared_worker", "service_worker")
_BINDING = "askSweepspace"
_HOLD = """(() => {
  const { send, close } = WebSocket.prototype
  const waiting = new Map(), queues = new WeakMap()
  const inTurn = (socket, step) =>
    void queues.set(socket, Promise.resolve(queues.get(socket)).then(step).catch(reportError))
  let count = 0
  globalThis.answerFromSweepspace = (id, yes) => (waiting.get(id)(yes), waiting.delete(id))
  WebSocket.prototype.send = function (data) {
    if (this.readyState !== WebSocket.OPEN) return send.call(this, data)
    const isBinary = data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data)
    const message = isBinary ? new Blob([data]) : String(data)
    inTurn(this, async () => {
      const text = isBinary ? await message.text() : message.toWellFormed(), id = ++count
      const answer = new Promise((resolve) => waiting.set(id, resolve))
      askSweepspace(JSON.stringify([id, this.url, text]))
      if (await answer) send.call(this, message)
    })
  }
  WebSocket.prototype.close = function (...how) {
    inTurn(this, () => close.apply(this, how))
  }
})()"""


class WorkerSockets:
    def __init__(self, cdp: CDPSession, allows: Callable[[str, str], Awaitable[bool]]) -> None:
        """`cdp` is the browser's own session. `allows` judges an address and a message."""
        self._cdp, self._allows, self._ids = cdp, allows, count(1)

    async def attach(self, target_id: str) -> None:
        with suppress(Error):
            # Playwright would drop the messages of a flat session that it did not open.
            attached = await self._cdp.send(
                "Target.attachToTarget", {"targetId": target_id, "flatten": False}
            )
            session = attached["sessionId"]
            await self._send(session, "Runtime.enable")
            await self._send(session, "Runtime.addBinding", name=_BINDING)

    async def receive(self, event: dict[str, Any]) -> None:
        """Takes CDP's `Target.receivedMessageFromTarget`."""
        message, session = json.loads(event["message"]), event["sessionId"]
        if message.get("method") == "Runtime.executionContextCreated":
            # A service worker gets a new one each time that it wakes.
            await self._send(session, "Runtime.evaluate", expression=_HOLD)
        elif message.get("method") == "Runtime.bindingCalled":
            number, address, text = json.loads(message["params"]["payload"])
            answer = json.dumps([number, await self._allows(address, text)])
            await self._send(
                session, "Runtime.evaluate", expression=f"answerFromSweepspace(...{answer})"
            )

    async def _send(self, session: str, method: str, **params: object) -> None:
        message = json.dumps({"id": next(self._ids), "method": method, "params": params})
        with suppress(Error):
            await self._cdp.send(
                "Target.sendMessageToTarget", {"sessionId": session, "message": message}
            )
