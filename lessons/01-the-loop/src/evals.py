"""Prints each version's pass rate on the opening tickets, the harder tickets and the fresh tickets."""

from functools import partial
from pathlib import Path

from router import VERSIONS, Rules, route

from looplab import evaluate, load_cases

DATA = Path(__file__).resolve().parent.parent / "data"


def pass_rate(rules: Rules, file: str) -> str:
    """Returns the pass rate of these rules on the tickets in one file, as a percentage."""
    run = evaluate(partial(route, rules=rules), load_cases(DATA / file), save=False)
    return f"{run.pass_rate:.0%}"


for number, name, rules in VERSIONS:
    opening = pass_rate(rules, "opening.csv")
    harder = pass_rate(rules, "harder.csv")
    fresh = pass_rate(rules, "fresh.csv")
    print(f"{number} pass rate {opening} ({name}; harder tickets {harder}, fresh tickets {fresh})")
