"""The lesson's widget: what does a gate with a margin make of a change?"""

import ipywidgets as widgets

from looplab import Case, Run, evaluate, gate
from looplab.course import Report

SIZES = (30, 100, 300, 1000)


def _run(cases: list[Case], failing: range) -> Run:
    return evaluate(lambda number: number not in failing, cases, name="the baseline", save=False)


def margin_explorer() -> widgets.VBox:
    def update(_: object = None) -> None:
        cases = [Case(number, True) for number in range(size.value)]
        fixed, broken = (round(size.value * slider.value / 100) for slider in (fixes, breaks))
        before, after = _run(cases, range(fixed)), _run(cases, range(fixed, fixed + broken))
        verdict = gate(after, baseline=before, tolerate=margin.value / 100).report()
        results.value = Report(verdict.headline, verdict.notes).html()

    look = {"style": {"description_width": "220px"}, "layout": {"width": "min(600px, 95%)"}}
    look_and_wait = {**look, "continuous_update": False}
    size = widgets.SelectionSlider(options=SIZES, description="Cases", **look_and_wait)
    fixes = widgets.IntSlider(3, min=0, max=20, description="Of 100, the change fixes", **look_and_wait)
    breaks = widgets.IntSlider(3, min=0, max=20, description="and breaks", **look_and_wait)
    margin = widgets.IntSlider(5, min=1, max=20, description="Margin, in points", **look_and_wait)
    results = widgets.HTML()
    for slider in (size, fixes, breaks, margin):
        slider.observe(update, "value")
    update()
    return widgets.VBox([size, fixes, breaks, margin, results])
