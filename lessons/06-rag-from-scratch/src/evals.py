"""Prints each version's pass rate on the test questions, and how many of its replies were recorded ones."""

from pathlib import Path

from grading import right
from rag import v1, v2, v3

from looplab import evaluate, load_cases, split_cases

_, test = split_cases(load_cases(Path(__file__).resolve().parent.parent / "data/questions.csv"), test=0.6)

for system in (v1, v2, v3):
    run = evaluate(system, test, scorers=[right], save=False)
    used = run.usage()
    print(f"{run.name} pass rate {run.pass_rate:.0%} ({used.replayed} of {used.calls} replies replayed)")
