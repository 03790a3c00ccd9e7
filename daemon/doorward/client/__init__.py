"""A client of the daemon's gRPC API.

    with Client() as client:
        client.enroll("Subject 1", [Path("photo.jpg").read_bytes()], reason="Barred in May")
        for event in client.watch():
            print(event.match.subject_name, event.match.camera)

Results are the messages of `doorward.v1`. One client may serve many threads.
"""

from doorward.client.calls import Client, RoleName
from doorward.client.connection import Refused, Unreachable
from doorward.client.watch import Watch
from doorward.errors import DoorwardError
from doorward.v1.channel import Tls

__all__ = ["Client", "DoorwardError", "Refused", "RoleName", "Tls", "Unreachable", "Watch"]
