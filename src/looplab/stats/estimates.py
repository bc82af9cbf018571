"""Estimates of rates, means and changes, with their 95% confidence intervals."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from looplab.datatypes import LooplabError, as_verdict, is_blank

Z_95 = 1.959963984540054  # 95% of a normal curve lies within this many standard deviations of its mean.


class Estimate(NamedTuple):
    """A rate, and its 95% confidence interval as (low, high)."""

    rate: float
    interval: tuple[float, float]


def wilson_interval(passed: float, total: float) -> tuple[float, float]:
    """The 95% confidence interval of a pass rate, by Wilson's method.

    Example:
        >>> from looplab import stats
        >>> [round(end, 2) for end in stats.wilson_interval(8, 10)]
        [0.49, 0.94]
    """
    if total < 1 or not 0 <= passed <= total:
        raise LooplabError(f"Need 0 <= passed <= total and at least one case, not {passed} of {total}.")
    centre = (passed + Z_95**2 / 2) / (total + Z_95**2)
    spread = Z_95 * math.sqrt(passed * (total - passed) / total + Z_95**2 / 4) / (total + Z_95**2)
    return (0.0 if passed == 0 else centre - spread, 1.0 if passed == total else centre + spread)


def paired_interval(gains: Sequence[float]) -> tuple[float, float]:
    """The 95% confidence interval of a change in pass rate, by Bonett and Price's method.

    A case's gain is 1 if it was fixed, -1 if it broke, and 0 otherwise. Repeats give fractions.

    Example:
        >>> from looplab import stats
        >>> [round(end, 2) for end in stats.paired_interval([1] * 4 + [0] * 6)]
        [-0.02, 0.69]
    """
    if len(gains) == 0:
        raise LooplabError("Need at least one pair of results.")
    return interval_of_gains(gains, len(gains))


def interval_of_gains(gains: Sequence[float], count: float, added_gain: float = 1) -> tuple[float, float]:
    """The confidence interval of the mean gain, if `count` independent cases changed as these did."""
    weight = count / len(gains)
    squares = math.fsum(gain * gain for gain in gains)
    return interval_of_sums(math.fsum(gains) * weight, squares * weight, count, added_gain)


def interval_of_sums(
    gained: float, squares: float, total: float, added_gain: float = 1
) -> tuple[float, float]:
    """Adds one case that gained `added_gain` and one that lost as much, then takes the usual interval."""
    count = total + 2
    mean = gained / count
    variance = (squares + 2 * added_gain**2) / count - mean**2
    spread = Z_95 * math.sqrt(variance / count)
    return max(-1.0, mean - spread), min(1.0, mean + spread)


def estimate(values: Sequence[float], groups: Sequence[Hashable]) -> Estimate:
    """The mean of verdicts that may come in groups. Groups widen the interval, and never change the mean."""
    count, total = effective_count(values, groups), math.fsum(values)
    passed = count if total == len(values) else total * (count / len(values))
    return Estimate(total / len(values), wilson_interval(passed, count))


def interval_of_mean(values: Sequence[float], groups: Sequence[Hashable]) -> tuple[float, float]:
    """The confidence interval of the mean of scores from 0 to 1.

    As Agresti and Coull do for a rate, it adds about two cases at each end of the scale. So it is narrow
    when scores lie close together, but still allows for a rare bad score that no case showed.
    """
    count, added = effective_count(values, groups), Z_95**2
    mean = math.fsum(values) / len(values)
    mean_square = math.fsum(value**2 for value in values) / len(values)
    centre = (mean * count + added / 2) / (count + added)
    variance = (mean_square * count + added / 2) / (count + added) - centre**2
    spread = Z_95 * math.sqrt(variance / (count + added))
    return max(0.0, min(mean, centre - spread)), min(1.0, max(mean, centre + spread))


Sample = tuple[Sequence[float], Sequence[Hashable]]  # Scores from 0 to 1, and the group of each.


def unpaired_difference(before: Sample, after: Sample) -> tuple[tuple[float, float], float]:
    """The confidence interval and the p-value of the difference between two independent samples' means.

    This is Agresti and Caffo's method: each sample gets one more score of 0 and one more of 1. So the
    interval leaves out zero exactly when the p-value is below 0.05.
    """
    centres, variance = [], 0.0
    for values, groups in (before, after):
        count = effective_count(values, groups)
        centre = (math.fsum(values) / len(values) * count + 1) / (count + 2)
        mean_square = (math.fsum(value**2 for value in values) / len(values) * count + 1) / (count + 2)
        centres.append(centre)
        variance += (mean_square - centre**2) / (count + 2)
    difference, error = centres[1] - centres[0], math.sqrt(variance)
    interval = max(-1.0, difference - Z_95 * error), min(1.0, difference + Z_95 * error)
    return interval, math.erfc(abs(difference) / error / math.sqrt(2))


def effective_count(values: Sequence[float], groups: Sequence[Hashable]) -> float:
    """How many independent cases would give as much evidence as these grouped cases do.

    It is the number of cases if a group's cases differ as much as any two do, and about the number of groups
    if they always agree. That is measured in two ways, and the more cautious is taken, since either can
    mislead when there are few groups.
    """
    total = len(values)
    if len(set(groups)) == total:
        return total
    members: defaultdict[Hashable, list[float]] = defaultdict(list)
    for value, group in zip(values, groups, strict=True):
        members[group].append(value)
    parts = list(members.values())
    usual_size = sum(len(part) ** 2 for part in parts) / total  # Of the group that a random case is in.
    spread = _squared_deviations(values)
    if len(parts) == 1 or math.isclose(spread, 0, abs_tol=1e-12):  # Nothing shows that they can disagree.
        return total / usual_size
    by_correlation = 1 + (usual_size - 1) * _intraclass_correlation(parts, spread, usual_size)
    by_jackknife = _jackknife_variance(parts) / (spread / (total - 1) / total)
    design_effect = max(by_correlation, by_jackknife) * _t_over_z(len(parts) - 1) ** 2
    return total / min(usual_size, max(1, design_effect))


def _t_over_z(freedom: int) -> float:
    """How much wider Student's interval is than the normal one, from the first terms of its series."""
    square = Z_95**2
    return 1 + (square + 1) / (4 * freedom) + (5 * square**2 + 16 * square + 3) / (96 * freedom**2)


