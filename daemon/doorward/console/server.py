"""The console's HTTP server."""

import os
import ssl
from collections.abc import Sequence
from contextlib import AsyncExitStack

from aiohttp import web

from doorward.errors import DoorwardError


class ConsoleServer:
    def __init__(
        self,
        grpc_target: str,
        host: str,
        port: int,
        *,
        tls: ssl.SSLContext | None,
        allowed_hosts: Sequence[str],
    ) -> None:
        self._host, self._port, self._tls = host, port, tls
        self._parts = AsyncExitStack()

    @property
    def url(self) -> str:
        host = f"[{self._host}]" if ":" in self._host else self._host
        return f"{'https' if self._tls else 'http'}://{host}:{self._port}"

    async def start(self) -> None:
        runner = web.AppRunner(web.Application())
        await runner.setup()
        self._parts.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, self._host, self._port, ssl_context=self._tls).start()
        except OSError as error:
            await self.close()
            raise DoorwardError(
                f"Cannot serve the console at {self.url} ({os.strerror(error.errno or 0)}): "
                "choose another address with --console."
            ) from error
        self._port = runner.addresses[0][1]

    async def close(self) -> None:
        await self._parts.aclose()
