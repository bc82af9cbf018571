"""Loads the replies that are labelled for tone, as cases for a judge."""

from pathlib import Path

from looplab import Case, load_cases

FILE = Path(__file__).resolve().parent.parent / "data/replies.csv"


def load_replies(split: str) -> list[Case]:
    """Returns the "dev" or the "test" cases. The expected value is True for a reply with no fault."""
    rows = load_cases(FILE, input="reply", expected="fault")
    return [
        Case(row.input, row.expected == "none", meta={"fault": row.expected})
        for row in rows
        if row.meta["split"] == split
    ]
