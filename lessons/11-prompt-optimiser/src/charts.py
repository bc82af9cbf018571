"""The lesson's charts that the library does not draw."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from looplab import Run
from looplab.course import BLUE, GREY, INK, ORANGE, new_chart, percent_axis


def plot_candidates(runs: Sequence[Run], title: str) -> Figure:
    """Draws each candidate's pass rate with its confidence interval, and gives the winner its own colour."""
    chart, axes = new_chart(title, "Candidate", "Pass rate, with 95% confidence interval")
    winner = max(runs, key=lambda run: run.pass_rate)
    for number, run in enumerate(runs, start=1):
        bar = axes.bar(number, run.pass_rate, color=ORANGE if run is winner else GREY)
        axes.bar_label(bar, fmt="{:.0%}", label_type="center", color=INK)
        low, high = run.interval
        axes.vlines(number, low, high, color=INK)
    percent_axis(axes).set(ylim=(0, 1), xticks=range(1, len(runs) + 1))
    return chart


def plot_curse(scores: Mapping[int, tuple[float, float]], title: str) -> Figure:
    """Draws the winner's two average scores for each number of candidates."""
    chart, axes = new_chart(title, "Number of candidates", "The winner's average pass rate")
    counts = list(scores)
    on_choosing = [choosing for choosing, _ in scores.values()]
    on_fresh = [fresh for _, fresh in scores.values()]
    lines = [("on the choosing tickets", on_choosing, ORANGE), ("on the fresh tickets", on_fresh, BLUE)]
    for name, rates, colour in lines:
        axes.plot(counts, rates, "o-", color=colour, label=name)
        end = (counts[-1], rates[-1])
        axes.annotate(f"{rates[-1]:.0%}", end, (8, 0), textcoords="offset points", va="center", weight="bold")
    percent_axis(axes).set(ylim=(0.7, 1), xticks=counts)
    axes.legend(frameon=False, loc="upper left")
    return chart
