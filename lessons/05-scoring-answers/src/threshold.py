"""The lesson's widget: move the pass mark, and watch one kind of mistake turn into the other."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets

from looplab import Case, agreement
from looplab.course import Report, nearest_mistakes

SHOWN = 4


def threshold_slider(similarity: Callable[[str, str], float], cases: Sequence[Case]) -> widgets.VBox:
    """Each case's input is an answer and its reference, and its expected value is the label."""
    scores, labels = [similarity(*case.input) for case in cases], [case.expected for case in cases]

    def update(_: object = None) -> None:
        found = agreement([score >= mark.value for score in scores], labels)
        rows = [
            [kind, f"{scores[at]:.2f}", *cases[at].input]
            for kind, at in nearest_mistakes(scores, labels, mark.value, SHOWN)
        ]
        results.value = Report(
            f"{found.false_passes} false passes and {found.false_fails} false fails",
            [found.report().headline],
            ["mistake", "F1", "answer", "reference"],
            rows,
            "The mistakes nearest to the mark:",
        ).html()

    mark = widgets.FloatSlider(
        0.5, min=0, max=1, step=0.05, description="Pass mark", layout={"width": "500px"}
    )
    results = widgets.HTML()
    mark.observe(update, "value")
    update()
    return widgets.VBox([mark, results])
