"""How a client reaches the daemon: by its socket, or by TCP with or without TLS."""

import re
import socket
from pathlib import Path
from typing import NamedTuple

import grpc

from doorward.errors import DoorwardError
from doorward.locations import Address, parse_address, socket_target
from doorward.v1 import MAX_MESSAGE_BYTES

_CONNECT_SECONDS = 5
_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # Finds out that the network has gone from under a quiet stream.
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 10_000),  # A minute by default.
    ("grpc.http2.max_pings_without_data", 0),
]


class Tls(NamedTuple):
    """PEM files."""

    ca: Path | None = None  # Who signed the daemon's certificate. None: a public authority.
    cert: Path | None = None  # With `key`, for a daemon that asks clients for a certificate.
    key: Path | None = None


def remote_address(text: str) -> Address:
    if address := parse_address(text):
        return address
    raise DoorwardError("That is not a daemon's address: write HOST:PORT, as in its --listen.")


def bearer(token: str) -> str:
    if not re.fullmatch(r"[ -~]*", token.strip()):
        raise DoorwardError("The token holds a character that no token has: copy it again.")
    return f"Bearer {token.strip()}"


def open_channel(route: Path | Address, tls: Tls | None) -> grpc.Channel:
    if isinstance(route, Path):
        return grpc.insecure_channel(socket_target(route), _OPTIONS)
    if tls is None and route.is_loopback:
        return grpc.insecure_channel(f"dns:///{route}", _OPTIONS)
    ca, cert, key = map(_read_pem, tls or Tls())
    if bool(cert) != bool(key):
        raise DoorwardError("A client's certificate and its key go together: give both.")
    credentials = grpc.ssl_channel_credentials(ca, key, cert)
    return grpc.secure_channel(f"dns:///{route}", credentials, _OPTIONS)


def answers(route: Path | Address) -> bool:
    """Whether anything listens there. It is tried by hand, since gRPC would not say why not."""
    try:
        if isinstance(route, Address):
            socket.create_connection(route, _CONNECT_SECONDS).close()
        else:
            with socket.socket(socket.AF_UNIX) as probe:
                probe.connect(bytes(route))
    except OSError as error:
        if isinstance(error, PermissionError) and isinstance(route, Path):
            raise DoorwardError(
                f"You may not use the daemon's socket {route}: "
                "join its group (doorward, for the service) and log in again."
            ) from error
        return False
    return True


def _read_pem(path: Path | None) -> bytes | None:
    if path is None:
        return None
    try:
        content = path.read_bytes()
    except OSError as error:
        raise DoorwardError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if b"-----BEGIN" not in content:
        raise DoorwardError(f"{path} is not a PEM file: convert it with openssl.")
    return content
