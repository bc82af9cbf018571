"""Prints each version's pass rate on the test tickets, and how many of its replies were recorded ones."""

from router import VERSIONS
from tickets import load_tickets

from looplab import evaluate

_, test = load_tickets(relabelled=True)

for full_name, system in VERSIONS.items():
    number, name = full_name.split(" ", 1)
    run = evaluate(system, test, save=False)
    used = run.usage()
    print(
        f"{number} pass rate {run.pass_rate:.0%} ({name}; {used.replayed} of {used.calls} replies replayed)"
    )
