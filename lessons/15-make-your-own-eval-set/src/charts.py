"""The lesson's charts."""

import textwrap
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from looplab import Case, stats
from looplab.course import BLUE, GREEN, INK, ORANGE, RED, new_chart
from looplab.display.charts import Chart

LOOKS = [(ORANGE, "o"), (BLUE, "s"), (GREEN, "^"), (RED, "v")]  # A colour and a marker for each eval set.


def plot_predictions(
    routers: Mapping[str, Callable[[str], str]],
    sets: Mapping[str, Sequence[Case]],
    reference: Sequence[Case],
    title: str,
    reference_name: str = "reference",
) -> Chart:
    """Draws each router's pass rate on each eval set, and in black its pass rate on the reference."""
    chart, axes = new_chart(title, "Router", "Pass rate, with 95% confidence interval", size=(7.6, 4.4))
    looks = [*LOOKS[: len(sets)], (INK, "D")]
    shown = {**sets, reference_name: reference}
    for number, ((name, cases), (colour, marker)) in enumerate(zip(shown.items(), looks, strict=True)):
        places = np.arange(len(routers)) + 0.15 * (number - len(sets) / 2)
        passed = [sum(router(case.input) == case.expected for case in cases) for router in routers.values()]
        lows, highs = zip(*(stats.wilson_interval(count, len(cases)) for count in passed), strict=True)
        axes.vlines(places, lows, highs, color=colour, linewidth=1.2)
        axes.plot(places, np.array(passed) / len(cases), marker, color=colour, label=name, clip_on=False)
    axes.set_xticks(range(len(routers)), [textwrap.fill(name, 13) for name in routers])
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#EEEEEE")
    chart.legend(loc="outside lower center", ncols=len(shown), frameon=False, columnspacing=1)
    return chart


def plot_first_set(
    routers: Mapping[str, Callable[[str], str]], v1: Sequence[Case], reference: Sequence[Case]
) -> Chart:
    """Draws v1 beside the reference. The title is here because it answers a prediction in the notebook."""
    title = "v1 overestimates every router, and the one with 17 keywords most"
    return plot_predictions(routers, {"v1 just ask": v1}, reference, title)


def plot_sample_sizes(samples: Mapping[int, Sequence[float]], gaps: Mapping[str, float]) -> Chart:
    """Draws the gap of small samples of reference tickets by their size, and a line for each other set."""
    title = "Twenty reference tickets usually predict better than v3"
    chart, axes = new_chart(title, "Reference tickets in the eval set", "Gap in points (lower is better)")
    sizes = list(samples)
    lows, medians, highs = np.transpose([np.percentile(samples[size], [5, 50, 95]) for size in sizes])
    axes.plot(sizes, medians, "D-", color=INK, label="a typical sample (the median)")
    axes.fill_between(
        sizes, lows, highs, color=INK, alpha=0.12, linewidth=0, label="nine in ten samples are in this band"
    )
    for size, median in zip(sizes, medians, strict=True):
        axes.annotate(f"{median:.0f}", (size, median), (0, -16), textcoords="offset points", ha="center")
    for name, gap in gaps.items():
        axes.axhline(gap, color=BLUE, linestyle="--")
        text = f"{name}: {gap:.0f}"
        axes.annotate(text, (sizes[-1], gap), (0, 3), textcoords="offset points", ha="right")
    axes.set(xticks=sizes, ylim=(0, 1.15 * max(*gaps.values(), *highs)))
    chart.legend(loc="outside lower center", ncols=2, frameon=False)
    return chart
