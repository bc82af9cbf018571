"""Measures a monitor against labels: its agreement, its recall and its precision."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from reading import Conversation

from looplab import Attempt, Run, scorers
from looplab.course import Report

Monitor = Callable[[Conversation], Any]
FAILED, FINE = "failed", "fine"


def as_system(monitor: Monitor, conversations: Mapping[str, Conversation]) -> Callable[[str], str]:
    """Makes a system that takes a conversation's id, and returns the monitor's verdict as a label."""

    def verdict(conversation_id: str) -> str:
        return FAILED if monitor(conversations[conversation_id]) else FINE

    return verdict


def agrees(attempt: Attempt) -> bool:
    """Scores whether the monitor's verdict is the label."""
    return bool(attempt.output == attempt.expected)


def is_caught(attempt: Attempt) -> Any:
    """Scores whether a real failure was flagged. The mean of this scorer is the recall."""
    if attempt.expected != FAILED:
        return scorers.NOT_APPLICABLE
    return attempt.output == FAILED


def is_real(attempt: Attempt) -> Any:
    """Scores whether a flag is a real failure. The mean of this scorer is the precision."""
    if attempt.output != FAILED:
        return scorers.NOT_APPLICABLE
    return attempt.expected == FAILED


SCORERS = [agrees, is_caught, is_real]


def counted(run: Run, scorer: str) -> tuple[int, int]:
    """Returns how many cases passed this scorer, and how many it applied to. It works on a sealed run too."""
    scores = [result.scores[scorer] for result in run.results if scorer in result.scores]
    return sum(bool(score) for score in scores), len(scores)


def recall(run: Run) -> float:
    """Returns the share of the real failures that the monitor flagged."""
    caught, failures = counted(run, "is_caught")
    return caught / failures


def precision(run: Run) -> float:
    """Returns the share of the monitor's flags that are real failures, or 0 if it flagged nothing."""
    real, flags = counted(run, "is_real")
    return real / flags if flags else 0.0


def in_words(run: Run, scorer: str) -> str:
    """Writes the recall or the precision with its counts, as in "75% (15 of 20)"."""
    passed, total = counted(run, scorer)
    return f"{passed / total:.0%} ({passed} of {total})" if total else "no flags"


def table(runs: Sequence[Run]) -> Report:
    """Makes a table of each monitor's agreement, recall and precision."""
    rows = [
        [run.name, f"{run.pass_rate:.0%}", in_words(run, "is_caught"), in_words(run, "is_real")]
        for run in runs
    ]
    return Report(
        f"On {runs[0].total} conversations:", [], ["monitor", "agreement", "recall", "precision"], rows
    )
