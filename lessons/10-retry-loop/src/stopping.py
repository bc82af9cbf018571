"""The lesson's widget: set a loop's limits, and see what it gains, what it spends and why it stops."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

from looplab import Attempt, Case, evaluate
from looplab.course import Report

MOST_ATTEMPTS = 4  # As many as were recorded.


def limits_explorer(
    loop: Callable[..., Any], cases: Sequence[Case], grade: Callable[[Attempt], bool]
) -> widgets.VBox:
    """`loop` takes a question and the options of `refine`."""

    def update(_: object = None) -> None:
        limit = None if patience.value == "no limit" else patience.value  # A menu shows None as a blank.
        options = {"feedback": feedback.value, "max_attempts": attempts.value, "patience": limit}
        stops: Counter[str] = Counter()

        def system(question: str) -> Any:
            outcome = loop(question, **options)
            stops[outcome.stopped] += 1
            return outcome.output

        run = evaluate(system, cases, scorers=[grade], save=False)
        headline = f"{sum(run.passes.values())} of {run.total} right, for {run.usage().calls} model calls"
        rows = [[why, count] for why, count in stops.most_common()]
        results.value = Report(headline, (), ["the loop stopped on", "questions"], rows).html()

    feedback = widgets.Dropdown(options=["reasons", "score"], description="Feedback")
    attempts = widgets.IntSlider(
        MOST_ATTEMPTS, min=1, max=MOST_ATTEMPTS, description="Attempts", continuous_update=False
    )
    patience = widgets.Dropdown(options=["no limit", 2, 1], description="Patience")
    results = widgets.HTML()
    for control in (feedback, attempts, patience):
        control.observe(update, "value")
    update()
    return widgets.VBox([feedback, attempts, patience, results])
