"""`doorward identify`."""

from pathlib import Path

import click

from doorward.cli.connection import with_client
from doorward.cli.findings import Finding
from doorward.cli.options import json_option
from doorward.cli.output import note
from doorward.cli.records import box_list
from doorward.client import Client, Refused
from doorward.errors import DoorwardError
from doorward.media.folders import photo_bytes


@click.command()
@click.argument("photo", type=click.Path(path_type=Path))
@with_client
@json_option
def identify(photo: Path, client: Client, as_json: bool) -> None:
    """Check each face in PHOTO against the watch list. The check is audited."""
    try:
        faces = client.identify(photo_bytes(photo))
    except Refused as error:
        raise DoorwardError(f"{photo}: {error}") from error
    for face in faces:
        subject, flaw = face.subject_name or None, face.flaw or None
        Finding(photo, subject, face.score, box_list(face.box), flaw).show(as_json)
    if not faces:
        note(f"No face was found in {photo}.")
