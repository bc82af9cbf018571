"""Checks for lesson 03. Each tries the answer out, so any right answer passes."""

import random
from collections.abc import Callable, Iterator
from typing import Any

from looplab import stats
from looplab.course import a_list, a_number, agrees_with, exercise, require

TRIES = 40
CHANNELS = ["chat", "email", "form", "phone"]
COIN_NOISE = 0.02  # A p-value from flipping coins may be this far from the exact one.

Slices = dict[str, tuple[int, int]]


@exercise
def enough_for_ninety(cases_needed: int) -> str:
    """Checks exercise 1."""
    require(a_number(cases_needed) == int(cases_needed) > 0, "Give a whole number of cases.")
    low, _ = stats.wilson_interval(cases_needed, cases_needed)
    require(low >= 0.9, f"{cases_needed} of {cases_needed} only shows a rate above {low:.1%}. You need more.")
    low_with_one_fewer, _ = stats.wilson_interval(cases_needed - 1, cases_needed - 1)
    require(
        low_with_one_fewer < 0.9, "That is enough, but a smaller number is enough too. Find the smallest."
    )
    return "All of those cases must pass. To claim 99%, you need about ten times as many."


def exact_p(old_passes: list[bool], new_passes: list[bool]) -> float:
    """The reference solution of exercise 2."""
    pairs = list(zip(old_passes, new_passes, strict=True))
    return stats.mcnemar_p(pairs.count((False, True)), pairs.count((True, False)))


def random_results() -> Iterator[tuple[list[bool], list[bool]]]:
    """Yields the results of an old and a new version. The lists get longer as it goes on."""
    rng = random.Random(0)
    for attempt in range(TRIES):
        size = 4 + attempt // 2
        old_rate, new_rate = rng.random(), rng.random()
        yield [rng.random() < old_rate for _ in range(size)], [rng.random() < new_rate for _ in range(size)]


def close_enough(given: Any, wanted: float) -> bool:
    """Says whether two p-values agree, apart from the noise of flipping coins."""
    return abs(a_number(given) - wanted) < COIN_NOISE


@exercise
def pairs_results(p_from_passes: Callable[[list[bool], list[bool]], float]) -> str:
    """Checks exercise 2."""
    agrees_with(exact_p, p_from_passes, random_results(), close_enough)
    return "Only the cases that changed say which version is better."


def clearly_harmed(slices: Slices) -> list[str]:
    """The reference solution of exercise 3."""
    return [
        name
        for name, (improved, regressed) in slices.items()
        if regressed > improved and stats.mcnemar_p(improved, regressed) < stats.SIGNIFICANCE
    ]


def random_slices() -> Iterator[tuple[Slices]]:
    """Yields the counts of one to four slices."""
    rng = random.Random(0)
    for attempt in range(TRIES * 2):
        slices = {name: (rng.randint(0, 10), rng.randint(0, 18)) for name in CHANNELS[: 1 + attempt // 20]}
        # With a p-value very near the threshold, flipping coins could give either answer.
        distances = [abs(stats.mcnemar_p(*counts) - stats.SIGNIFICANCE) for counts in slices.values()]
        if min(distances) > COIN_NOISE / 2:
            yield (slices,)


def same_names(given: Any, wanted: list[str]) -> bool:
    """Says whether two lists hold the same names, in any order."""
    return sorted(a_list(given, "the slices' names"), key=str) == sorted(wanted)


@exercise
def finds_harm(harmed: Callable[[Slices], list[str]]) -> str:
    """Checks exercise 3."""
    agrees_with(clearly_harmed, harmed, random_slices(), same_names)
    return "Name the important slices before you look. Among many slices, one will often look bad by luck."
