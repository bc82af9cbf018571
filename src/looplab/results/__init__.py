"""What came of a run: its rates and costs, comparisons, agreement with labels, and charts."""

from typing import TYPE_CHECKING

from looplab.lazy import on_first_use

if TYPE_CHECKING:
    from looplab.results.agreeing import agreement
    from looplab.results.comparison import Comparison, compare
    from looplab.results.drift import plot_days
    from looplab.results.plots import plot_cases, plot_confusion, plot_progress
    from looplab.results.ranking import Ranking, rank
    from looplab.results.run import Run, load_run
else:  # `evaluate` needs only Run, so the rest is imported when it is first used.
    __getattr__ = on_first_use(
        __name__,
        {
            "agreeing": "agreement",
            "comparison": "Comparison compare",
            "drift": "plot_days",
            "plots": "plot_cases plot_confusion plot_progress",
            "ranking": "Ranking rank",
            "run": "Run load_run",
        },
    )

__all__ = [
    "Comparison",
    "Ranking",
    "Run",
    "agreement",
    "compare",
    "load_run",
    "plot_cases",
    "plot_confusion",
    "plot_days",
    "plot_progress",
    "rank",
]
