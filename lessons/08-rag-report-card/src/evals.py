"""Prints how often each report card gives the right verdict on the test answers."""

from cards import load_answers, make_v3, v1, v2

from looplab import evaluate
from looplab.course import stop_on_errors

dev, test = load_answers("dev.csv"), load_answers("test.csv")
cards = {"v1 five ratings": v1, "v2 separate questions": v2, "v3 tuned thresholds": make_v3(dev)}
for full_name, card in cards.items():
    run = stop_on_errors(evaluate(card, test, name=full_name, save=False))
    number, name = full_name.split(" ", 1)
    print(f"{number} pass rate {run.pass_rate:.0%} ({name}; {run.passed} of {run.total} verdicts are right)")
