"""The lesson's widget: set a loop's limits, and see what it gains, what it spends and why it stops."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

from looplab import Attempt, Case, evaluate
from looplab.course import Report

RECORDED_ATTEMPTS = 4
NO_LIMIT = "no limit"  # A dropdown would show None as a blank.


def limits_explorer(
    loop: Callable[..., Any], cases: Sequence[Case], scorer: Callable[[Attempt], bool]
) -> widgets.VBox:
    """Makes a widget that runs `loop` on the cases. `loop` takes a question and the options of `refine`."""
    feedback = widgets.Dropdown(options=["reasons", "score"], description="Feedback")
    attempts = widgets.IntSlider(
        RECORDED_ATTEMPTS, min=1, max=RECORDED_ATTEMPTS, description="Attempts", continuous_update=False
    )
    patience = widgets.Dropdown(options=[NO_LIMIT, 2, 1], description="Patience")
    results = widgets.HTML()

    def update(_: object = None) -> None:
        limit = None if patience.value == NO_LIMIT else patience.value
        stops: Counter[str] = Counter()

        def system(question: str) -> Any:
            outcome = loop(question, feedback=feedback.value, max_attempts=attempts.value, patience=limit)
            stops[outcome.stopped] += 1
            return outcome.output

        run = evaluate(system, cases, scorers=[scorer], save=False)
        headline = f"{run.passed} of {run.total} right, with {run.usage().calls} model calls"
        results.value = Report(
            headline, (), ["why the loop stopped", "questions"], stops.most_common()
        ).html()

    for control in (feedback, attempts, patience):
        control.observe(update, "value")
    update()
    return widgets.VBox([feedback, attempts, patience, results])
