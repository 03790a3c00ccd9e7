"""CameraService."""

from doorward.service.cameras import Cameras
from doorward.service.rpc.messages import Context, camera_message
from doorward.v1 import cameras_pb2 as pb
from doorward.v1.cameras_pb2_grpc import CameraServiceServicer


class CameraService(CameraServiceServicer):
    def __init__(self, cameras: Cameras) -> None:
        self._cameras = cameras

    async def ListCameras(
        self, request: pb.ListCamerasRequest, context: Context
    ) -> pb.ListCamerasResponse:
        return pb.ListCamerasResponse(cameras=map(camera_message, self._cameras))
