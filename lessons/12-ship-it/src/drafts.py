"""Keeps drafts in the learner's gate. A draft is a case that has no expected answer yet."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from looplab import Attempt, Run, Score
from looplab.course import as_text

Scorer = Callable[[Attempt], Any]


def is_draft(expected: Any) -> bool:
    """Returns whether the expected answer is missing."""
    return expected is None or not as_text(expected).strip()


def always_fails(attempt: Attempt) -> Score:
    """Fails a draft, because nothing shows that its problem has been fixed."""
    return Score(0, reason="this draft has no expected answer yet")


def with_drafts(scorer: Scorer, draft_scorer: Scorer) -> Scorer:
    """Makes a scorer that uses `draft_scorer` for the drafts, and `scorer` for all other cases."""

    def right_answer(attempt: Attempt) -> Any:
        if is_draft(attempt.expected):
            return draft_scorer(attempt)
        return scorer(attempt)

    return right_answer


def draft_table(run: Run) -> pd.DataFrame:
    """Shows each draft with its note, the system's output, and whether it passed."""
    rows = []
    for result in run.results:
        if is_draft(result.expected):
            note = result.meta.get("note") or ""
            rows.append((as_text(result.input), note, as_text(result.output), result.passed))
    return pd.DataFrame(rows, columns=["draft", "note", "output", "passed"])
