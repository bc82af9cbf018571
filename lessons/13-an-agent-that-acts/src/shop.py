"""Kettlewick's orders in SQLite, the tools that act on them, and a scorer that reads what they did."""

import csv
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from looplab import Attempt, Case, Score

ORDERS = Path(__file__).resolve().parent.parent / "data/orders.csv"


class Shop:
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
        return {row["number"]: dict(row) for row in self.database.execute("SELECT * FROM orders")}

    def changes(self) -> list[str]:
        """Every cell that is not as it was, in the form that the tasks use: 701 status cancelled."""
        return [
            f"{number} {column} {value}"
            for number, order in self.orders().items()
            for column, value in order.items()
            if value != self.at_first[number][column]
        ]

    def row(self, number: int) -> dict[str, Any]:
        order = self.orders().get(number)
        if order is None:
            raise ValueError(f"there is no order {number}")
        return {column: value for column, value in order.items() if value is not None}

    def get_order(self, number: int) -> dict[str, Any]:
        """Look up an order."""
        return self.row(number)

    def cancel_order(self, number: int) -> str:
        """Cancel an order."""
        self.row(number)  # Raises if there is none.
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
    shop = Shop()
    yield shop
    shop.database.close()


def plain(change: str) -> str:
    """So that a comma or a capital in an address fails nobody."""
    return " ".join(re.findall(r"\w+", change.lower()))


def end_state(attempt: Attempt) -> Score:
    wanted = {plain(change) for change in attempt.expected.split(";")} - {"nothing", ""}
    made = {plain(change) for change in attempt.state.changes()}
    faults = [f"not done: {change}" for change in sorted(wanted - made)]
    faults += [f"not wanted: {change}" for change in sorted(made - wanted)]
    return Score(not faults, reason="; ".join(faults))
