"""Three verifiers of a query. None needs the right answer, and each gives a reason that a model can act on.

A verifier's name and its reasons go into the next prompt, so a change to them needs a live model.
"""

import re
import sqlite3
from difflib import get_close_matches

from shop import JOINS, TABLES, query, values

from looplab import Attempt, Score

# The columns that are not in orders, each with the table that has it.
TABLE_OF_COLUMN = {column: table for table in JOINS for column in TABLES[table] if column != "id"}
ALSO_CALLED = {
    "France": "french",
    "Germany": "german",
    "Italy": "italian",
    "Netherlands": "dutch",
    "Spain": "spanish",
    "cancelled": "cancel",
    "returned": "sent back",
}
FILTER = re.compile(r"(\w+) ?= ?'(.*?)'")  # Finds the column and the value in: country = 'Spain'
ID_WITH_NO_TABLE = re.compile(r"(?<![\w.])id\b")  # Finds id, but not orders.id or product_id.


def asked_for(attempt: Attempt) -> Score:
    """Rejects a query that filters on a value which the question does not mention."""
    question = attempt.input.lower()
    for column, value in FILTER.findall(attempt.output):
        other_name = ALSO_CALLED.get(value, value)
        if value.lower() not in question and other_name.lower() not in question:
            return Score(0, reason=f"nobody asked for that {column}. Remove the {column} filter.")
    return Score(1)


def names(attempt: Attempt) -> Score:
    """Rejects a query that looks for a value in the wrong column, or for a column in the wrong table."""
    # When asked_for rejects a filter, the model should remove it. Advice on fixing it would contradict that.
    if not asked_for(attempt):
        return Score(1)
    sql = attempt.output
    corrections = _corrected_filters(sql)
    advice = [f"Use {column} = '{value}'." for column, value in corrections]

    words_used = set(re.findall(r"\w+", sql)) | {column for column, _ in corrections}
    advice += _missing_table_advice(attempt.input, sql, words_used)

    if "JOIN" in sql.upper() and ID_WITH_NO_TABLE.search(sql):
        advice.append("id is a column of both tables. Write orders.id instead.")
    return Score(not advice, reason=" ".join(advice))


def one_value(attempt: Attempt) -> Score:
    """Rejects a query unless it runs and returns exactly one value."""
    try:
        rows = query(attempt.output)
    except sqlite3.Error:  # SQLite's own message differs between versions, so it stays out of the prompt.
        return Score(0, reason="the query does not run.")
    if not rows or rows == ((None,),):
        return Score(0, reason="the query finds nothing.")
    if len(rows) > 1 or len(rows[0]) > 1:
        return Score(0, reason="select one column and one row.")
    return Score(1)


VERIFIERS = [asked_for, names, one_value]


def _corrected_filters(sql: str) -> list[tuple[str, str]]:
    """Returns the right column and value for each filter that has a misspelled or misplaced value."""
    column_of_value = {value: column for column, known in values().items() for value in known}
    corrections = []
    for column, value in FILTER.findall(sql):
        for closest in get_close_matches(value, column_of_value, n=1):
            correct = (column_of_value[closest], closest)
            if correct != (column, value):
                corrections.append(correct)
    return corrections


def _missing_table_advice(question: str, sql: str, words_used: set[str]) -> list[str]:
    """Returns advice on the first column whose table the query does not read, or an empty list."""
    is_about_orders = re.search("order|unit", question.lower())
    for column, table in TABLE_OF_COLUMN.items():
        reads_the_table = re.search(rf"(FROM|JOIN)\s+{table}", sql, re.IGNORECASE)
        if column in words_used and not reads_the_table:
            fix = f"Add: {JOINS[table]}" if is_about_orders else f"Select FROM {table} only."
            return [f"{column} is a column of {table}. {fix}"]
    return []
