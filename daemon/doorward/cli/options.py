"""Options that several commands share.

Those that `serve` takes are None when absent, so that a configuration file can fill them.
"""

from pathlib import Path

import click


def share(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:  # Unlike `click.FloatRange`, it refuses nan.
        raise click.BadParameter("give a share between 0 and 1, such as 0.001.")
    return value


profile_option = click.option(
    "--profile",
    type=click.Choice(["auto", "classic", "neural"]),
    help="How faces are found and described. [default: auto, neural if its models are here]",
)
embedder_option = click.option(
    "--embedder",
    type=click.Path(readable=False),
    metavar="FILE.toml",
    help="The manifest of another embedder for the neural profile. [default: MobileFaceNet]",
)
matcher_option = click.option(
    "--matcher",
    type=click.Choice(["tree", "one-against-all", "lars-en"]),
    help="How the list is searched. [default: tree]",
)
false_alert_rate_option = click.option(
    "--false-alert-rate",
    type=float,
    callback=share,
    metavar="SHARE",
    help="The share of strangers' visits that may be matched. [default: 0.001]",
)
state_option = click.option(
    "--state",
    type=click.Path(file_okay=False, readable=False, path_type=Path),
    envvar="DOORWARD_STATE",
    show_envvar=True,
    metavar="DIR",
    help="The daemon's state folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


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


config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="The daemon's TOML file of settings. Options given here take precedence.",
)
camera_option = click.option(
    "--camera",
    "cameras",
    multiple=True,
    callback=_cameras,
    metavar="NAME=URL",
    help="An RTSP or HTTP stream, a device, or a video file, which loops. Repeat it for more.",
)
