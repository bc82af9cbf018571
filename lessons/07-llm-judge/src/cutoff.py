"""The lesson's widget: move the judge's cut-off, and see what you would report and what it gets wrong."""

from collections.abc import Sequence

import ipywidgets as widgets

from looplab import Case, agreement
from looplab.course import Report, nearest_mistakes

SHOWN = 3


def cutoff_slider(chances: Sequence[float], cases: Sequence[Case]) -> widgets.VBox:
    """`chances` has the judge's chance of "yes" for each case, and a case's expected value is its label."""
    labels = [case.expected for case in cases]

    def update(_: object = None) -> None:
        verdicts = [chance >= cutoff.value for chance in chances]
        rows = [
            [kind, f"{chances[at]:.2f}", cases[at].input["answer"], *cases[at].input["references"]]
            for kind, at in nearest_mistakes(chances, labels, cutoff.value, SHOWN)
        ]
        found = agreement(verdicts, labels).report()
        results.value = Report(
            f"The judge passes {sum(verdicts)} of {len(cases)} answers; the labels pass {sum(labels)}",
            [found.headline, *found.notes[:2]],
            ["mistake", "chance of yes", "answer", "reference"],
            rows,
            "The mistakes nearest to the cut-off:",
        ).html()

    cutoff = widgets.FloatSlider(
        0.5, min=0, max=1, step=0.02, description="Cut-off", layout={"width": "500px"}
    )
    results = widgets.HTML()
    cutoff.observe(update, "value")
    update()
    return widgets.VBox([cutoff, results])
