"""The lesson's tables and charts. Each run here tests a scorer, so its outputs are that scorer's verdicts."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from looplab import Case, Run, plot_progress, stats
from looplab.course import BLUE, GREY, INK, ORANGE, SKY, Report, new_chart, percent_axis


def show_mistakes(run: Run, most: int = 5) -> Report:
    """Counts a scorer's false positives and false negatives, and shows up to `most` of each."""
    false_positives = [failure.input for failure in run.failures if failure.output]
    false_negatives = [failure.input for failure in run.failures if not failure.output]
    rows = [["false positive", *pair] for pair in false_positives[:most]]
    rows += [["false negative", *pair] for pair in false_negatives[:most]]
    counts = f"false positives {len(false_positives)}, false negatives {len(false_negatives)}"
    return Report(f"{run.total} answers: {counts}", header=["mistake", "answer", "reference"], rows=rows)


def show_slices(runs: Sequence[Run], cases: Sequence[Case], column: str) -> Report:
    """Shows how often each scorer agrees with the labels, for each value of one `meta` column."""
    rows = []
    for value in sorted({case.meta[column] for case in cases}):
        ids = {case.id for case in cases if case.meta[column] == value}
        agreed = [sum(result.passed for result in run.results if result.case.id in ids) for run in runs]
        rows.append([value, *(f"{count} of {len(ids)}" for count in agreed)])
    return Report(
        "Verdicts that agree with the label", header=[column, *(run.name for run in runs)], rows=rows
    )


def plot_scores(score: Callable[[str, str], float], cases: Sequence[Case], threshold: float) -> Figure:
    """Draws how many good and bad answers get each token F1."""
    title = "No threshold separates the good answers from the bad ones"
    chart, axes = new_chart(title, "Token F1", "Dev answers", size=(7.2, 3.4))
    good = [score(*case.input) for case in cases if case.expected]
    bad = [score(*case.input) for case in cases if not case.expected]
    axes.hist([good, bad], bins=10, color=[BLUE, ORANGE], label=["good answers", "bad answers"])
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.axvline(threshold, color=INK, linestyle="--", label="threshold of v2")
    chart.legend(loc="outside lower center", ncols=3, frameon=False)
    return chart


def plot_agreement(runs: Sequence[Run], title: str) -> Figure:
    """Draws each scorer's agreement with the labels, which is the pass rate of the run that tests it."""
    chart = plot_progress(runs, title=title)
    chart.axes[0].set_ylabel("Agreement with the labels")
    chart.axes[0].set_xlabel(f"Scorer ({runs[0].total} answers each; lines are 95% confidence intervals)")
    return chart


def plot_reported_rates(runs: Sequence[Run], labels: Sequence[bool]) -> Figure:
    """Draws the pass rate that each scorer would report for the bot, beside the rate that the labels give."""
    title = "Every scorer underestimates the bot, and v3 comes nearest"
    chart, axes = new_chart(title, "Scored by (lines are 95% confidence intervals)", "The bot's pass rate")
    verdicts = {run.name: [result.output for result in run.results] for run in runs}
    verdicts["the labels"] = list(labels)
    for position, (name, passes) in enumerate(verdicts.items()):
        rate = sum(passes) / len(passes)
        axes.bar(name, rate, color=GREY if name == "the labels" else SKY)
        axes.plot([name, name], stats.wilson_interval(sum(passes), len(passes)), color=INK, marker="_")
        axes.text(position, 0.02, f"{rate:.0%}", ha="center", fontweight="bold")
    axes.tick_params(axis="x", labelsize=9)
    percent_axis(axes)
    return chart
