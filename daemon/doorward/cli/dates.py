"""Expiry dates as people type them and spreadsheets save them."""

import re
from datetime import datetime, time

from dateutil import parser

from doorward.errors import DoorwardError

_YEAR_FIRST = re.compile(r"\d{4}")
_SHORT_YEAR = re.compile(r"\d\d?([-/.])\d\d?\1\d\d?\b")
_EXAMPLE = "write it as year-month-day, such as 2031-12-25"


def parse_expiry(text: str) -> datetime:
    """The moment that `text` names, in local time unless it says. A bare day lasts to its end."""
    text = text.strip()
    if _YEAR_FIRST.match(text):
        orders = [(False, True)]
    else:
        orders = [(False, False), (True, False)]
        orders += [(False, True)] if _SHORT_YEAR.match(text) else []
    try:
        readings = sorted({_read(text, *order) for order in orders})
    except (ValueError, OverflowError) as error:
        raise DoorwardError(f'"{text}" is not a whole date: {_EXAMPLE}.') from error
    if len(readings) > 1:
        meanings = " or ".join(f"{day.day} {day:%B %Y}" for day in readings)
        raise DoorwardError(f'"{text}" is ambiguous, as it could be {meanings}: {_EXAMPLE}.')
    return readings[0]


def _read(text: str, day_first: bool, year_first: bool) -> datetime:
    # The parser fills what is missing from a default, so two defaults show what that was.
    early, late = (
        parser.parse(text, dayfirst=day_first, yearfirst=year_first, default=default)
        for default in map(datetime.fromisoformat, ["2000-01-01 00:00", "2004-03-02 23:00"])
    )
    if early.date() != late.date():
        raise ValueError("the day, month or year is missing")
    # Spreadsheets add a midnight to days that never had one.
    if early.hour != late.hour or (early.time() == time.min and not early.tzinfo):
        early = early.replace(hour=23, minute=59, second=59)
    return early.astimezone()
