"""The lesson's tables, and the labels that a larger model gave to the recorded tickets."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from looplab import Case, load_cases

REVIEWED_FILE = Path(__file__).resolve().parent.parent / "data/reviewed-labels.csv"
REVIEWED_LABELS = {case.input: case.expected for case in load_cases(REVIEWED_FILE)}

pd.set_option("display.max_colwidth", 140, "display.width", 250)  # Shows each ticket whole.


def ticket_table(cases: Iterable[Case], *columns: str) -> pd.DataFrame:
    """Shows each ticket with its label, and with any other columns that are named."""
    rows = [[case.input, case.expected, *(case.meta[name] for name in columns)] for case in cases]
    return pd.DataFrame(rows, columns=["ticket", "label", *columns])


def has_wrong_label(case: Case) -> bool:
    """Says whether the review gave this ticket another label. It knows only the recorded tickets."""
    return case.input in REVIEWED_LABELS and REVIEWED_LABELS[case.input] != case.expected


def count_wrong_labels(cases: Sequence[Case]) -> str:
    """Says how many of the reviewed tickets among these have a wrong label."""
    reviewed = [case for case in cases if case.input in REVIEWED_LABELS]
    return f"{sum(map(has_wrong_label, reviewed))} of {len(reviewed)} reviewed labels are wrong"
