"""`doorward pause`."""

import re
from datetime import datetime, time, timedelta

import click

from doorward.cli.connection import with_client
from doorward.cli.dates import parse_expiry
from doorward.cli.output import print_line
from doorward.client import Client

_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3])[:.]([0-5]\d)")


@click.command()
@click.argument("name", metavar="NAME|ID")
@click.option("--until", metavar="TIME", help="Such as 16:00, or a date with a time.")
@click.option("--note", default="", metavar="TEXT", help="Why, such as who is escorting them.")
@click.option("--end", is_flag=True, help="End their pause now.")
@with_client
def pause(name: str, until: str | None, note: str, end: bool, client: Client) -> None:
    """Hold a subject's alerts until a time. Their matches are still logged, and it is audited."""
    if end == bool(until):
        raise click.UsageError("Give either --until or --end.")
    subject, ends = client.subject(name), _moment(until) if until else None
    client.pause(subject.id, ends, note=note)
    state = f"paused until {ends:%Y-%m-%d %H:%M %Z}" if ends else "on"
    print_line(f"Alerts for {subject.name} are {state}.")


def _moment(text: str) -> datetime:
    """A bare time is the next time that this machine's clock shows it."""
    if not (found := _TIME_OF_DAY.fullmatch(text.strip())):
        return parse_expiry(text)
    now, clock = datetime.now().astimezone(), time(int(found[1]), int(found[2]))
    return datetime.combine(now + timedelta(days=clock <= now.time()), clock).astimezone()
