"""The lesson's chart of steps, and its table of results."""

from collections.abc import Callable, Sequence

import pandas as pd

from looplab import Run, stats
from looplab.course import BLUE, GREY, INK, ORANGE, new_chart, percent_axis
from looplab.datatypes import Result
from looplab.display.charts import Chart

StepScorer = Callable[[Result], bool]
COLOURS = [GREY, ORANGE, BLUE]
BAR_WIDTH = 0.26


def count_passes(run: Run, steps: dict[str, StepScorer]) -> dict[str, int]:
    """Counts the questions that pass each step, and last the questions with a right answer."""
    counts = {name: sum(scorer(result) for result in run.results) for name, scorer in steps.items()}
    counts["right answer"] = run.passed
    return counts


def summary_table(runs: Sequence[Run]) -> pd.DataFrame:
    """Makes a table of each run's right answers on each kind of question, and of what the run would cost."""
    rows = {}
    for run in runs:
        right = {kind: f"{part.passed} of {part.total}" for kind, part in run.by("kind").items()}
        usage = run.usage()
        dollars = (usage.cost_usd or 0) + (usage.replayed_cost_usd or 0)
        rows[run.name] = {**right, "model calls": usage.calls, "dollars": round(dollars, 3)}
    return pd.DataFrame.from_dict(rows, orient="index")


def plot_steps(runs: Sequence[Run], steps: dict[str, StepScorer], title: str) -> Chart:
    """Draws the share of shop questions that pass each step, with a bar for each of up to three runs."""
    chart, axes = new_chart(title, "Step", "Pass rate, with 95% confidence interval", size=(7.2, 4.4))
    for number, run in enumerate(runs):
        shop = run.by("kind")["shop"]
        counts = count_passes(shop, steps)
        shift = (number - (len(runs) - 1) / 2) * BAR_WIDTH
        places = [step + shift for step in range(len(counts))]
        rates = [count / shop.total for count in counts.values()]
        bars = axes.bar(places, rates, BAR_WIDTH * 0.92, color=COLOURS[number], label=run.name)
        text_colour = "white" if COLOURS[number] == BLUE else INK
        axes.bar_label(bars, [f"{rate:.0%}" for rate in rates], label_type="center", color=text_colour)
        for place, count in zip(places, counts.values(), strict=True):
            axes.vlines(place, *stats.wilson_interval(count, shop.total), color=INK)
        axes.set_xticks(range(len(counts)), list(counts))
    percent_axis(axes).set_ylim(0, 1.03)
    chart.legend(loc="outside lower center", ncols=len(runs), frameon=False)
    return chart
