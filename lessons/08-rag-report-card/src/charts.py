"""The lesson's charts: what each planted fault does to each metric, and how often each card is right."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from looplab import Run, plot_progress
from looplab.course import BLUE, INK, ORANGE, RED, new_chart
from looplab.display.charts import Chart

DARKEST = 60  # A loss of this many points gets the darkest colour, in every heat map.
WHITE_TEXT_FROM = 36  # From this loss on, a square is too dark for black text.


def heat_map(losses: Mapping[str, Mapping[str, float]], title: str) -> Chart:
    """Draws the points that each fault (a row) costs on each metric (a column), and marks the diagonal."""
    faults = list(losses)
    metrics = list(losses[faults[0]].keys())
    grid = [[losses[fault][metric] for metric in metrics] for fault in faults]

    chart, axes = new_chart(title, "Metric (an orange box marks the one that should fall)", "Planted fault")
    squares = axes.imshow(grid, cmap="Blues", vmin=0, vmax=DARKEST, aspect="auto")
    chart.colorbar(squares, label="Points lost, out of 100", extend="max")
    axes.set_xticks(range(len(metrics)), [metric.replace(" ", "\n") for metric in metrics])
    axes.set_yticks(range(len(faults)), faults)
    orange_box = {"fill": False, "edgecolor": ORANGE, "linewidth": 2.5, "pad": 7}
    for row, points_lost in enumerate(grid):
        for column, points in enumerate(points_lost):
            colour = "white" if points >= WHITE_TEXT_FROM else INK
            box = orange_box if row == column else None
            axes.text(column, row, str(round(points)), ha="center", va="center", color=colour, bbox=box)
    return chart


def plot_scores(good: Sequence[float], faulty: Sequence[float], threshold: float, title: str) -> Chart:
    """Draws the Coverage of good answers and of incomplete ones, with a line at the threshold."""
    chart, axes = new_chart(title, "Coverage score of each dev answer", "Label", size=(7.2, 2.7))
    axes.plot(good, [1] * len(good), "o", color=BLUE, alpha=0.5, markersize=8)
    axes.plot(faulty, [0] * len(faulty), "s", color=ORANGE, alpha=0.7, markersize=8)
    axes.axvline(threshold, color=RED, linestyle="--")
    axes.text(threshold - 0.01, 0.5, "fails", ha="right", va="center", color=INK)
    axes.text(threshold + 0.01, 0.5, "passes", ha="left", va="center", color=INK)
    axes.set(xlim=(0.2, 1.02), ylim=(-0.5, 1.5))
    axes.set_yticks([0, 1], ["incomplete", "good"])
    return chart


def plot_right_verdicts(runs: Sequence[Run], title: str) -> Figure:
    """Draws each card's share of right verdicts, which is the pass rate of the run that tests it."""
    chart = plot_progress(runs, title=title)
    chart.axes[0].set_ylabel("Right verdicts")
    chart.axes[0].set_xlabel(f"Card ({runs[0].total} answers each; lines are 95% confidence intervals)")
    return chart
