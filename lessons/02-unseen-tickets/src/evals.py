"""Prints each version's pass rate on the test tickets, beside its rate on the tickets that it learnt from."""

from pathlib import Path

from routers import train_v1, train_v2, train_v3

from looplab import evaluate, find_leaks, load_cases, split_cases

dev, test = split_cases(load_cases(Path(__file__).resolve().parent.parent / "data/tickets.csv"), test=0.4)
leaked = {leak.case for leak in find_leaks(dev, test)}
test = [case for case in test if case not in leaked]

for version, route in {"v1": train_v1(dev), "v2": train_v2(dev), "v3": train_v3(dev, weight=2)}.items():
    on_test, on_dev = (evaluate(route, cases, save=False).pass_rate for cases in (test, dev))
    print(f"{version} pass rate {on_test:.0%} (dev tickets {on_dev:.0%})")
