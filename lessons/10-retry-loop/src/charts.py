"""The lesson's chart of pass@k and pass^k."""

from matplotlib.figure import Figure

from looplab import Run
from looplab.course import BLUE, ORANGE, new_chart, percent_axis

LABEL_GAP = 0.1  # The space between the end of a line and its label, in tries.


def plot_reliability(run: Run, title: str) -> Figure:
    """Draws pass@k and pass^k for a run that tried each case several times."""
    chart, axes = new_chart(title, "k, the number of tries", "Share of the questions")
    ks = list(range(1, run.most_k + 1))
    for name, rate_at, colour in [("pass@k", run.pass_at_k, BLUE), ("pass^k", run.pass_hat_k, ORANGE)]:
        rates = [rate_at(k) for k in ks]
        axes.plot(ks, rates, "o-", color=colour)
        axes.text(ks[-1] + LABEL_GAP, rates[-1], f"{name} {rates[-1]:.0%}", va="center", fontweight="bold")
    percent_axis(axes).set(ylim=(0, 1), xticks=ks)
    return chart
