"""The lesson's widget: how many cases does it take to show that a change helped?"""

import ipywidgets as widgets

from looplab import stats
from looplab.course import Report

SIZES = [10, 30, 100, 300, 1000, 3000]
BLOCKS = 20  # The length of a full bar, in characters.


def planner() -> widgets.VBox:
    """Makes two sliders that describe a change, above a table of the power to show its gain."""

    def update(_: object = None) -> None:
        if fixes.value <= breaks.value:
            answer.value = Report("That change is no gain, so no number of cases will show one.").html()
            return
        if fixes.value - breaks.value == 1:  # Only a gain this small is slow to calculate.
            answer.value = Report("Calculating...").html()
        change = {"fixed": fixes.value / 100, "broken": breaks.value / 100}
        rows = []
        for size in SIZES:
            power = stats.chance_to_detect(size, **change)
            low, high = stats.wilson_interval(size / 2, size)
            margin = 100 * (high - low) / 2
            bar = "█" * round(power * BLOCKS)
            rows.append([f"{size:,}", f"±{margin:.0f} points", f"{bar} {power:.0%}"])
        answer.value = Report(
            f"You need about {stats.cases_for_gain(**change):,} cases",
            [f"to show this gain of {fixes.value - breaks.value} in 100 with a power of 80%."],
            ["cases", "largest margin of error on one rate", "power: the probability of showing the gain"],
            rows,
        ).html()

    look = {"style": {"description_width": "220px"}, "layout": {"width": "min(600px, 95%)"}}
    fixes = widgets.IntSlider(10, min=1, max=50, description="Of 100 cases, the change fixes", **look)
    breaks = widgets.IntSlider(2, min=0, max=25, description="and breaks", **look)
    answer = widgets.HTML()
    for slider in (fixes, breaks):
        slider.observe(update, "value")
    update()
    return widgets.VBox([fixes, breaks, answer])
