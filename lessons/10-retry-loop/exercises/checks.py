"""Checks for lesson 10. Each compares the answer with a reference solution on many inputs."""

import random
from collections.abc import Callable
from itertools import product
from typing import Any

from looplab.course import agrees_with, exercise

QUERIES = [
    "SELECT price FROM products",
    "SELECT name FROM products",
    "SELECT name FROM products LIMIT 1",
    "FROM products SELECT name",
    "SELECT nameFROM products",
    "SELECT id FROM customers WHERE country = 'Spain'",
    "SELECT id FROM customers WHERE country = 'spain'",
]
SPACES = [" ", " ", "  ", "\n", "\n    "]


def _is_repeat(queries: list[str]) -> bool:
    earlier = [query.split() for query in queries[:-1]]
    return queries[-1].split() in earlier


def _with_other_spaces(query: str, rng: random.Random) -> str:
    return "".join(word + rng.choice(SPACES) for word in query.split())


@exercise
def sees_a_repeat(is_repeat: Callable[[list[str]], Any]) -> str:
    histories = [list(history) for length in (1, 2, 3) for history in product(QUERIES, repeat=length)]
    rng = random.Random(0)
    for length in range(2, 8):
        for _ in range(40):
            histories.append([_with_other_spaces(query, rng) for query in rng.choices(QUERIES, k=length)])
    agrees_with(_is_repeat, is_repeat, [(history,) for history in histories])
    return "A loop that has returned to an earlier query is probably stuck, so it can stop there."


def _pass_hat_k(rates: list[float], k: int) -> float:
    return sum(rate**k for rate in rates) / len(rates)


@exercise
def measures_reliability(pass_hat_k: Callable[[list[float], int], Any]) -> str:
    inputs = [([0.5], 1), ([0.5], 3), ([1.0, 0.0], 3)]
    rng = random.Random(0)
    for size in range(2, 30):
        inputs.append(([rng.randint(0, 10) / 10 for _ in range(size)], rng.randint(1, 6)))
    agrees_with(_pass_hat_k, pass_hat_k, inputs)
    return "Two systems can have the same pass rate and a very different pass^k."
