"""The lesson's charts. Where both are shown, the dev set is blue and the unseen tickets are orange."""

from collections.abc import Callable, Mapping, Sequence

from looplab import Case, Run, evaluate
from looplab.course import BLUE, GREEN, GREY, INK, ORANGE, SKY, new_chart, percent_axis, rate_line
from looplab.display.charts import Chart


def plot_growing_rules(
    routers: Mapping[int, Callable[[str], str]], dev: Sequence[Case], put_aside: Sequence[Case], title: str
) -> Chart:
    """Draws the pass rate on both sets of tickets. `routers` has a router for each number of rules."""
    chart, axes = new_chart(title, "Number of keyword rules")
    for name, cases, colour in [("dev:", dev, BLUE), ("put aside:", put_aside, ORANGE)]:
        runs = [evaluate(route, cases, save=False) for route in routers.values()]
        rate_line(axes, list(routers), runs, name, colour)
    return chart


def plot_dev_and_test(dev_rates: Sequence[float], test_runs: Sequence[Run], title: str) -> Chart:
    """Draws each version's rate on the dev set, beside its rate on the test set."""
    width = 0.38
    places = range(len(test_runs))
    dev_places = [place - width / 2 for place in places]
    test_places = [place + width / 2 for place in places]
    test_rates = [run.pass_rate for run in test_runs]

    chart, axes = new_chart(title, "Version", "Pass rate")
    axes.bar(dev_places, dev_rates, width, color=SKY, label="dev set (learned from)")
    axes.bar(test_places, test_rates, width, color=ORANGE, label="test set, with 95% confidence interval")
    for place, run in zip(test_places, test_runs, strict=True):
        axes.plot([place, place], run.interval, color=INK, linewidth=1.2, marker="_", markersize=8)
    for place, rate in zip([*dev_places, *test_places], [*dev_rates, *test_rates], strict=True):
        axes.text(place, 0.03, f"{rate:.0%}", ha="center", color=INK, fontweight="bold")
    axes.set_xticks(places, [run.name for run in test_runs])
    percent_axis(axes)
    chart.legend(loc="outside lower center", ncols=2, frameon=False)
    return chart


def plot_teams(runs: Sequence[Run], title: str) -> Chart:
    """Draws the pass rate of three versions on each team's tickets."""
    width = 0.28
    first_slices = runs[0].by("expected")
    teams = sorted(first_slices)

    chart, axes = new_chart(title, "The team that the tickets belong to", "Pass rate on the test set")
    for run, shift, colour in zip(runs, (-width, 0, width), (GREY, BLUE, GREEN), strict=True):
        slices = run.by("expected")
        rates = [slices[team].pass_rate for team in teams]
        places = [place + shift for place in range(len(teams))]
        bars = axes.bar(places, rates, width, color=colour, label=run.name)
        axes.bar_label(bars, [f"{rate:.0%}" for rate in rates], fontsize=8)
    axes.set_xticks(range(len(teams)), [f"{team}\n({first_slices[team].total} tickets)" for team in teams])
    percent_axis(axes).set_ylim(0, 1.08)
    chart.legend(loc="outside lower center", ncols=3, frameon=False)
    return chart
