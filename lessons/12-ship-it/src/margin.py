"""A chart and a widget about the margin: how much proof should a change need before it ships?"""

import random

import ipywidgets as widgets
from matplotlib.figure import Figure

from looplab import Case, Run, evaluate, gate, stats
from looplab.course import BLUE, ORANGE, Report, new_chart, percent_axis

MARGIN = 0.05
SIGNIFICANCE = 0.05
BROKEN, UNCHANGED = -1, 0  # What a change does to one case.
SHARE_BROKEN = 0.1
TRIALS = 1000
CHART_SIZES = (10, 30, 50, 100, 200)
WIDGET_SIZES = (30, 100, 300, 1000)


def no_significant_drop(changes: list[int]) -> bool:
    """Ships unless the drop is significant."""
    fixed, broken = 0, changes.count(BROKEN)
    return stats.mcnemar_p(fixed, broken) >= SIGNIFICANCE


def large_drop_is_ruled_out(changes: list[int]) -> bool:
    """Ships only if the whole confidence interval is above the largest drop that we accept."""
    low, _ = stats.paired_interval(changes)
    return low > -MARGIN


def plot_bad_changes_shipped() -> Figure:
    """Simulates a change that breaks one case in ten, and draws how often each rule ships it."""
    rng = random.Random(0)
    weights = [SHARE_BROKEN, 1 - SHARE_BROKEN]
    trials = {}
    for size in CHART_SIZES:
        trials[size] = [rng.choices([BROKEN, UNCHANGED], weights, k=size) for _ in range(TRIALS)]
    title = 'With few cases, "no significant drop" usually ships a bad change'
    chart, axes = new_chart(title, "Cases in the eval set", "How often the bad change ships")
    for name, ships, colour in [
        ("Ship unless the drop is significant", no_significant_drop, ORANGE),
        ("Ship only if a drop of 5 points is ruled out", large_drop_is_ruled_out, BLUE),
    ]:
        shipped = {size: sum(map(ships, trials[size])) / TRIALS for size in CHART_SIZES}
        axes.plot(CHART_SIZES, list(shipped.values()), "o-", color=colour, label=name)
        print(f"{name}: with 30 cases, the bad change ships {shipped[30]:.0%} of the time")
    percent_axis(axes).legend(frameon=False)
    return chart


def _run(cases: list[Case], failing: range) -> Run:
    """Makes a run in which exactly the cases with these numbers fail."""
    return evaluate(lambda number: number not in failing, cases, name="the baseline", save=False)


def margin_explorer() -> widgets.VBox:
    """Shows what a gate with a margin says about a made-up change, which the sliders describe."""

    def update(_: object = None) -> None:
        cases = [Case(number, True) for number in range(size.value)]
        fixed = round(size.value * fixes.value / 100)
        broken = round(size.value * breaks.value / 100)
        before = _run(cases, failing=range(fixed))
        after = _run(cases, failing=range(fixed, fixed + broken))
        verdict = gate(after, baseline=before, tolerate=margin.value / 100).report()
        results.value = Report(verdict.headline, verdict.notes).html()

    options = {
        "style": {"description_width": "220px"},
        "layout": {"width": "min(600px, 95%)"},
        "continuous_update": False,
    }
    size = widgets.SelectionSlider(options=WIDGET_SIZES, description="Cases in the eval set", **options)
    fixes = widgets.IntSlider(3, min=0, max=20, description="Cases fixed, in every 100", **options)
    breaks = widgets.IntSlider(3, min=0, max=20, description="Cases broken, in every 100", **options)
    margin = widgets.IntSlider(5, min=1, max=20, description="Margin, in points", **options)
    results = widgets.HTML()
    for slider in (size, fixes, breaks, margin):
        slider.observe(update, "value")
    update()
    return widgets.VBox([size, fixes, breaks, margin, results])
