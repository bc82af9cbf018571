"""The lesson's widget: move each metric's threshold, and see how the verdicts change. It calls no model."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import ipywidgets as widgets

from looplab.course import Report

Scores = dict[str, float]
SLIDER_LOOK = {"style": {"description_width": "130px"}, "layout": {"width": "500px"}}


def threshold_sliders(
    verdict_of: Callable[[Scores, Scores], str],
    scored: Sequence[tuple[str, Scores]],
    start: Mapping[str, float],
) -> widgets.VBox:
    """Shows a slider for each threshold in `start`, above a count of the right verdicts.

    `scored` has each answer's label and scores. `verdict_of` takes the scores and the thresholds.
    """
    sliders = [
        widgets.FloatSlider(threshold, min=0.2, max=1, step=0.01, description=metric, **SLIDER_LOOK)
        for metric, threshold in start.items()
    ]
    results = widgets.HTML()
    totals = Counter(label for label, _ in scored)

    def update(_: object = None) -> None:
        thresholds = {slider.description: slider.value for slider in sliders}
        right = Counter(label for label, scores in scored if verdict_of(scores, thresholds) == label)
        rows = [[label, f"{right[label]} of {total}"] for label, total in totals.items()]
        headline = f"{right.total()} of {totals.total()} verdicts are right"
        results.value = Report(headline, header=["label", "right verdicts"], rows=rows).html()

    for slider in sliders:
        slider.observe(update, "value")
    update()
    return widgets.VBox([*sliders, results])
