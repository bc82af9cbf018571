"""Runs both searches, and prints each winner's pass rate on the test tickets."""

from functools import partial
from pathlib import Path

from tuning import START, best_of_n, route, validated

from looplab import evaluate, load_cases, split_cases

dev, test = split_cases(load_cases(Path(__file__).resolve().parent.parent / "data/tickets.csv"), test=0.6)
train, validation = split_cases(dev, test=0.6, seed=1)

for name, prompt in {"v1": START, "v2": best_of_n(train), "v3": validated(train, validation)}.items():
    run = evaluate(partial(route, prompt), test, name=name, save=False)
    used = run.usage()
    print(f"{name} pass rate {run.pass_rate:.0%} ({used.replayed} of {used.calls} replies replayed)")
