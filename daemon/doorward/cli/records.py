"""The daemon's messages as the values that `--json` prints."""

from datetime import UTC

from google.protobuf.timestamp_pb2 import Timestamp

from doorward.v1.common_pb2 import Box


def utc_time(time: Timestamp) -> str:
    """RFC 3339."""
    return time.ToJsonString()


def local_time(time: Timestamp) -> str:
    return f"{time.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M:%S}"


def box_list(box: Box) -> list[int]:
    return [box.x, box.y, box.width, box.height]


def word(enum_name: str) -> str:
    """`CAMERA_STATE_DOWN` is `down`."""
    return enum_name.rpartition("_")[2].lower()
