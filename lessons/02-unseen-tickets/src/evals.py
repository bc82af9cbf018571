"""Prints each version's pass rate on the test tickets, beside its rate on the dev tickets."""

from pathlib import Path

from routers import train_v1, train_v2, train_v3

from looplab import evaluate, find_leaks, load_cases, split_cases

TICKETS = Path(__file__).resolve().parent.parent / "data/tickets.csv"

dev, put_aside = split_cases(load_cases(TICKETS), test=0.4)
leaked = {leak.case for leak in find_leaks(dev, put_aside)}
test = [case for case in put_aside if case not in leaked]

versions = [
    ("v1", "keywords", train_v1(dev)),
    ("v2", "TF-IDF", train_v2(dev)),
    ("v3", "TF-IDF and embeddings", train_v3(dev)),
]
for number, name, route in versions:
    on_test = evaluate(route, test, save=False).pass_rate
    on_dev = evaluate(route, dev, save=False).pass_rate
    print(f"{number} pass rate {on_test:.0%} ({name}; {on_dev:.0%} on the dev tickets)")
