"""The score of an eval set: how well it predicts what several routers do on reference tickets."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from statistics import mean

from looplab import Case

Rates = Mapping[str, float]


def pass_rates(routers: Mapping[str, Callable[[str], str]], cases: Sequence[Case]) -> dict[str, float]:
    """Returns each router's pass rate on the cases."""
    rates = {}
    for name, router in routers.items():
        passed = sum(router(case.input) == case.expected for case in cases)
        rates[name] = passed / len(cases)
    return rates


def gap(predicted: Rates, reference: Rates) -> float:
    """Returns the average distance between the predicted and the reference pass rates, in points."""
    return 100 * mean(abs(predicted[name] - reference[name]) for name in reference)


def pairs_in_order(predicted: Rates, reference: Rates) -> tuple[int, int]:
    """Returns how many pairs of routers the prediction puts in the right order, and how many there are.

    A pair that ties on the reference has no right order, so it is left out. A predicted tie counts as wrong.
    """
    right = total = 0
    for worse, better in combinations(sorted(reference, key=lambda name: reference[name]), 2):
        if reference[worse] < reference[better]:
            total += 1
            if predicted[worse] < predicted[better]:
                right += 1
    return right, total
