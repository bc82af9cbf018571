"""Checks for lesson 12. Each tries the answer on many inputs, so any right answer passes."""

import random
from collections.abc import Callable
from typing import Any

from looplab.course import agrees_with, exercise

Tries = dict[str, list[bool]]


def _decide(low: float, high: float, margin: float) -> str:
    if low > -margin:
        return "ship"
    if high < -margin:
        return "stop"
    return "more cases"


@exercise
def reads_the_interval(decide: Callable[[float, float, float], Any]) -> str:
    """Tries random confidence intervals with several margins. No end is exactly at minus the margin."""
    rng = random.Random(0)
    inputs = []
    for margin in (5, 2, 10, 1):
        ends = [points for points in range(-20, 16) if points != -margin]
        for _ in range(100):
            low, high = sorted(rng.sample(ends, 2))
            inputs.append((low, high, margin))
    agrees_with(_decide, decide, inputs)
    return '"More cases" does not mean "ship". The change waits until you know more.'


def _surely_broken(before: Tries, after: Tries) -> list[str]:
    return [case for case in before if all(before[case]) and not any(after[case])]


def _same_cases(given: Any, wanted: list[str]) -> bool:
    return isinstance(given, list | tuple | set) and sorted(given) == wanted


def _random_tries(rng: random.Random, cases: list[str], repeats: int) -> Tries:
    tries = {}
    for case in cases:
        pass_probability = rng.choice([0, 0.5, 1])
        tries[case] = [rng.random() < pass_probability for _ in range(repeats)]
    return tries


@exercise
def finds_sure_regressions(surely_broken: Callable[[Tries, Tries], Any]) -> str:
    """Tries random results with several numbers of cases and tries, and the cases in different orders."""
    rng = random.Random(0)
    inputs = []
    for size in range(1, 6):
        cases = list("abcde"[:size])
        for repeats in [2, 3, 4] * 20:
            before = _random_tries(rng, cases, repeats)
            after = _random_tries(rng, rng.sample(cases, size), repeats)
            inputs.append((before, after))
    agrees_with(_surely_broken, surely_broken, inputs, _same_cases)
    return "Read these cases first. To run each case several times, use evaluate(..., repeats=3)."
