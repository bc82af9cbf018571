"""Tells the learner what to do next, when a run on their own cases needs attention."""

from pathlib import Path

from looplab import Run, scorers
from looplab.course import as_text
from looplab.gates.baselines import is_critical


def suggest_contains(run: Run) -> None:
    """Points out a reply that failed, although the expected answer is a part of it."""
    for failure in run.failures:
        expected, reply = failure.expected, failure.output
        are_texts = isinstance(expected, str) and isinstance(reply, str)
        if are_texts and expected.strip() and scorers.contains.grade(reply, expected).passed:
            print(f"The reply {reply!r} fails, because it is not exactly {expected!r}.")
            print("If such a reply is right, set MY_SCORER = scorers.contains.")
            return


def warn_of_critical_failures(run: Run) -> None:
    """Lists the critical cases that fail, because a baseline does not excuse them."""
    failures = [result for result in run.not_passed() if is_critical(result.case)]
    for failure in failures:
        print(f"A critical case fails: {as_text(failure.input)}")
    if failures:
        print("The gate will fail, even for this same system, until every critical case passes.")


def explain_not_saved(baseline: Path) -> None:
    """Says why the baseline was kept, and how to replace it on purpose."""
    print("The baseline was not saved, because the gate failed.")
    print("If you changed your system, fix what the gate reports.")
    print(
        f"If you changed the cases or a scorer on purpose, delete my/{baseline.name}. "
        "Then run this cell again, with the system that is live now."
    )
