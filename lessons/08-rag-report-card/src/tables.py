"""The lesson's tables, which count a card's verdicts."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from looplab import Attempt, Case, Run, evaluate
from looplab.course import stop_on_errors

GOOD = "good"  # The label of an answer with no fault, and the verdict that passes an answer.

pd.set_option("display.width", 120)  # This keeps each row of a table on one line.


def verdict_table(run: Run) -> pd.DataFrame:
    """Counts the answers by their label (a row) and by the card's verdict (a column)."""
    labels = pd.Index([result.expected for result in run.results]).unique()
    table = pd.DataFrame(0, index=labels.rename("label"), columns=labels.rename("verdict"))
    for result in stop_on_errors(run).results:
        table.loc[result.expected, result.output] += 1
    return table


def right_by_label(runs: Sequence[Run]) -> pd.DataFrame:
    """Shows, for each run, how many answers of each label got the right verdict."""
    rows = {}
    for run in runs:
        table = verdict_table(run)
        row = {}
        for label in table.index:
            row[label] = f"{table.loc[label, label]} of {table.loc[label].sum()}"
        row["all"] = f"{run.passed} of {run.total}"
        rows[run.name] = row
    return pd.DataFrame.from_dict(rows, orient="index")


def pass_or_fail(runs: Sequence[Run]) -> pd.DataFrame:
    """Shows how often each run passed a good answer or failed a faulty one, whichever fault it named."""
    rows = {}
    for run in runs:
        passed_good = [result.output == GOOD for result in run.results if result.expected == GOOD]
        failed_faulty = [result.output != GOOD for result in run.results if result.expected != GOOD]
        rows[run.name] = {
            "good answers passed": _count(passed_good),
            "faulty answers failed": _count(failed_faulty),
            "all": _count(passed_good + failed_faulty),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def run_pass_or_fail(cards: Mapping[str, Callable[..., str]], cases: Sequence[Case]) -> list[Run]:
    """Runs each card on the cases, and scores only whether it rightly passes or fails each answer."""
    runs = []
    for name, card in cards.items():
        run = evaluate(card, cases, scorers=[_agrees_on_pass_or_fail], name=name, save=False)
        runs.append(stop_on_errors(run))
    return runs


def _agrees_on_pass_or_fail(attempt: Attempt) -> bool:
    """Returns whether the verdict and the label are both "good", or are both something else."""
    return bool((attempt.output == GOOD) == (attempt.expected == GOOD))


def _count(outcomes: Sequence[bool]) -> str:
    """Writes how many of the outcomes are True, such as "3 of 4"."""
    return f"{sum(outcomes)} of {len(outcomes)}"
