"""Lesson 05's "Your turn": improve a scorer for delivery dates."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from looplab import Attempt, Case, Run, load_cases, scorers
from looplab.course import Target, YourTurn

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


def true_positive_rate(run: Run) -> float:
    """Returns the share of the good answers that the scorer passed."""
    return run.mean("passes_good").value or 0.0


def true_negative_rate(run: Run) -> float:
    """Returns the share of the bad answers that the scorer failed."""
    return run.mean("fails_bad").value or 0.0


turn = YourTurn(
    starter,
    load("dev"),
    load("test"),
    targets=[
        Target("true-positive rate", 0.75, true_positive_rate, form=".0%"),
        Target("true-negative rate", 0.75, true_negative_rate, form=".0%"),
    ],
    remark="Your scorer knows the form of a date, so it makes fewer mistakes of both types.",
    build=as_system,
    scorers=[passes_good, fails_bad],
)
