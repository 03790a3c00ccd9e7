"""AdminService."""

import asyncio

from doorward.service.rpc.messages import Context, camera_message, timestamp
from doorward.service.status import VERSION, Status
from doorward.v1 import admin_pb2 as pb
from doorward.v1.admin_pb2_grpc import AdminServiceServicer
from doorward.watchlist.terms import Standing


class AdminService(AdminServiceServicer):
    def __init__(self, status: Status) -> None:
        self._status = status

    async def GetStatus(
        self, request: pb.GetStatusRequest, context: Context
    ) -> pb.GetStatusResponse:
        return await asyncio.to_thread(self._report)

    def _report(self) -> pb.GetStatusResponse:
        status, watchlist = self._status, self._status.watchlist
        census, events = watchlist.census(), watchlist.store.events
        return pb.GetStatusResponse(
            version=VERSION,
            node=status.config.node_name,
            start_time=timestamp(status.started),
            profile=watchlist.index.profile.name,
            matcher=watchlist.matcher,
            subjects=census.total(),
            subjects_expiring=census[Standing.EXPIRING] + census[Standing.OVERDUE],
            subjects_expired=census[Standing.EXPIRED],
            cameras=map(camera_message, status.cameras),
            healthy=not status.faults(),
            notices=status.notices(),
            log_id=events.log_id,
            last_sequence=events.span()[1],
            metrics_address=str(status.metrics_address or ""),
        )
