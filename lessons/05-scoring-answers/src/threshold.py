"""The lesson's widget: move the threshold, and watch one type of mistake replace the other."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from looplab import Case, agreement
from looplab.course import Report, nearest_mistakes

SHOWN = 4
TERMS = {"false pass": "false positive", "false fail": "false negative"}


def threshold_slider(similarity: Callable[[str, str], float], cases: Sequence[Case]) -> widgets.VBox:
    """Makes the widget, for cases whose input is [answer, reference] and whose expected value is a label."""
    scores = [similarity(*case.input) for case in cases]
    labels = [case.expected for case in cases]

    def update(_: object = None) -> None:
        found = agreement([score >= threshold.value for score in scores], labels)
        rows = [
            [TERMS[mistake], f"{scores[index]:.2f}", *cases[index].input]
            for mistake, index in nearest_mistakes(scores, labels, threshold.value, SHOWN)
        ]
        results.value = Report(
            f"False positives: {found.false_passes}. False negatives: {found.false_fails}.",
            [found.report().headline],
            ["mistake", "token F1", "answer", "reference"],
            rows,
            "The mistakes that are nearest to the threshold:",
        ).html()

    threshold = widgets.FloatSlider(
        0.5, min=0, max=1, step=0.05, description="Threshold", layout={"width": "500px"}
    )
    results = widgets.HTML()
    threshold.observe(update, "value")
    update()
    return widgets.VBox([threshold, results])
