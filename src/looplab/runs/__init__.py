"""Runs cases, holds the results, compares and gates them."""

from looplab.runs.agreement import agreement
from looplab.runs.baselines import save_baseline
from looplab.runs.comparison import Comparison, compare
from looplab.runs.evaluation import evaluate
from looplab.runs.gating import gate
from looplab.runs.plots import plot_cases, plot_confusion, plot_progress
from looplab.runs.run import Run, load_run
from looplab.runs.tracing import record_traces, traced
from looplab.runs.verdict import Gate

__all__ = [
    "Comparison",
    "Gate",
    "Run",
    "agreement",
    "compare",
    "evaluate",
    "gate",
    "load_run",
    "plot_cases",
    "plot_confusion",
    "plot_progress",
    "record_traces",
    "save_baseline",
    "traced",
]
