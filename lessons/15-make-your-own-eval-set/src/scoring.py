"""The score of an eval set: how well it predicts what several routers do on reference tickets."""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from statistics import mean

import numpy as np

from looplab import Case

Rates = Mapping[str, float]
Routers = Mapping[str, Callable[[str], str]]
DRAWS = 2000


def pass_rates(routers: Routers, cases: Sequence[Case]) -> dict[str, float]:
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


def summary(routers: Routers, cases: Sequence[Case], reference: Sequence[Case]) -> str:
    """Says in a few words how large an eval set is, and how well it predicts the reference."""
    predicted, actual = pass_rates(routers, cases), pass_rates(routers, reference)
    right, total = pairs_in_order(predicted, actual)
    return f"{len(cases)} cases; gap {gap(predicted, actual):.0f} points; {right} of {total} pairs in order"


def change_in_gap(
    routers: Routers, before: Sequence[Case], after: Sequence[Case], reference: Sequence[Case]
) -> str:
    """Says how the gap changes from one eval set to another, with a 95% confidence interval.

    The interval comes from a paired Bayesian bootstrap: each draw gives every ticket a random weight, and
    both gaps are measured again with the same weights. Tickets from one situation share a weight.
    """
    sets = [before, after, reference]
    groups = sorted({_group(case) for cases in sets for case in cases})
    weights = np.random.RandomState(0).exponential(size=(DRAWS, len(groups)))
    rates = []
    for cases in sets:
        passes = [[router(case.input) == case.expected for router in routers.values()] for case in cases]
        own_weights = weights[:, [groups.index(_group(case)) for case in cases]]
        rates.append(own_weights @ np.array(passes) / own_weights.sum(axis=1, keepdims=True))
    gaps_before, gaps_after = (100 * np.abs(drawn - rates[2]).mean(axis=1) for drawn in rates[:2])
    low, high = np.percentile(gaps_after - gaps_before, [2.5, 97.5])
    old, new = (gap(pass_rates(routers, cases), pass_rates(routers, reference)) for cases in sets[:2])
    interval = f"{low:+.1f} to {high:+.1f}"
    return f"gap {old:.0f} -> {new:.0f} points (95% confidence interval of the change {interval})"


def _group(case: Case) -> str:
    return str(case.meta.get("situation", case.input))


def gaps_of_samples(
    routers: Routers, pool: Sequence[Case], size: int, reference: Sequence[Case], samples: int = 200
) -> list[float]:
    """Returns the gaps of many small eval sets, each of `size` tickets picked at random from the pool."""
    rng, actual = random.Random(0), pass_rates(routers, reference)
    return [gap(pass_rates(routers, rng.sample(list(pool), size)), actual) for _ in range(samples)]
