"""The three scorers. Importing this file starts no work."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from looplab import Attempt, Judge, Model, Score, evaluate, load_cases, scorers

LESSON = Path(__file__).resolve().parent.parent


@cache
def calibrated_judge() -> Judge:
    """Lesson 07's method, on labels for what the agents said to the dev questions."""
    raw = Judge(model=Model.for_judge(recordings=LESSON / "recordings"), reasoning=False)
    labelled = load_cases(LESSON / "data/labels.csv")
    return raw.calibrated(evaluate(None, labelled, output="output", scorers=[raw], save=False), "correct")


def judge(attempt: Attempt) -> Score:
    return calibrated_judge()(attempt)


SCORERS: list[Callable[[Attempt], Score]] = [scorers.contains, scorers.tool_selection, judge]
