"""Checks for lesson 16. Each tries the answer on many inputs, so any right answer passes."""

import random
from collections.abc import Callable
from itertools import product
from typing import Any

from looplab.course import agrees_with, exercise

TICKETS = [
    "Kitchen flood",
    "Send my receipt",
    "the receipt is wrong",
    "Refund, refund now",
    "A flood of emails",
    "My insurer needs a Receipt",
]
KEYWORDS = ["kitchen", "flood", "receipt", "refund", "insurer", "overdraft", "is wrong"]


def _should_stop(kept: list[bool], patience: int) -> bool:
    return len(kept) >= patience and not any(kept[-patience:])


@exercise
def stops_in_time(should_stop: Callable[[list[bool], int], Any]) -> str:
    """Tries every history of up to six edits, with a patience of one to four."""
    histories = [list(kept) for size in range(7) for kept in product([True, False], repeat=size)]
    inputs = [(kept, patience) for kept in histories for patience in range(1, 5)]
    agrees_with(_should_stop, should_stop, inputs)
    return "Each further edit costs money, and is one more chance to fit the validation cases by luck."


def _memorised(keywords: list[str], tickets: list[str]) -> list[str]:
    return [keyword for keyword in keywords if sum(keyword in ticket.lower() for ticket in tickets) == 1]


@exercise
def finds_memorised_keywords(memorised: Callable[[list[str], list[str]], Any]) -> str:
    """Tries keywords that are in no ticket, in one, in several, and twice in the same ticket."""
    rng = random.Random(0)
    inputs = [
        (rng.sample(KEYWORDS, size), rng.sample(TICKETS, size)) for size in range(1, 7) for _ in range(20)
    ]
    agrees_with(_memorised, memorised, inputs)
    return "A rule that fits only one case is a reason to look closer when you review an agent's patch."
