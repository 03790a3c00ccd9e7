"""A look into a state's database, past the daemon."""

import sqlite3
from contextlib import closing


def rows(path, query, *values):
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        return database.execute(query, values).fetchall()
