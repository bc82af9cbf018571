"""Prints each version's pass rate on the lesson's three sets of tickets."""

from functools import partial
from pathlib import Path

from router import VERSIONS, route

from looplab import evaluate, load_cases

DATA = Path(__file__).resolve().parent.parent / "data"
SETS = {name: load_cases(DATA / f"{name}.csv") for name in ("opening", "harder", "fresh")}

for version, rules in VERSIONS.items():
    system = partial(route, rules=rules)
    opening, harder, fresh = (evaluate(system, cases, save=False).pass_rate for cases in SETS.values())
    print(f"{version} pass rate {opening:.0%} (harder tickets {harder:.0%}, fresh tickets {fresh:.0%})")
