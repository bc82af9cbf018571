"""Prints each bot's pass rate on the test questions, and how many it passes with and without an answer."""

from pathlib import Path

from grading import right
from rag import v1, v2, v3

from looplab import evaluate, load_cases

BOTS = {"shared words": v1, "hybrid search": v2, "sentence search, may decline": v3}

test = load_cases(Path(__file__).resolve().parent.parent / "data/test.csv")

for description, bot in BOTS.items():
    run = evaluate(bot, test, scorers=[right], save=False)
    by_has_answer = run.by(lambda case: "yes" if case.expected else "no")
    answerable, unanswerable, usage = by_has_answer["yes"], by_has_answer["no"], run.usage()
    print(
        f"{run.name} pass rate {run.pass_rate:.0%} ({description}; "
        f"{answerable.passed} of {answerable.total} with an answer, "
        f"{unanswerable.passed} of {unanswerable.total} with none; "
        f"{usage.replayed} of {usage.calls} replies replayed)"
    )
