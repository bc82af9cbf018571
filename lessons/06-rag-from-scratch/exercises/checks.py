"""Checks for lesson 06. Each compares your function with a reference solution on many inputs."""

from collections.abc import Callable
from random import Random
from typing import Any

from looplab.course import agrees_with, exercise

Ranks = list[int | None]

RANDOM_INPUTS = 100
POSSIBLE_RANKS = (1, 1, 1, 2, 2, 3, 4, 7, 12, 40, 150, None, None)
TARGETS = (0.25, 0.5, 0.75, 0.875, 1.0)  # A float holds these exactly, so rounding never decides a check.


def random_ranks(rng: Random) -> Ranks:
    return rng.choices(POSSIBLE_RANKS, k=rng.randint(1, 12))


def reference_smallest_k(ranks: Ranks, target: float) -> int | None:
    found = sorted(rank for rank in ranks if rank is not None)
    for hits, rank in enumerate(found, start=1):
        if hits / len(ranks) >= target:
            return rank
    return None


@exercise
def chooses_k(smallest_k: Callable[[Ranks, float], Any]) -> str:
    rng = Random(0)
    inputs: list[tuple[Ranks, float]] = [([1, 3, 1, 7], 0.75), ([1, None, 5, None], 0.5), ([1, None], 1.0)]
    inputs += [(random_ranks(rng), rng.choice(TARGETS)) for _ in range(RANDOM_INPUTS)]
    agrees_with(reference_smallest_k, smallest_k, inputs)
    return "When no k reaches the target, you need better chunks or a better ranker."


def reference_mrr(ranks: Ranks) -> float:
    return sum(1 / rank for rank in ranks if rank is not None) / len(ranks)


@exercise
def computes_mrr(mrr: Callable[[Ranks], Any]) -> str:
    rng = Random(0)
    lists: list[Ranks] = [[1, 2], [1, None], [None]]
    lists += [random_ranks(rng) for _ in range(RANDOM_INPUTS)]
    agrees_with(reference_mrr, mrr, [(ranks,) for ranks in lists])
    return "The library has this score too, as scorers.reciprocal_rank."
