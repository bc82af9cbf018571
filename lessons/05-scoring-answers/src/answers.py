"""Loads the labelled answers as cases for a scorer."""

import re
from collections.abc import Iterable
from pathlib import Path

from looplab import Case, load_cases, split_cases
from looplab.datatypes import as_text, as_verdict

FILE = Path(__file__).resolve().parent.parent / "data/answers.csv"
LONGEST_PHRASE = 100  # A reference with more characters than this is a paragraph.


def reference_type(reference: str) -> str:
    """Says whether a reference is a paragraph, an amount or a few words."""
    if len(reference) > LONGEST_PHRASE:
        return "paragraph"
    if re.search(r"\d", reference):
        return "amount"
    return "words"


def as_scorer_cases(rows: Iterable[Case]) -> list[Case]:
    """Makes a case from each row. Its input is [answer, reference], and its expected value is the label."""
    cases = []
    for row in rows:
        answer, reference = as_text(row.meta["output"]), as_text(row.expected)
        meta = {"question": row.input, "reference type": reference_type(reference)}
        cases.append(Case([answer, reference], as_verdict(row.meta["correct"]), meta=meta))
    return cases


def load_answers() -> tuple[list[Case], list[Case]]:
    """Returns the lesson's dev cases and test cases, with all answers to one question in the same set."""
    return split_cases(as_scorer_cases(load_cases(FILE)), by="question")
