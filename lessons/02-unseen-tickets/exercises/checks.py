"""Checks for lesson 02. Each compares the answer with a reference solution, so any right answer passes."""

import random
from collections.abc import Callable, Iterator
from typing import Any

from looplab.course import a_list, agrees_with, exercise

TRIES = 60
CUSTOMERS = ["Ada", "Ben", "Chi", "Dara", "Eli", "Femi"]
TEXTS = ["Where is my order?", "It is broken", "I was charged twice", "I can't log in", "Any news?"]

Tickets = list[tuple[str, str]]
Scores = dict[str, dict[str, float]]


def of_new_customers(dev_tickets: Tickets, test_tickets: Tickets) -> Tickets:
    """The reference solution of exercise 1."""
    known = {customer for _, customer in dev_tickets}
    return [(text, customer) for text, customer in test_tickets if customer not in known]


def random_splits() -> Iterator[tuple[Tickets, Tickets]]:
    """Yields dev tickets and test tickets. The lists get longer as it goes on."""
    rng = random.Random(0)
    every_ticket = [(text, customer) for text in TEXTS for customer in CUSTOMERS]
    for attempt in range(TRIES):
        size = 1 + attempt // 12
        tickets = rng.sample(every_ticket, k=2 * size)
        yield tickets[:size], tickets[size:]


def same_tickets(given: Any, wanted: Tickets) -> bool:
    """Says whether two lists hold the same tickets, in any order."""
    return sorted(a_list(given, "(text, customer) pairs"), key=str) == sorted(wanted, key=str)


@exercise
def keeps_new_customers(from_new_customers: Callable[[Tickets, Tickets], Tickets]) -> str:
    """Checks exercise 1."""
    agrees_with(of_new_customers, from_new_customers, random_splits(), same_tickets)
    return 'To lose no tickets, split by customer from the start: split_cases(cases, by="customer").'


def chosen_and_reported(scores: Scores) -> tuple[str, float]:
    """The reference solution of exercise 2."""
    chosen = max(scores, key=lambda name: scores[name]["validation"])
    return chosen, scores[chosen]["test"]


def random_scores() -> Iterator[tuple[Scores]]:
    """Yields the scores of two to four designs. No two designs have the same validation score."""
    rng = random.Random(0)
    for attempt in range(TRIES):
        names = "abcd"[: 2 + attempt // 20]
        validation_percentages = rng.sample(range(65, 85), k=len(names))
        scores = {}
        for name, validation in zip(names, validation_percentages, strict=True):
            training, test = rng.randint(90, 100), validation + rng.randint(-8, 5)
            scores[name] = {"training": training / 100, "validation": validation / 100, "test": test / 100}
        yield (scores,)


@exercise
def chooses_and_reports(choose_and_report: Callable[[Scores], tuple[str, float]]) -> str:
    """Checks exercise 2."""
    agrees_with(chosen_and_reported, choose_and_report, random_scores())
    return "Learn from the training set, choose on the validation set, and report the test score."
