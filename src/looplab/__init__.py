"""Run a system on cases with known answers, score it, read the failures, compare."""

from looplab import scorers, stats
from looplab.cases import load_cases
from looplab.records import Attempt, Case, LooplabError, Score
from looplab.runs import Comparison, Run, compare, evaluate, load_run, plot_cases, plot_progress

__all__ = [
    "Attempt",
    "Case",
    "Comparison",
    "LooplabError",
    "Run",
    "Score",
    "compare",
    "evaluate",
    "load_cases",
    "load_run",
    "plot_cases",
    "plot_progress",
    "scorers",
    "stats",
]
