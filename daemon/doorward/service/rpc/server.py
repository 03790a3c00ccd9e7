"""The gRPC server on the Unix socket, with standard health and reflection."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import Self
from urllib.parse import quote

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from doorward.clock import Clock
from doorward.errors import DoorwardError
from doorward.service.feed import Feed
from doorward.service.metrics import Metrics
from doorward.service.rpc.admin import AdminService
from doorward.service.rpc.cameras import CameraService
from doorward.service.rpc.events import MAX_SUBSCRIBERS, EventService
from doorward.service.rpc.interceptor import Interceptor
from doorward.service.rpc.watchlist import WatchListService
from doorward.service.status import Status
from doorward.v1 import MAX_MESSAGE_BYTES
from doorward.v1.admin_pb2_grpc import add_AdminServiceServicer_to_server
from doorward.v1.cameras_pb2_grpc import add_CameraServiceServicer_to_server
from doorward.v1.events_pb2_grpc import add_EventServiceServicer_to_server
from doorward.v1.watchlist_pb2_grpc import add_WatchListServiceServicer_to_server

SERVICES = [f"doorward.v1.{name}Service" for name in ("WatchList", "Event", "Camera", "Admin")]
MAX_CALLS = MAX_SUBSCRIBERS + 200
GRACE_SECONDS = 2.0
# One more than the cores, since one is often waiting for the disk. Each may hold a huge photo.
WORKERS = min(len(os.sched_getaffinity(0)) + 1, 8)

_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
]


class RpcServer:
    def __init__(self, status: Status, metrics: Metrics, clock: Clock) -> None:
        self._socket = status.config.socket_file
        self._workers = ThreadPoolExecutor(WORKERS, "call")
        self._feed = Feed(status.watchlist.store.events)
        self._health = health.aio.HealthServicer()
        self._healthy: bool | None = None
        self._server = server = grpc.aio.server(
            interceptors=[Interceptor(metrics)], options=_OPTIONS, maximum_concurrent_rpcs=MAX_CALLS
        )
        watchlist, cameras = status.watchlist, status.cameras
        photos = status.config.analysis_settings()
        add_WatchListServiceServicer_to_server(
            WatchListService(watchlist, cameras, photos, self._workers, metrics), server
        )
        add_EventServiceServicer_to_server(
            EventService(watchlist.store.events, self._feed, metrics, clock), server
        )
        add_CameraServiceServicer_to_server(CameraService(cameras), server)
        add_AdminServiceServicer_to_server(AdminService(status), server)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        standard = [health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(SERVICES + standard, server)

    async def __aenter__(self) -> Self:
        try:
            self._server.add_insecure_port(f"unix:{quote(bytes(self._socket))}")
        except RuntimeError as error:
            raise DoorwardError(
                f"Cannot listen at {self._socket}: choose another path with --socket."
            ) from error
        self._socket.chmod(0o660)
        async with AsyncExitStack() as parts:
            parts.callback(self._workers.shutdown, cancel_futures=True)
            parts.push_async_callback(self._server.stop, GRACE_SECONDS)
            parts.enter_context(
                self._feed
            )  # It closes first, or its streams would use up the grace.
            parts.push_async_callback(self._health.enter_graceful_shutdown)
            await self._server.start()
            self._parts = parts.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._parts.aclose()

    async def set_healthy(self, healthy: bool) -> None:
        if healthy != self._healthy:
            self._healthy = healthy
            answers = health_pb2.HealthCheckResponse
            for service in ("", *SERVICES):
                await self._health.set(service, answers.SERVING if healthy else answers.NOT_SERVING)
