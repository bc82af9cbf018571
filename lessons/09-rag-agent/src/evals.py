"""Prints each version's share of right answers on the test questions about the shop, then on the others."""

from collections.abc import Callable

from agent import LESSON, v1, v2, v3
from grading import right_answer

from looplab import evaluate, load_cases

CAP_USD = 0.25
SUPPOSED_PRICES = {"local": (1.0, 4.0)}  # Dollars for a million input tokens and a million output tokens.
VERSIONS: list[tuple[str, str, Callable[[str], str]]] = [
    ("v1", "basic agent", v1),
    ("v2", "better tool", v2),
    ("v3", "search first", v3),
]

test = load_cases(LESSON / "data/test.csv")
for number, name, system in VERSIONS:
    run = evaluate(
        system, test, scorers=[right_answer], max_cost_usd=CAP_USD, prices=SUPPOSED_PRICES, save=False
    )
    if not run.complete:
        raise SystemExit(f"{number} has no pass rate, because its run was cut short.\n{run.report()}")
    shop, general = run.by("kind")["shop"], run.by("kind")["general"]
    print(
        f"{number} pass rate {shop.pass_rate:.0%} ({name}; {shop.passed} of {shop.total} shop questions; "
        f"also {general.passed} of {general.total} general questions; {run.usage().calls} model calls)"
    )
