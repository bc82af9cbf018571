"""Checks of a query that need no right answer, each with a reason that a model can act on."""

import re
import sqlite3
from difflib import get_close_matches

from shop import JOINS, TABLES, query, values

from looplab import Attempt, Score

HOME = {column: table for table in JOINS for column in TABLES[table] if column != "id"}
ALSO_CALLED = {
    "France": "french",
    "Germany": "german",
    "Italy": "italian",
    "Netherlands": "dutch",
    "Spain": "spanish",
    "cancelled": "cancel",
    "returned": "sent back",
}
FILTER = re.compile(r"(\w+) ?= ?'(.*?)'")


def asked_for(attempt: Attempt) -> Score:
    question = attempt.input.lower()
    for column, word in FILTER.findall(attempt.output):
        if not any(name.lower() in question for name in (word, ALSO_CALLED.get(word, word))):
            return Score(0, reason=f"nobody asked for that {column}. Remove the {column} filter.")
    return Score(1)


def names(attempt: Attempt) -> Score:
    sql, advice = attempt.output, []
    if not asked_for(attempt):  # Advice on how to make an unwanted filter work would keep it in.
        return Score(1)
    for column, word in FILTER.findall(sql):
        known = [(home, one) for home, words in values().items() for one in words]
        closest = get_close_matches(word, [one for _, one in known], n=1)
        for home, one in known:
            if [one] == closest and (home, one) != (column, word):
                advice.append(f"Use {home} = '{one}'.")
                sql += f" {home}"
    about_orders = re.search("order|unit", attempt.input.lower())
    for column, table in HOME.items():
        if re.search(rf"\b{column}\b", sql) and not re.search(rf"(?i)(FROM|JOIN)\s+{table}", sql):
            fix = f"Add: {JOINS[table]}" if about_orders else f"Select FROM {table} only."
            advice.append(f"{column} is a column of {table}. {fix}")
            break
    if "JOIN" in sql.upper() and re.search(r"(?<![\w.])id\b", sql):
        advice.append("id is a column of both tables. Write orders.id instead.")
    return Score(not advice, reason=" ".join(advice))


def one_value(attempt: Attempt) -> Score:
    try:
        found = query(attempt.output)
    except sqlite3.Error:  # Its wording changes between versions, so it is kept out of the prompt.
        return Score(0, reason="the query does not run.")
    if not found or found == [(None,)]:
        return Score(0, reason="the query finds nothing.")
    return Score(len(found) == len(found[0]) == 1, reason="select one column and one row.")
