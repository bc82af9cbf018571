"""The lesson's tables and charts. Each run here tests a judge, whose output is False for a flagged reply."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from looplab import Case, Run
from looplab.course import BLUE, INK, ORANGE, Report, new_chart

FAULTS = ["blame", "dismissive", "jargon", "selling"]


def show_disagreements(run: Run, most: int = 8) -> Report:
    """Counts a judge's missed faults and false alarms, and shows up to `most` of each."""
    missed = [failure for failure in run.failures if not failure.expected]
    false_alarms = [failure for failure in run.failures if failure.expected]
    rows = [[f"missed {failure.case.meta['fault']}", failure.input] for failure in missed[:most]]
    rows += [["false alarm", failure.input] for failure in false_alarms[:most]]
    counts = f"missed faults {len(missed)}, false alarms {len(false_alarms)}"
    return Report(f"{run.total} replies: {counts}", header=["disagreement", "reply"], rows=rows)


def plot_probabilities(probabilities: Sequence[float], cases: Sequence[Case]) -> Figure:
    """Draws how many good and faulty replies get each probability of "yes"."""
    title = "Many faulty replies get a lower probability, but few are below 0.5"
    chart, axes = new_chart(title, "The judge's probability of yes", "Dev replies", size=(7.2, 3.4))
    pairs = list(zip(probabilities, cases, strict=True))
    good = [probability for probability, case in pairs if case.expected]
    faulty = [probability for probability, case in pairs if not case.expected]
    names = ["good replies", "faulty replies"]
    axes.hist([good, faulty], bins=20, range=(0, 1), color=[BLUE, ORANGE], label=names)
    axes.axvline(0.5, color=INK, linestyle="--", label="threshold of v1")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    chart.legend(loc="outside lower center", ncols=3, frameon=False)
    return chart


def plot_flags(runs: Sequence[Run], title: str) -> Figure:
    """Draws a grid of how many replies each judge flags, among the replies with each fault and with none."""
    columns = {fault: fault for fault in FAULTS} | {"none": "no fault\n(false alarms)"}
    chart, axes = new_chart(title, "Test replies that were flagged, by their label", "Judge", size=(7.2, 3.4))
    for row, run in enumerate(runs):
        for column, fault in enumerate(columns):
            results = [result for result in run.results if result.case.meta["fault"] == fault]
            flagged = sum(result.output is False for result in results)
            colour = ORANGE if fault == "none" else BLUE
            share = flagged / len(results)
            axes.barh(row, 0.94, 0.9, left=column - 0.47, color=colour, alpha=0.05 + 0.55 * share)
            axes.text(column, row, f"{flagged} of {len(results)}", ha="center", va="center", color=INK)
    axes.set_xticks(range(len(columns)), list(columns.values()))
    axes.set_yticks(range(len(runs)), [run.name for run in runs])
    axes.invert_yaxis()
    return chart
