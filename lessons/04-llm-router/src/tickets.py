"""Loads the lesson's tickets, with their labels from before or after the refund rule."""

from pathlib import Path

from looplab import Case, load_cases, split_cases

FILE = Path(__file__).resolve().parent.parent / "data/tickets.csv"
TEST_SHARE = 0.6


def load_tickets(relabelled: bool = False) -> tuple[list[Case], list[Case]]:
    """Returns the dev tickets and the test tickets. The split is the same with either set of labels."""
    column = "team" if relabelled else "first_team"
    cases = [Case(row.input, row.expected) for row in load_cases(FILE, expected=column)]
    return split_cases(cases, test=TEST_SHARE)
