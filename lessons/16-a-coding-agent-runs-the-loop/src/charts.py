"""The lesson's charts."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from looplab import Run
from looplab.course import BLUE, GREY, INK, ORANGE, new_chart, percent_axis

from .editing import START
from .loop import Edit
from .measuring import measure, wrong_share
from .tickets import train, validation


def plot_search(history: Sequence[Edit], title: str) -> Figure:
    """Draws the best router's rates after every edit, and marks each edit as kept or not kept."""
    chart, axes = new_chart(title, "Edit", "Share of tickets", size=(7.2, 4.2))
    best = [measure(router) for router in [START, *(edit.best for edit in history)]]
    lines = [
        ("train: right team", [one.train.right / len(train) for one in best], ORANGE, "-"),
        ("validation: right team", [one.validation.right / len(validation) for one in best], BLUE, "-"),
        ("validation: wrong team", [one.validation.wrong / len(validation) for one in best], INK, ":"),
    ]
    height = 0.0
    for name, rates, colour, style in lines:
        axes.step(range(len(rates)), rates, style, where="post", color=colour, label=name, linewidth=2)
    for rate, colour in sorted((rates[-1], colour) for _, rates, colour, _ in lines):
        height = max(rate, height + 0.06)  # Keeps close labels apart.
        axes.text(len(history) * 1.015, height, f"{rate:.0%}", va="center", color=colour, weight="bold")
    for name, marker, colour, is_kept in [("kept", "o", INK, True), ("not kept", "x", GREY, False)]:
        numbers = [number for number, edit in enumerate(history, 1) if (edit.outcome == "kept") == is_kept]
        axes.plot(numbers, [1.07] * len(numbers), marker, color=colour, markersize=5, label=name)
    percent_axis(axes).set(ylim=(0, 1.1), xlim=(0, len(history) * 1.08))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 3, 6]))
    chart.legend(loc="outside lower center", ncols=3, frameon=False)
    return chart


def plot_outcomes(runs: Sequence[Run], title: str) -> Figure:
    """Draws where each router sends the tickets, with the confidence interval of its pass rate."""
    xlabel = "Share of test tickets, with the pass rate's 95% confidence interval"
    chart, axes = new_chart(title, xlabel, size=(7.2, 1.8 + 0.42 * len(runs)))
    names = [run.name for run in runs]
    right, wrong = [run.pass_rate for run in runs], [wrong_share(run) for run in runs]
    axes.barh(names, right, 0.7, color=BLUE, label="right team")
    other = [1 - passed - misrouted for passed, misrouted in zip(right, wrong, strict=True)]
    axes.barh(names, other, 0.7, right, color="#DDDDDD", label="other (a person sorts it)")
    axes.barh(names, wrong, 0.7, [1 - share for share in wrong], color=ORANGE, label="wrong team")
    for row, run in enumerate(runs):
        axes.plot(run.interval, [row, row], color=INK, marker="|")
        axes.text(0.01, row, f"{right[row]:.0%}", va="center", color="white", weight="bold")
        axes.text(0.995, row, f"{wrong[row]:.0%}", va="center", ha="right", color=INK, weight="bold")
    axes.invert_yaxis()
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    chart.legend(loc="outside lower center", ncols=3, frameon=False)
    return chart
