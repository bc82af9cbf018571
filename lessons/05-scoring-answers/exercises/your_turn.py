"""Lesson 05's "Your turn": improve a scorer for delivery dates."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from looplab import Attempt, Case, load_cases, scorers
from looplab.course import Target, YourTurn, mean_of

FILE = Path(__file__).resolve().parent.parent / "data/dates.csv"


def load(split: str) -> list[Case]:
    """Returns the "dev" or the "test" cases. An input is [answer, reference], as in the lesson."""
    rows = load_cases(FILE, input="answer", expected="reference")
    return [
        Case([row.input, row.expected], row.meta["correct"] == "yes")
        for row in rows
        if row.meta["split"] == split
    ]


def starter(answer: str, reference: str) -> bool:
    """Passes an answer that contains the date exactly as the reference writes it."""
    day, month = reference.split()
    return f"{day} {month}" in answer


def as_system(scorer: Callable[[str, str], object]) -> Callable[[Sequence[str]], bool]:
    """Makes a scorer into a system, which takes one input and returns True or False."""
    return lambda pair: bool(scorer(*pair))


def passes_good(attempt: Attempt) -> Any:
    """Scores whether a good answer was passed. A sealed run hides its labels, but keeps its scores."""
    if attempt.expected:
        return attempt.output
    return scorers.NOT_APPLICABLE


def fails_bad(attempt: Attempt) -> Any:
    """Scores whether a bad answer was failed."""
    if attempt.expected:
        return scorers.NOT_APPLICABLE
    return not attempt.output


turn = YourTurn(
    starter,
    load("dev"),
    load("test"),
    targets=[
        Target("true-positive rate", 0.75, mean_of("passes_good"), form=".0%"),
        Target("true-negative rate", 0.75, mean_of("fails_bad"), form=".0%"),
    ],
    remark="Your scorer knows the form of a date, so it makes fewer mistakes of both types.",
    build=as_system,
    scorers=[passes_good, fails_bad],
)
