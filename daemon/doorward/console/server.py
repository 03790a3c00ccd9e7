"""The console's HTTP server."""

import os
import ssl
from collections.abc import Sequence
from contextlib import AsyncExitStack

from aiohttp import web

from doorward.console.gateway import Gateway
from doorward.console.guards import add_headers, guard
from doorward.console.routes import Routes
from doorward.errors import DoorwardError

_GRACE_SECONDS = 1.0


class ConsoleServer:
    """Serves the page, and passes its calls on to the daemon at `grpc_target`.

    It answers to bare addresses, `localhost`, `host` and the names in `allowed_hosts`.
    """

    def __init__(
        self,
        grpc_target: str,
        host: str,
        port: int,
        *,
        tls: ssl.SSLContext | None,
        allowed_hosts: Sequence[str],
    ) -> None:
        self._target = grpc_target
        self._host, self._port, self._tls = host, port, tls
        self._names = [host, *allowed_hosts]
        self._parts = AsyncExitStack()

    @property
    def url(self) -> str:
        """With the real port, once it has started. A name stands in for "every address"."""
        host = next((name for name in self._names if name not in ("0.0.0.0", "::")), self._host)
        host = f"[{host}]" if ":" in host else host
        return f"{'https' if self._tls else 'http'}://{host}:{self._port}"

    async def start(self) -> None:
        async with AsyncExitStack() as parts:
            gateway = Gateway(self._target)
            parts.push_async_callback(gateway.close)
            runner = web.AppRunner(
                self._application(Routes(gateway)),
                access_log=None,
                auto_decompress=False,  # The size that a request states is then its real one.
                handler_cancellation=True,
                shutdown_timeout=_GRACE_SECONDS,
            )
            await runner.setup()
            parts.push_async_callback(runner.cleanup)
            await self._listen(runner)
            self._parts = parts.pop_all()

    async def close(self) -> None:
        await self._parts.aclose()

    def _application(self, routes: Routes) -> web.Application:
        app = web.Application(middlewares=[guard(self._names)])
        app.add_routes(routes.table())
        app.on_response_prepare.append(add_headers)
        app.on_shutdown.append(routes.hang_up)
        return app

    async def _listen(self, runner: web.AppRunner) -> None:
        try:
            await web.TCPSite(runner, self._host, self._port, ssl_context=self._tls).start()
        except OSError as error:
            # asyncio's own text repeats the address. A failed look-up has a negative number.
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise DoorwardError(
                f"Cannot serve the console at {self.url} ({cause or error}): "
                "choose another address with --console, or turn it off with --console off."
            ) from error
        self._port = runner.addresses[0][1]
