"""The lesson's widget: how good the best of many equal prompts looks, by luck alone."""

import ipywidgets as widgets
from scipy.stats import binom

from looplab.course import Report

TRUE_RATE = 0.5


def expected_best(candidates: int, cases: int) -> float:
    """The mean of the highest pass rate, from the chance that it exceeds each number of passes."""
    return float(sum(1 - binom.cdf(range(cases), cases, TRUE_RATE) ** candidates)) / cases


def luck_explorer() -> widgets.VBox:
    def update(_: object = None) -> None:
        best = expected_best(candidates.value, cases.value)
        headline = f"On average the winner scores {best:.0%}, and is really worth {TRUE_RATE:.0%}"
        results.value = Report(
            headline, [f"The search costs {candidates.value * cases.value:,} calls."]
        ).html()

    candidates = widgets.SelectionSlider(
        options=[1, 3, 10, 30, 100, 1000], value=10, description="Candidates"
    )
    cases = widgets.SelectionSlider(options=[10, 24, 41, 100, 300, 1000], value=24, description="Cases")
    results = widgets.HTML()
    for control in (candidates, cases):
        control.observe(update, "value")
    update()
    return widgets.VBox([candidates, cases, results])
