"""All of a page's streams on one WebSocket, since a browser gives a host only six connections.

The page sends `{"id", "method", "request", "latest"}` to open a stream, `{"id", "ready": true}`
to take the next message of a `latest` one, and `{"id"}` to close one. It gets `{"id", "message"}`
and at the end `{"id", "failure"}`, where the failure is null if the stream ran out.
"""

import asyncio
from contextlib import aclosing, suppress
from typing import Any

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web
from grpc import StatusCode

from doorward.console.failure import Failure
from doorward.console.gateway import Gateway, to_json

MAX_STREAMS = 100


class _Order(msgspec.Struct):
    id: int
    method: str = ""
    request: dict[str, Any] = {}
    # Drop what comes while the page is busy, so that previews on a slow link delay no alert.
    latest: bool = False
    ready: bool = False


class Streams:
    def __init__(self, gateway: Gateway, socket: web.WebSocketResponse, token: str) -> None:
        self._gateway, self._socket, self._token = gateway, socket, token
        self._relays: dict[int, asyncio.Task[None]] = {}
        self._busy: set[int] = set()

    async def serve(self) -> None:
        """Returns when the socket closes, with every stream cancelled."""
        try:
            async for frame in self._socket:
                if frame.type is WSMsgType.TEXT:
                    await self._obey(msgspec.json.decode(frame.data, type=_Order))
        except msgspec.DecodeError:
            await self._socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
        finally:
            for relay in self._relays.values():
                relay.cancel()

    async def _obey(self, order: _Order) -> None:
        self._busy.discard(order.id)
        if order.ready:
            return
        if relay := self._relays.pop(order.id, None):
            relay.cancel()
        if not order.method:
            return
        if len(self._relays) < MAX_STREAMS:
            self._relays[order.id] = asyncio.create_task(self._relay(order))
        else:
            sentence = f"A page may have {MAX_STREAMS} streams open: close some first."
            await self._send(order, failure=Failure(StatusCode.RESOURCE_EXHAUSTED, sentence).json())

    async def _relay(self, order: _Order) -> None:
        ending = None
        messages = self._gateway.stream(order.method, order.request, self._token)
        try:
            async with aclosing(messages):
                async for message in messages:
                    if order.id in self._busy:
                        continue
                    if order.latest:
                        self._busy.add(order.id)
                    await self._send(order, message=to_json(message))
        except Failure as failure:
            ending = failure.json()
        del self._relays[order.id]
        await self._send(order, failure=ending)

    async def _send(self, order: _Order, **fields: object) -> None:
        with suppress(ConnectionError):  # `serve` sees the socket close, and ends the rest.
            frame = msgspec.json.encode({"id": order.id, **fields})
            await self._socket.send_frame(frame, WSMsgType.TEXT)
