"""What the page can ask for: its own files, calls, streams, and the session's cookie."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import WSCloseCode, hdrs, web
from aiohttp.typedefs import Handler
from grpc import StatusCode

from doorward.console.failure import Failure
from doorward.console.gateway import Gateway, to_json
from doorward.console.streams import Streams
from doorward.v1 import HEARTBEAT_SECONDS, MAX_MESSAGE_BYTES

MAX_BODY_BYTES = MAX_MESSAGE_BYTES * 4 // 3  # Photos come in base64.
LARGE_BODIES = 2  # In memory at once. The others wait unread.
READ_SECONDS = 120
SMALL_BODY_BYTES = 64 * 2**10  # The most that is read from someone who has not signed in.

_PAGE = Path(__file__).with_name("page")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Routes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._sockets: set[web.WebSocketResponse] = set()
        self._large_bodies = asyncio.Semaphore(LARGE_BODIES)

    def table(self) -> list[web.RouteDef]:
        files = [path for path in _PAGE.rglob("*") if path.suffix in _TYPES]
        return [
            web.get("/", _file(_PAGE / "index.html")),
            *(web.get(f"/{path.relative_to(_PAGE)}", _file(path)) for path in files),
            web.post("/api/SignIn", self._sign_in),
            web.post("/api/SignOut", self._sign_out),
            web.post("/api/{method}", self._call),
            web.get("/streams", self._streams),
        ]

    async def hang_up(self, _: web.Application) -> None:
        closings = [socket.close(code=WSCloseCode.GOING_AWAY) for socket in self._sockets]
        await asyncio.gather(*closings)

    async def _sign_in(self, request: web.Request) -> web.Response:
        """The session's token goes where the page's scripts cannot read it."""
        async with self._fields(request) as given:
            fields = {"secret": given.get("secret", ""), "clientAddress": request.remote}
            session = await self._gateway.call("SignIn", fields, token="")
        response = _json({"caller": to_json(session.caller)})
        secure = request.headers[hdrs.ORIGIN].startswith("https:")
        response.set_cookie(
            _cookie(request), session.session_token, httponly=True, samesite="Strict", secure=secure
        )
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        response = _json(to_json(await self._gateway.call("SignOut", {}, _token(request))))
        response.del_cookie(_cookie(request))
        return response

    async def _call(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info["method"]
        async with self._fields(request) as fields:
            if not self._gateway.gives_file(name):
                return _json(to_json(await self._gateway.call(name, fields, _token(request))))
        response = web.StreamResponse()
        try:
            async with aclosing(self._gateway.stream(name, fields, _token(request))) as pieces:
                async for piece in pieces:
                    await response.prepare(request)  # Not sooner, so that a refusal is an error.
                    await response.write(piece.data)
        except Failure:
            if not (response.prepared and request.transport):
                raise
            request.transport.abort()  # Half a file must not look whole.
        return response

    async def _streams(self, request: web.Request) -> web.WebSocketResponse:
        await self._check_session(request)
        socket = web.WebSocketResponse(
            timeout=1,
            heartbeat=4 * HEARTBEAT_SECONDS,
            compress=False,  # It is mostly JPEGs.
            max_msg_size=SMALL_BODY_BYTES,
        )
        await socket.prepare(request)
        self._sockets.add(socket)
        try:
            await Streams(self._gateway, socket, _token(request)).serve()
        finally:
            self._sockets.remove(socket)
        return socket

    async def _check_session(self, request: web.Request) -> None:
        await self._gateway.call("GetCaller", {}, _token(request))

    @asynccontextmanager
    async def _fields(self, request: web.Request) -> AsyncIterator[dict[str, Any]]:
        size = request.content_length
        if size is None or size > MAX_BODY_BYTES:
            raise Failure(
                StatusCode.INVALID_ARGUMENT,
                f"A request must state its size, and hold at most {MAX_BODY_BYTES >> 20} MiB.",
                status=web.HTTPRequestEntityTooLarge.status_code,
            )
        if size <= SMALL_BODY_BYTES:
            yield await _read(request, size)
        else:
            await self._check_session(request)
            async with self._large_bodies:
                yield await _read(request, size)


async def _read(request: web.Request, size: int) -> dict[str, Any]:
    try:
        async with asyncio.timeout(READ_SECONDS):
            return msgspec.json.decode(await request.content.readexactly(size), type=dict[str, Any])
    except TimeoutError:
        raise Failure(StatusCode.INVALID_ARGUMENT, "The upload stalled: try again.") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError, EOFError):
        raise Failure(StatusCode.INVALID_ARGUMENT, "Send one JSON object.") from None


def _file(path: Path) -> Handler:
    headers = {"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8", "Cache-Control": "no-cache"}

    async def serve(_: web.Request) -> web.FileResponse:
        return web.FileResponse(path, headers=headers)

    return serve


def _json(fields: dict[str, Any]) -> web.Response:
    return web.Response(body=msgspec.json.encode(fields), content_type="application/json")


def _cookie(request: web.Request) -> str:
    """Browsers share cookies among a host's ports, and two daemons must not share a session."""
    return f"doorward-{hashlib.sha256(request.host.encode(errors='replace')).hexdigest()[:8]}"


def _token(request: web.Request) -> str:
    return request.cookies.get(_cookie(request), "")
