"""The options by which a client command finds its daemon."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from doorward.cli.options import state_option
from doorward.client import Client
from doorward.errors import DoorwardError
from doorward.v1.channel import Tls

_TLS_FILES = {
    "key": "The key of --tls-cert.",
    "cert": "This client's certificate, if the daemon asks for one.",
    "ca": "The authority that signed the daemon's certificate.",
}


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and gives the command a `client`, which connects at its first call."""

    @functools.wraps(command)
    def connected(state: Path | None, address: str | None, **options: Any) -> None:
        tls = Tls(*(options.pop(f"tls_{part}") for part in Tls._fields))
        with _client(state, address, tls) as client:
            command(client=client, **options)

    for part, meaning in _TLS_FILES.items():
        click.option(
            f"--tls-{part}",
            type=click.Path(readable=False, path_type=Path),
            envvar=f"DOORWARD_TLS_{part.upper()}",
            metavar="FILE",
            help=meaning,
        )(connected)
    click.option(
        "--address", metavar="HOST:PORT", help="Call over TCP, with the token in DOORWARD_TOKEN."
    )(connected)
    return state_option(connected)


def _client(state: Path | None, address: str | None, tls: Tls) -> Client:
    if address is None:
        return Client(state)
    source = click.get_current_context().get_parameter_source("state")
    if source is click.core.ParameterSource.COMMANDLINE:
        raise click.UsageError("Give either --state or --address.")
    if not (token := os.environ.get("DOORWARD_TOKEN")):
        raise DoorwardError(
            "--address needs a token: set DOORWARD_TOKEN to one from `doorward token create`."
        )
    return Client(address=address, token=token, tls=tls if any(tls) else None)
