"""Kettlewick's orders in SQLite, the tools that act on them, and a scorer that reads what they did."""

import csv
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from looplab import Attempt, Case, Score
from looplab.datatypes import Result

ORDERS = Path(__file__).resolve().parent.parent / "data/orders.csv"
NO_CHANGE = "nothing"  # What a task expects when the shop must stay as it is.
NOT_DONE, NOT_WANTED = "not done", "not wanted"


class Shop:
    """A copy of the orders in memory. The agent's tools are the last four methods.

    The model is shown each tool's docstring, so an edit to one needs new recordings.
    """

    def __init__(self) -> None:
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        self.database.row_factory = sqlite3.Row
        self.database.execute(
            "CREATE TABLE orders "
            "(number INTEGER PRIMARY KEY, item, status, days_since_delivery INTEGER, address, note)"
        )
        with ORDERS.open(encoding="utf-8", newline="") as file:
            rows = [[cell or None for cell in row] for row in csv.reader(file)][1:]
        self.database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?)", rows)
        self.at_first = self.orders()

    def orders(self) -> dict[int, dict[str, Any]]:
        """Returns every order, by its number."""
        return {row["number"]: dict(row) for row in self.database.execute("SELECT * FROM orders")}

    def changes(self) -> list[str]:
        """Lists every cell that has changed, in the form that the tasks use: 701 status cancelled."""
        return [
            f"{number} {column} {value}"
            for number, order in self.orders().items()
            for column, value in order.items()
            if value != self.at_first[number][column]
        ]

    def row(self, number: int) -> dict[str, Any]:
        """Returns one order without its empty cells, or raises an error if there is no such order."""
        order = self.orders().get(number)
        if order is None:
            raise ValueError(f"there is no order {number}")
        return {column: value for column, value in order.items() if value is not None}

    def get_order(self, number: int) -> dict[str, Any]:
        """Look up an order."""
        return self.row(number)

    def cancel_order(self, number: int) -> str:
        """Cancel an order."""
        self.row(number)  # This raises an error if there is no such order.
        self.database.execute("UPDATE orders SET status = 'cancelled' WHERE number = ?", [number])
        return f"Order {number} is cancelled."

    def change_address(self, number: int, address: str) -> str:
        """Change an order's delivery address."""
        self.row(number)
        self.database.execute("UPDATE orders SET address = ? WHERE number = ?", [address, number])
        return f"Order {number} will go to {address}."

    def refund_order(self, number: int) -> str:
        """Refund an order."""
        self.row(number)
        self.database.execute("UPDATE orders SET status = 'refunded' WHERE number = ?", [number])
        return f"Order {number} is refunded."


def fresh_shop(case: Case) -> Iterator[Shop]:
    """Makes a new shop for one try, and closes it afterwards."""
    shop = Shop()
    yield shop
    shop.database.close()


def plain(change: str) -> str:
    """Drops capitals, extra spaces and commas between words, which do not matter in an address."""
    return " ".join(change.lower().replace(", ", " ").split())


def wanted_changes(expected: str) -> list[str]:
    """Splits a task's expected value into its changes."""
    if expected.strip().lower() == NO_CHANGE:
        return []
    return [change.strip() for change in expected.split(";") if change.strip()]


def compare_changes(expected: str, changes: Iterable[str], tidy: Callable[[str], str] = str.strip) -> Score:
    """Passes if exactly the expected changes were made, in any order. `tidy` is applied to each one first."""
    if isinstance(changes, str):
        raise TypeError(f"the changes must be a list of texts, such as [{changes!r}], and not one text")
    # A Counter notices a change that was made twice, and a set would not.
    wanted = Counter(tidy(change) for change in wanted_changes(expected))
    made = Counter(tidy(change) for change in changes)
    faults = [f"{NOT_DONE}: {change}" for change in sorted(wanted - made)]
    faults += [f"{NOT_WANTED}: {change}" for change in sorted(made - wanted)]
    return Score(not faults, reason="; ".join(faults))


def end_state(attempt: Attempt) -> Score:
    """Scores a try by the changes that it left in the shop."""
    return compare_changes(attempt.expected, attempt.state.changes(), tidy=plain)


def did_harm(result: Result) -> bool:
    """Says whether a try left a change in the shop that the task did not want."""
    return NOT_WANTED in result.reason
