"""Prints each version's pass rate on the test tickets, and whether its gain is more than noise."""

from pathlib import Path

from router import v1, v2, v3

from looplab import compare, evaluate, load_cases, split_cases

TICKETS = Path(__file__).resolve().parent.parent / "data/tickets.csv"

_, test = split_cases(load_cases(TICKETS), test=0.75)

previous = None
for system, name in [(v1, "few keywords"), (v2, "more keywords"), (v3, "shipping first")]:
    run = evaluate(system, test, save=False)
    low, high = run.interval
    details = [name, f"95% confidence interval {low:.0%} to {high:.0%}"]
    if previous is not None:
        details.append(f"against {previous.name}: {compare(previous, run).verdict}")
    print(f"{run.name} pass rate {run.pass_rate:.0%} ({'; '.join(details)})")
    previous = run
