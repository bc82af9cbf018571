"""Prints each version's pass rate on the test tickets, and whether its gain is more than noise."""

from pathlib import Path

from router import v1, v2, v3

from looplab import compare, evaluate, load_cases, split_cases

_, test = split_cases(load_cases(Path(__file__).resolve().parent.parent / "data/tickets.csv"), test=0.75)

before = None
for system in (v1, v2, v3):
    run = evaluate(system, test, save=False)
    low, high = run.interval
    verdict = f"; against {before.name}: {compare(before, run).verdict}" if before else ""
    print(f"{run.name} pass rate {run.pass_rate:.0%} ({low:.0%} to {high:.0%}{verdict})")
    before = run
