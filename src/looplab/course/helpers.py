"""Small functions that several lessons share: parts of charts, and a limit on a reply's length."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from looplab.display.charts import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, Chart, label, new_chart
from looplab.display.words import percent
from looplab.models import Model
from looplab.results import Run

YELLOW = "#F0E442"  # From the same palette as the other colours, and too pale for a line.


def percent_axis(axes: Axes) -> Axes:
    """Writes the numbers on the y axis as percentages."""
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return axes


def rate_line(axes: Axes, xs: Sequence[float], runs: Sequence[Run], name: str, colour: str) -> None:
    """Draws a line of pass rates, with a band for their confidence intervals and a name at its end."""
    rates = [run.pass_rate for run in runs]
    axes.plot(xs, rates, color=colour, marker="o", markersize=4)
    lows, highs = zip(*(run.interval for run in runs), strict=True)
    axes.fill_between(xs, lows, highs, color=colour, alpha=0.15, linewidth=0)
    end = f"{label(name)} {percent(rates[-1])}"
    axes.annotate(
        end, (xs[-1], rates[-1]), (8, 0), textcoords="offset points", va="center", fontweight="bold"
    )
    axes.set(ylim=(0, 1.03), ylabel="Pass rate, with 95% confidence interval")
    percent_axis(axes)


def league_table(ours: Sequence[Run], others: dict[str, float], title: str, xlabel: str) -> Chart:
    """A chart of our runs with their confidence intervals, above other people's published rates."""
    chart, axes = new_chart(title, xlabel, size=(7.2, 1.5 + 0.36 * (len(ours) + len(others))))
    for row, run in enumerate(ours):
        axes.plot(run.interval, [row, row], color=BLUE)
        axes.plot(run.pass_rate, row, "o", color=BLUE)
    axes.plot(list(others.values()), range(len(ours), len(ours) + len(others)), "D", color=GREY)
    texts = [(run.interval[1], percent(run.pass_rate, 1)) for run in ours]
    texts += [(rate, f"{rate * 100:.4g}%") for rate in others.values()]
    for row, (x, text) in enumerate(texts):
        axes.annotate(text, (x, row), (8, 0), textcoords="offset points", va="center", color=INK)
    axes.set_yticks(range(len(texts)), [label(name) for name in [*(run.name for run in ours), *others]])
    axes.set_ylim(len(texts) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x", color="#EEEEEE")
    return chart


def plot_failure_modes(modes: Mapping[str, Iterable[str]], title: str, xlabel: str) -> Chart:
    """A chart with a stacked bar for each version, which counts each of its failure modes."""
    counts = {name: Counter(found) for name, found in modes.items()}
    chart, axes = new_chart(title, xlabel, "Version", size=(7.2, 1.9 + 0.5 * len(counts)))
    left = [0] * len(counts)
    for mode, colour in zip(
        sorted(set().union(*counts.values())), cycle((GREY, ORANGE, BLUE, PURPLE, GREEN, YELLOW))
    ):
        sizes = [count[mode] for count in counts.values()]
        bars = axes.barh(list(counts), sizes, 0.7, left, color=colour, label=label(mode))
        texts = [str(size or "") for size in sizes]
        axes.bar_label(bars, texts, label_type="center", color="white" if colour == BLUE else INK)
        left = [start + size for start, size in zip(left, sizes, strict=True)]
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    chart.legend(loc="outside lower center", ncols=3, frameon=False, columnspacing=1.2, handlelength=1.2)
    return chart


def save_real_chart(chart: Chart, script: str) -> None:
    """Saves the chart of a lesson's real.py in my/. With --publish, it replaces the lesson's own real.png."""
    lesson = Path(script).resolve().parent.parent
    if "--publish" in sys.argv:
        chart.savefig(lesson / "real.png")
        return
    file = lesson.parent.parent / "my" / f"{lesson.name}-real.png"
    file.parent.mkdir(exist_ok=True)
    chart.savefig(file)
    print(f"The chart is in my/{file.name}")


def nearest_mistakes(
    scores: Sequence[float], labels: Sequence[bool], threshold: float, each: int
) -> Iterator[tuple[str, int]]:
    """The false passes, then the false fails, that are nearest to the threshold, as (name, index)."""
    nearest_first = sorted(range(len(scores)), key=lambda index: abs(scores[index] - threshold))
    false_passes = [index for index in nearest_first if scores[index] >= threshold and not labels[index]]
    false_fails = [index for index in nearest_first if scores[index] < threshold and labels[index]]
    yield from (("false pass", index) for index in false_passes[:each])
    yield from (("false fail", index) for index in false_fails[:each])


def token_limit(model: Model, tokens: int) -> dict[str, Any]:
    """The `max_tokens` that keeps a model on a laptop from writing an essay.

    A hosted model gets none: it may think before it answers, and a limit would cut that off.
    """
    return {"max_tokens": tokens} if model.provider in ("local", "ollama") else {}
