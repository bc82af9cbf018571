"""The lesson's widget: move the judge's threshold, and watch its precision and recall."""

from collections.abc import Sequence

import ipywidgets as widgets

from looplab import Case, agreement
from looplab.course import Report, nearest_mistakes

SHOWN = 3
TERMS = {"false pass": "missed fault", "false fail": "false alarm"}


def threshold_slider(probabilities: Sequence[float], cases: Sequence[Case]) -> widgets.VBox:
    """Makes the widget, from the judge's probability of "yes" for each case."""
    labels = [case.expected for case in cases]

    def update(_: object = None) -> None:
        found = agreement([probability >= threshold.value for probability in probabilities], labels)
        caught, flagged = found.true_fails, found.true_fails + found.false_fails
        rows = [
            [TERMS[mistake], f"{probabilities[index]:.2f}", cases[index].input]
            for mistake, index in nearest_mistakes(probabilities, labels, threshold.value, SHOWN)
        ]
        results.value = Report(
            found.report().headline,
            [
                f"Recall: it flags {caught} of {found.bad} faulty replies.",
                f"Precision: {caught} of its {flagged} flags are right.",
            ],
            ["disagreement", "probability of yes", "reply"],
            rows,
            "The disagreements that are nearest to the threshold:",
        ).html()

    threshold = widgets.FloatSlider(
        0.5, min=0, max=1, step=0.01, description="Threshold", layout={"width": "500px"}
    )
    results = widgets.HTML()
    threshold.observe(update, "value")
    update()
    return widgets.VBox([threshold, results])
