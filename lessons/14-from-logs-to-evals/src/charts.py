"""The lesson's charts."""

from collections import Counter
from collections.abc import Mapping, Sequence

from measuring import counted

from looplab import Run
from looplab.course import BLUE, INK, ORANGE, SKY, new_chart, percent_axis
from looplab.display.charts import Chart

BAR_WIDTH = 0.38


def plot_counts(counts: Counter[str], title: str) -> Chart:
    """Draws a bar for each failure mode, with the most common one at the top."""
    names, sizes = zip(*counts.most_common(), strict=True)
    chart, axes = new_chart(title, "Failed dev conversations", "Failure mode", size=(7.2, 2.7))
    axes.bar_label(axes.barh(names, sizes, color=BLUE), padding=4)
    axes.invert_yaxis()
    return chart


def plot_recall(slices: Mapping[str, Sequence[Run]], title: str) -> Chart:
    """Draws each monitor's recall on two slices, side by side. Every slice lists the same monitors."""
    chart, axes = new_chart(title, "Monitor", "Recall, with 95% confidence interval")
    sides = [(-BAR_WIDTH / 2, SKY), (BAR_WIDTH / 2, ORANGE)]
    for (name, runs), (shift, colour) in zip(slices.items(), sides, strict=True):
        for place, run in enumerate(runs):
            caught, failures = counted(run, "is_caught")
            interval = run.mean("is_caught").interval
            assert interval, "a slice needs at least one failure"
            x = place + shift
            axes.bar(x, caught / failures, BAR_WIDTH, color=colour, label=name if place == 0 else None)
            axes.plot([x, x], interval, color=INK, linewidth=1.2, marker="_", markersize=8)
            axes.text(x, 1.04, f"{caught} of {failures}", ha="center", color=INK, fontweight="bold")
    percent_axis(axes).set(ylim=(0, 1.12))
    axes.set_xticks(range(len(runs)), [run.name for run in runs])
    chart.legend(loc="outside lower center", ncols=2, frameon=False)
    return chart
