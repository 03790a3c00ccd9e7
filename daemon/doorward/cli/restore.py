"""`doorward restore`."""

from pathlib import Path

import click

from doorward.cli.options import json_option, state_option
from doorward.cli.output import counted, print_json, print_line
from doorward.clock import Clock
from doorward.service.config import load_config
from doorward.service.state_folder import locked
from doorward.store.restore import restore as restore_state


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
@click.option(
    "--config",
    "config_file",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="The daemon's settings, if they name its state folder.",
)
@state_option
@json_option
def restore(file: Path, config_file: Path | None, state: Path | None, as_json: bool) -> None:
    """Replace the state with the backup in FILE. Stop the daemon first.

    Whoever the present state has erased stays erased, and whatever it has revoked stays revoked.
    """
    config = load_config(config_file, {"state": state and str(state)})
    with locked(config.state_folder):
        restored = restore_state(file, config.state_folder, Clock(), config.node_name)
    if as_json:
        print_json(restored._asdict())
        return
    print_line(f"Restored {counted(restored.subjects, 'subject')} to {config.state_folder}.")
    if restored.erased_again or restored.revoked_again:
        print_line(
            f"Left out {counted(restored.erased_again, 'subject')} erased and "
            f"{counted(restored.revoked_again, 'token')} revoked since the backup."
        )
