"""The lesson's chart of failure modes."""

from collections import Counter
from collections.abc import Iterable

from looplab.course import BLUE, new_chart
from looplab.display.charts import Chart


def plot_counts(modes: Iterable[str], title: str) -> Chart:
    """Draws a bar for each failure mode, with the most common one at the top."""
    names, counts = zip(*Counter(modes).most_common(), strict=True)
    chart, axes = new_chart(title, "Failing tickets", "Failure mode", size=(7.2, 2.4))
    bars = axes.barh(names, counts, color=BLUE)
    axes.bar_label(bars, padding=4)
    axes.invert_yaxis()
    return chart
