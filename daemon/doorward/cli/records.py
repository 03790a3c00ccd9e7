"""The daemon's messages as the values that `--json` prints."""

from time import gmtime, localtime, strftime

from google.protobuf.timestamp_pb2 import Timestamp

from doorward.v1.common_pb2 import Box


def utc_time(time: Timestamp) -> str:
    """RFC 3339. Protobuf's own conversions take several times as long, which a long list feels."""
    fraction = f".{time.nanos // 1000:06}" if time.nanos else ""
    return strftime("%Y-%m-%dT%H:%M:%S", gmtime(time.seconds)) + f"{fraction}Z"


def local_time(time: Timestamp) -> str:
    return strftime("%Y-%m-%d %H:%M:%S", localtime(time.seconds))


def box_list(box: Box) -> list[int]:
    return [box.x, box.y, box.width, box.height]


def word(enum_name: str) -> str:
    """`CAMERA_STATE_DOWN` is `down`."""
    return enum_name.rpartition("_")[2].lower()
