"""The shop's database, and a way to run a model's SQL on it that can do no harm."""

import csv
import sqlite3
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

TABLES = {
    "customers": ["id", "country", "plan"],
    "products": ["id", "name", "kind", "price"],
    "orders": ["id", "customer_id", "product_id", "quantity", "status", "month"],
}
JOINS = {
    "customers": "JOIN customers ON customers.id = orders.customer_id",
    "products": "JOIN products ON products.id = orders.product_id",
}
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
# Limits on one query, so that it cannot use up the computer's time or memory.
MAX_STEPS = 5_000_000
MAX_ROWS = 1000
MAX_BYTES = 10_000


@cache
def rows(table: str) -> list[dict[str, str]]:
    """Reads the rows of one table from its CSV file."""
    path = Path(__file__).resolve().parent.parent / "data/shop" / f"{table}.csv"
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@cache
def values() -> dict[str, list[str]]:
    """Returns the different values in each column that holds words, such as the countries."""
    found = {}
    for table, columns in TABLES.items():
        for column in columns:
            cells = [row[column] for row in rows(table)]
            holds_numbers = cells[0][0].isdigit()
            if not holds_numbers:
                found[column] = sorted(set(cells))
    return found


def _new_database() -> sqlite3.Connection:
    """Builds a copy of the shop's database in memory."""
    database = sqlite3.connect(":memory:")
    for table, columns in TABLES.items():
        definitions = ", ".join(f"{name} NUMERIC" for name in columns)
        placeholders = ", ".join(f":{name}" for name in columns)
        database.execute(f"CREATE TABLE {table} ({definitions})")
        database.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows(table))
    return database


def _allow_only_reading(action: int, *_: object) -> int:
    """Answers SQLite, which asks before each action of a query whether that action is allowed."""
    return sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY


@lru_cache(maxsize=2000)  # The data never changes, and the lesson runs the same queries many times.
def query(sql: str) -> tuple[tuple[Any, ...], ...]:
    """Runs a query on a copy of the database, and returns its rows. It can only read, and not for long."""
    with closing(_new_database()) as database:
        database.set_authorizer(_allow_only_reading)
        database.set_progress_handler(lambda: True, MAX_STEPS)  # True tells SQLite to stop.
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BYTES)
        return tuple(database.execute(sql).fetchmany(MAX_ROWS))
