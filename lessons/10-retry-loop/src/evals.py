"""Prints each version's pass rate on the test questions, and the model calls that it took."""

from pathlib import Path

from analyst import retrying, same_result, v1, v2, v3

from looplab import evaluate, load_cases

test = load_cases(Path(__file__).resolve().parent.parent / "data/test.csv")

for name, system in {"v1": v1, "v2": v2, "v3": v3, "resampling": retrying("none")}.items():
    run = evaluate(system, test, name=name, scorers=[same_result], save=False)
    used = run.usage()
    print(f"{name} pass rate {run.pass_rate:.0%} ({used.replayed} of {used.calls} replies replayed)")
