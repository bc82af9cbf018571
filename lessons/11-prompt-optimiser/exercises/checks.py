"""Checks for lesson 11. Each compares the answer with a reference solution on many inputs."""

import random
from collections.abc import Callable, Iterable
from typing import Any

from looplab.course import agrees_with, exercise

TEAMS = ["billing", "tech", "sales"]
TICKETS = ["Charged twice", "App froze", "App froze again", "Parcel late", "Wrong invoice", "Any discounts?"]


def _overestimate(validation_scores: list[float], test_scores: list[float]) -> float:
    winner = validation_scores.index(max(validation_scores))
    return validation_scores[winner] - test_scores[winner]


@exercise
def measures_the_curse(overestimate: Callable[[list[float], list[float]], Any]) -> str:
    inputs = [([0.75], [0.5]), ([0.5, 1.0], [0.75, 0.5]), ([0.25, 0.5], [0.5, 0.75])]
    rng = random.Random(0)
    possible_scores = [passed / 20 for passed in range(8, 21)]
    for size in range(2, 10):
        for _ in range(5):
            # No two validation scores are the same, so there is always one winner.
            inputs.append((rng.sample(possible_scores, size), rng.choices(possible_scores, k=size)))
    agrees_with(_overestimate, overestimate, inputs)
    return "For one search this can be negative. On average it is positive."


def _unseen(examples: list[tuple[str, str]], cases: list[tuple[str, str]]) -> list[tuple[str, str]]:
    shown = {ticket for ticket, _ in examples}
    return [(ticket, team) for ticket, team in cases if ticket not in shown]


def _same_cases(given: Any, wanted: list[tuple[str, str]]) -> bool:
    return isinstance(given, Iterable) and list(given) == wanted


@exercise
def leaves_out_the_examples(unseen: Callable[[list[tuple[str, str]], list[tuple[str, str]]], Any]) -> str:
    rng = random.Random(0)

    def labelled(count: int) -> list[tuple[str, str]]:
        return [(ticket, rng.choice(TEAMS)) for ticket in rng.sample(TICKETS, count)]

    inputs = [
        ([("App froze", "tech")], [("App froze", "tech"), ("Charged twice", "billing")]),
        ([("App froze", "tech")], [("App froze", "sales")]),
    ]
    for size in range(1, len(TICKETS) + 1):
        inputs += [(labelled(rng.randint(0, size)), labelled(size)) for _ in range(10)]
    agrees_with(_unseen, unseen, inputs, _same_cases)
    return "That stops a prompt from copying its answers. The winner's curse remains, so keep a test set too."
