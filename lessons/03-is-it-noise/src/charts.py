"""The lesson's charts. Each draws from its own seeded random numbers, so it looks the same every time."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from matplotlib.ticker import PercentFormatter

from looplab import Run, stats
from looplab.course import BLUE, INK, ORANGE, SKY, new_chart, percent_axis
from looplab.display.charts import Chart

EVAL_SETS = 2000
POWER_SIZES = [20, 40, 60, 100, 150, 200, 300]
POWER_TRIES = 1000

Pair = tuple[bool, bool]  # Whether one case passed before a change, and after it.


def plot_spread(passes: Sequence[bool], title: str) -> Chart:
    """Draws the scores of many eval sets of 10 cases, and of many eval sets of 100."""
    rng = random.Random(0)
    chart, axes = new_chart(title, "Score of one eval set", f"Number of eval sets, out of {EVAL_SETS:,}")
    for size, colour, width in [(10, ORANGE, 0.018), (100, BLUE, 0.008)]:
        scores = Counter(fmean(rng.choices(passes, k=size)) for _ in range(EVAL_SETS))
        axes.bar(list(scores), list(scores.values()), width, color=colour, label=f"{size} cases")
    true_rate = fmean(passes)
    axes.axvline(true_rate, color=INK, linestyle="--", label=f"true rate, {true_rate:.0%}")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(frameon=False)
    return chart


def plot_gains(means: Sequence[float], interval: tuple[float, float], title: str) -> Chart:
    """Draws the gain in each bootstrap draw, with the confidence interval and a line at zero."""
    counts = Counter(100 * mean for mean in means)
    low, high = (100 * end for end in interval)
    chart, axes = new_chart(
        title, "Gain in one bootstrap draw, in points", "Number of draws", size=(7.2, 3.4)
    )
    axes.axvspan(low, high, color=SKY, alpha=0.25, linewidth=0, label="95% confidence interval")
    axes.bar(list(counts), list(counts.values()), 1.2, color=BLUE)
    axes.axvline(0, color=INK, linestyle="--", label="no gain")
    axes.set_xlim(left=min(counts) - 10)
    chart.legend(loc="outside lower center", ncols=2, frameon=False)
    return chart


def power_of_error_bars(pairs: Sequence[Pair], size: int) -> float:
    """Returns the share of eval sets in which the new version's error bar is wholly above the old one's."""
    rng = random.Random(0)
    found = 0
    for _ in range(POWER_TRIES):
        old_passes, new_passes = zip(*rng.choices(pairs, k=size), strict=True)
        _, top_of_old = stats.wilson_interval(sum(old_passes), size)
        bottom_of_new, _ = stats.wilson_interval(sum(new_passes), size)
        if bottom_of_new > top_of_old:
            found += 1
    return found / POWER_TRIES


def plot_power(before: Run, after: Run, power: Callable[[list[int], int], float], title: str) -> Chart:
    """Draws the power of the paired test, which `power` computes, beside that of comparing error bars."""
    pairs = [(old.passed, new.passed) for old, new in zip(before.results, after.results, strict=True)]
    gains = [int(new) - int(old) for old, new in pairs]
    paired = [power(gains, size) for size in POWER_SIZES]
    by_error_bars = [power_of_error_bars(pairs, size) for size in POWER_SIZES]

    chart, axes = new_chart(title, "Cases in the eval set", "Power: how often the gain is found")
    axes.plot(POWER_SIZES, paired, "o-", color=BLUE, label="paired test")
    axes.plot(POWER_SIZES, by_error_bars, "s--", color=ORANGE, label="error bars do not overlap")
    at_sixty = POWER_SIZES.index(60)
    for rate in (paired[at_sixty], by_error_bars[at_sixty]):
        axes.annotate(f"{rate:.0%}", (60, rate), (6, -12), textcoords="offset points", fontweight="bold")
    percent_axis(axes).legend(frameon=False, loc="lower right")
    return chart
