"""Lesson 10's "Your turn": write a verifier that stops wrong queries, and lets the right ones through."""

import sys
from pathlib import Path

from looplab import load_cases
from looplab.course import Target, YourTurn

LESSON = Path(__file__).resolve().parent.parent
sys.path.append(str(LESSON / "src"))  # The files in src/ import one another by their short names.

from analyst import same_result  # type: ignore[import-not-found]  # noqa: E402
from picking import not_misleading, picking_with, wrong_answer_rate  # type: ignore[import-not-found]  # noqa: E402


def accept_everything(question: str, sql: str) -> bool:
    """The starter adds nothing to the lesson's three verifiers."""
    return True


turn = YourTurn(
    accept_everything,
    dev=load_cases(LESSON / "data/dev.csv"),
    test=load_cases(LESSON / "data/test.csv"),
    targets=[
        Target("right answers", 0.80),
        Target("wrong answers", 0.10, wrong_answer_rate, lower_is_better=True),
    ],
    remark="Your verifier stops wrong answers on questions that you have never seen.",
    build=picking_with,
    scorers=[same_result, not_misleading],
)
