"""`doorward edit` and `renew`."""

from datetime import datetime

import click

from doorward.cli.connection import with_client
from doorward.cli.options import json_option
from doorward.cli.output import print_json, print_line
from doorward.cli.records import local_time, subject_record
from doorward.cli.values import expiry, text
from doorward.client import Client, Refused
from doorward.errors import DoorwardError
from doorward.v1.watchlist_pb2 import Subject


@click.command()
@click.argument("who", metavar="NAME|ID", type=text)
@click.option("--name", type=text, metavar="NAME", help="Their new name.")
@click.option("--category", type=text, metavar="WORD", help='Such as staff, or "" for none.')
@click.option("--reason", type=text, metavar="TEXT", help="Why they are listed.")
@with_client
@json_option
def edit(who: str, client: Client, as_json: bool, **options: str | None) -> None:
    """Change a subject's name, category or reason. Their expiry stays: `renew` changes that."""
    changes = {field: value for field, value in options.items() if value is not None}
    if not changes:
        raise click.UsageError("Give --name, --category or --reason.")
    subject = client.subject(who)
    for field, value in changes.items():
        setattr(subject, field, value)
    subject = client.update(subject, *changes)
    if as_json:
        print_json(subject_record(subject))
    else:
        print_line(f"Changed the {' and '.join(changes)} of {subject.name}.")


@click.command()
@click.argument("who", metavar="NAME|ID...", nargs=-1, required=True, type=text)
@click.option(
    "--expires",
    type=expiry,
    metavar="DATE",
    help="Their last day, which may be earlier than it was. [default: a whole term from now]",
)
@with_client
@json_option
def renew(who: tuple[str, ...], expires: datetime | None, client: Client, as_json: bool) -> None:
    """Give subjects a new expiry. Expired ones match again. `list --due` shows who needs it."""
    ids = dict.fromkeys(_named(client, each).id for each in who)
    for subject in client.renew(*ids, expires=expires):
        if as_json:
            print_json(subject_record(subject))
        else:
            print_line(f"{subject.name} is listed until {local_time(subject.expire_time)}.")


def _named(client: Client, who: str) -> Subject:
    try:
        return client.subject(who)
    except Refused as error:
        raise DoorwardError(f"{who}: {error}") from error
