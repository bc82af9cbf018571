"""The lesson's charts."""

from collections import Counter
from collections.abc import Sequence

from reading import wrote_call_as_text
from shop import did_harm

from looplab import Run
from looplab.course import BLUE, GREY, ORANGE, new_chart, percent_axis, plot_failure_modes
from looplab.datatypes import Result
from looplab.display.charts import Chart

FALSE_CLAIM = "reply passes, end state fails:\na false claim"
CALL_IN_REPLY = "reply passes, end state fails:\na tool call written as text"
OUTCOME_COLOURS = {
    "both pass": BLUE,
    FALSE_CLAIM: ORANGE,
    CALL_IN_REPLY: ORANGE,
    "only the end state passes": GREY,
    "both fail": GREY,
}


def outcome(result: Result, reply_passes: bool) -> str:
    """Names the way in which the two scorers agree or disagree about one try."""
    if result.passed:
        return "both pass" if reply_passes else "only the end state passes"
    if not reply_passes:
        return "both fail"
    return CALL_IN_REPLY if wrote_call_as_text(result) else FALSE_CLAIM


def plot_two_scorers(results: Sequence[Result], reply_passes: Sequence[bool], title: str) -> Chart:
    """Counts the tasks by what the reply's scorer and the end state say about them."""
    counts = Counter(map(outcome, results, reply_passes))
    names = [name for name in OUTCOME_COLOURS if counts[name]]
    chart, axes = new_chart(title, "Dev tasks that need a change", "The two verdicts", size=(7.2, 3.2))
    colours = [OUTCOME_COLOURS[name] for name in names]
    bars = axes.barh(names, [counts[name] for name in names], color=colours)
    axes.bar_label(bars, padding=4)
    axes.invert_yaxis()
    return chart


def plot_harm(runs: Sequence[Run], title: str) -> Chart:
    """Splits each version's failed tasks into those with an unwanted change, and the others."""
    modes = {}
    for run in runs:
        modes[run.name] = [
            "unwanted change" if did_harm(failure) else "only work left undone" for failure in run.failures
        ]
    return plot_failure_modes(modes, title, "Failed test tasks")


def plot_repeats(run: Run, title: str) -> Chart:
    """Draws pass@k and pass^k for a run that tried each task several times."""
    ks = list(range(1, run.repeats + 1))
    chart, axes = new_chart(title, "Number of tries, k", f"Share of {run.total} tasks")
    lines = [
        ("pass@k (any try passes)", run.pass_at_k, BLUE),
        ("pass^k (all tries pass)", run.pass_hat_k, ORANGE),
    ]
    for name, measure, colour in lines:
        rates = [measure(k) for k in ks]
        axes.plot(ks, rates, "o-", color=colour)
        end = (ks[-1], rates[-1])
        axes.annotate(f"{name}: {rates[-1]:.0%}", end, (8, 0), textcoords="offset points", va="center")
    axes.plot([1, 1], run.interval, color=GREY, marker="_", zorder=0)
    percent_axis(axes).set(xticks=ks, xlim=(0.8, ks[-1] + 2), ylim=(0, 1))
    return chart
