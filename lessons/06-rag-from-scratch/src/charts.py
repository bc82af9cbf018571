"""The lesson's own charts."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from looplab import Run, plot_progress
from looplab.course import BLUE, GREY, ORANGE, new_chart, rate_line

LINE_COLOURS = (GREY, ORANGE, BLUE)


def plot_recall_by_k(ks: Sequence[int], runs: Mapping[str, Sequence[Run]], title: str) -> Figure:
    """Draws a line for each of three searches. `runs` gives each search's run at every k."""
    chart, axes = new_chart(title, "k, the number of chunks retrieved")
    for (name, runs_by_k), colour in zip(runs.items(), LINE_COLOURS, strict=True):
        rate_line(axes, ks, runs_by_k, name, colour)
    axes.set_ylabel("Recall@k on dev,\nwith 95% confidence interval")
    return chart


def plot_slices(slices: Mapping[str, Sequence[Run]], title: str) -> Figure:
    """Draws each version's pass rate on each slice of the test questions."""
    chart = plot_progress(slices, title=title)
    chart.axes[0].set_ylabel("Pass rate on test,\nwith 95% confidence interval")
    return chart
