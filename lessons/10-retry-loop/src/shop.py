"""The shop's database, and a way to run a model's SQL on it that can do no harm."""

import csv
import sqlite3
from contextlib import closing
from functools import cache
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
MOST_STEPS, MOST_ROWS, MOST_BYTES = 5_000_000, 1000, 10_000


@cache
def rows(table: str) -> list[dict[str, str]]:
    path = Path(__file__).resolve().parent.parent / "data/shop" / f"{table}.csv"
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@cache
def values() -> dict[str, list[str]]:
    """For each column of words, the words that it holds."""
    return {
        column: sorted({row[column] for row in rows(table)})
        for table, columns in TABLES.items()
        for column in columns
        if not rows(table)[0][column][0].isdigit()
    }


def query(sql: str) -> list[tuple[Any, ...]]:
    """Runs on a fresh copy, which allows only reading and stops a query that runs away."""
    with closing(sqlite3.connect(":memory:")) as database:
        for table, columns in TABLES.items():
            database.execute(f"CREATE TABLE {table} ({', '.join(f'{name} NUMERIC' for name in columns)})")
            slots = ", ".join(f":{name}" for name in columns)
            database.executemany(f"INSERT INTO {table} VALUES ({slots})", rows(table))
        database.set_authorizer(lambda act, *_: sqlite3.SQLITE_OK if act in READING else sqlite3.SQLITE_DENY)
        database.set_progress_handler(lambda: True, MOST_STEPS)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MOST_BYTES)
        return database.execute(sql).fetchmany(MOST_ROWS)
