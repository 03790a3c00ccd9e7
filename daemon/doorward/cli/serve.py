"""`doorward serve`."""

import os
from pathlib import Path

import click

from doorward.cli.options import (
    embedder_option,
    false_alert_rate_option,
    matcher_option,
    profile_option,
    state_option,
)


def _cameras(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> list[dict[str, str]]:
    cameras = []
    for value in values:
        name, equals, url = value.partition("=")
        # The value is not quoted: it may hold a password.
        if not equals or ":" in name or "/" in name:
            raise click.BadParameter("give the camera a name, as in door=rtsp://192.0.2.10/stream.")
        cameras.append({"name": name.strip(), "url": url})
    return cameras


@click.command()
@click.option(
    "--config",
    "config_file",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="A TOML file of settings. Options given here take precedence.",
)
@state_option
@click.option(
    "--camera",
    "cameras",
    multiple=True,
    callback=_cameras,
    metavar="NAME=URL",
    help="An RTSP or HTTP stream, a device, or a video file, which loops. Repeat it for more.",
)
@click.option(
    "--listen",
    metavar="ADDRESS",
    help="Also take gRPC calls on this TCP address, from holders of tokens. [default: off]",
)
@click.option(
    "--console", metavar="ADDRESS|off", help="Where the web page is. [default: 127.0.0.1:8750]"
)
@click.option(
    "--tls-cert", metavar="FILE", help="The daemon's certificate, needed beyond loopback."
)
@click.option("--tls-key", metavar="FILE", help="The certificate's private key.")
@click.option(
    "--tls-client-ca", metavar="FILE", help="Take only gRPC clients whom this authority signed."
)
@click.option(
    "--metrics",
    metavar="ADDRESS|off",
    help="Where Prometheus can scrape. [default: 127.0.0.1:9750]",
)
@click.option("--socket", metavar="PATH", help="Where clients call. [default: in the state folder]")
@profile_option
@embedder_option
@false_alert_rate_option
@matcher_option
def serve(config_file: Path | None, state: Path | None, **overrides: object) -> None:
    """Watch the cameras and answer clients, until SIGTERM or Ctrl-C."""
    from doorward.service.config import load_config
    from doorward.service.state_folder import make_state_folder

    config = load_config(config_file, {"state": state and str(state), **overrides})
    # Numba cannot load without a folder for its kernels, and reads this as it is imported.
    if not os.access(Path(__file__).parent, os.W_OK):
        make_state_folder(config.state_folder)
        os.environ.setdefault("NUMBA_CACHE_DIR", str(config.state_folder / "kernels"))

    from doorward.service import daemon

    daemon.serve(config)
