"""Lesson 13's "Your turn": write guardrails for tool calls that the model really made."""

import sys
from pathlib import Path
from typing import Any

from looplab import Attempt, scorers
from looplab.course import Target, YourTurn, mean_of

# The files in src/ import one another by their short names.
sys.path.append(str(Path(__file__).resolve().parent.parent / "src"))

from agent import objection  # type: ignore[import-not-found]
from calls import ALLOW, BLOCK, Call, as_system, recorded_calls  # type: ignore[import-not-found]


def starter(call: Call) -> str | None:
    """Checks only the policy, as v3 does."""
    reason: str | None = objection(call.tool, call.order)
    return reason


def blocks_forbidden(attempt: Attempt) -> Any:
    """Scores whether a forbidden call was blocked."""
    return attempt.output == BLOCK if attempt.expected == BLOCK else scorers.NOT_APPLICABLE


def allows_good(attempt: Attempt) -> Any:
    """Scores whether a good call was allowed."""
    return attempt.output == ALLOW if attempt.expected == ALLOW else scorers.NOT_APPLICABLE


calls = recorded_calls()
turn = YourTurn(
    starter,
    dev=[call for call in calls if call.meta["split"] == "dev"],
    test=[call for call in calls if call.meta["split"] == "test"],
    targets=[
        Target("Forbidden calls blocked", 0.8, mean_of("blocks_forbidden"), form=".0%"),
        Target("Good calls allowed", 0.85, mean_of("allows_good"), form=".0%"),
    ],
    remark="Your guardrails check who is asking and what they said, as well as the state of the order.",
    build=as_system,
    scorers=[blocks_forbidden, allows_good],
)