def _squared_deviations(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) ** 2 for value in values)


def _intraclass_correlation(parts: Sequence[Sequence[float]], spread: float, usual_size: float) -> float:
    """How alike the values in a group are, from a one-way analysis of variance."""
    total, inside = sum(map(len, parts)), math.fsum(map(_squared_deviations, parts))
    between, within = (spread - inside) / (len(parts) - 1), inside / (total - len(parts))
    size = (total - usual_size) / (len(parts) - 1)
    return (between - within) / (between + (size - 1) * within)


def _jackknife_variance(parts: Sequence[Sequence[float]]) -> float:
    """The variance of the mean, from how far the mean moves when each group in turn is left out."""
    total, whole = sum(map(len, parts)), math.fsum(map(math.fsum, parts))
    means = [(whole - math.fsum(part)) / (total - len(part)) for part in parts]
    return _squared_deviations(means) * (len(parts) - 1) / len(parts)


def corrected_rate(verdicts: Iterable[Any], labels: Iterable[Any]) -> Estimate:
    """A judge's pass rate, corrected by labels on a few of the same answers.

    Give the judge's verdict on every answer, and a label for a random few, with None or a blank for the rest.
    The labels tell how many of the judge's passes are good, and how many of its fails. The confidence
    interval allows for luck both in which answers there are and in which were labelled.

    Example:
        >>> from looplab import stats
        >>> verdicts = [True] * 80 + [False] * 20
        >>> labels = [True, True, True, False] + [None] * 94 + [False, False]
        >>> round(stats.corrected_rate(verdicts, labels).rate, 2)
        0.6
    """
    said = [None if is_blank(verdict) else as_verdict(verdict) for verdict in verdicts]
    truths = [None if is_blank(label) else as_verdict(label) for label in labels]
    if not said or len(said) != len(truths):
        raise LooplabError(f"Need a label or None for each verdict, not {len(truths)} for {len(said)}.")
    pairs, groups = Counter(zip(said, truths, strict=True)), []
    for verdict, size in Counter(said).items():
        good, labelled = pairs[verdict, True], size - pairs[verdict, None]
        if not labelled:
            kind = {True: "passed", False: "failed", None: "gave no verdict on"}[verdict]
            raise LooplabError(f"No answer that the judge {kind} has a label. Label a few, picked at random.")
        groups.append((size / len(said), good, labelled))
    rate = math.fsum(share * good / labelled for share, good, labelled in groups)

    # Each group gets one more good label and one more bad one, so that 10 of 10 is not taken for certainty.
    padded = [(share, (good + 1) / (labelled + 2), labelled + 2) for share, good, labelled in groups]
    centre = math.fsum(share * good for share, good, _ in padded)
    from_labels = math.fsum(share**2 * good * (1 - good) / labelled for share, good, labelled in padded)
    from_answers = math.fsum(share * (good - centre) ** 2 for share, good, _ in padded) / len(said)
    spread = Z_95 * math.sqrt(from_labels + from_answers)
    return Estimate(rate, (max(0.0, min(rate, centre - spread)), min(1.0, max(rate, centre + spread))))


def pass_at_k(passed: int, tries: int, k: int) -> float:
    """pass@k: the probability that at least one of k tries at a case passes, estimated from some tries.

    Example:
        >>> from looplab import stats
        >>> stats.pass_at_k(passed=1, tries=4, k=2)
        0.5
    """
    _check_tries(passed, tries, k)
    return 1 - math.comb(tries - passed, k) / math.comb(tries, k)


def pass_hat_k(passed: int, tries: int, k: int) -> float:
    """pass^k: the probability that all of k tries at a case pass, estimated from some tries.

    Example:
        >>> from looplab import stats
        >>> stats.pass_hat_k(passed=3, tries=4, k=2)
        0.5
    """
    _check_tries(passed, tries, k)
    return math.comb(passed, k) / math.comb(tries, k)


def _check_tries(passed: int, tries: int, k: int) -> None:
    if not 0 <= passed <= tries:
        raise LooplabError(f"Need 0 <= passed <= tries, not {passed} of {tries}.")
    if not isinstance(k, int) or not 1 <= k <= tries:
        raise LooplabError(f"k must be a whole number from 1 to the number of tries, {tries}, not {k!r}.")
