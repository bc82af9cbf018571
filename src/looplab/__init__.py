"""Run a system on cases with known answers, score it, read the failures, compare."""

from looplab import scorers, stats
from looplab.cases import find_leaks, load_cases, split_cases
from looplab.cases import public as public_data
from looplab.models import embed
from looplab.records import Attempt, Case, LooplabError, Score
from looplab.runs import Comparison, Run, agreement, compare, evaluate, load_run, plot_cases, plot_progress

__all__ = [
    "Attempt",
    "Case",
    "Comparison",
    "LooplabError",
    "Run",
    "Score",
    "agreement",
    "compare",
    "embed",
    "evaluate",
    "find_leaks",
    "load_cases",
    "load_run",
    "plot_cases",
    "plot_progress",
    "public_data",
    "scorers",
    "split_cases",
    "stats",
]
