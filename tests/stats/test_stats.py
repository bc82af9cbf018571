import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from looplab import stats


@given(st.integers(1, 5000), st.floats(0, 1))
def test_wilson_agrees_with_statsmodels(total, share):
    passed = round(total * share)
    assert stats.wilson_interval(passed, total) == pytest.approx(
        proportion_confint(passed, total, method="wilson"), abs=1e-12
    )


@given(st.integers(0, 1500), st.integers(0, 1500))
def test_mcnemar_agrees_with_statsmodels(improved, regressed):
    theirs = mcnemar([[0, improved], [regressed, 0]], exact=True).pvalue
    assert stats.mcnemar_p(improved, regressed) == pytest.approx(theirs, rel=1e-8, abs=1e-250)


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=10))
def test_sign_flip_agrees_with_scipy(gains):
    theirs = scipy_stats.permutation_test([gains], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert stats.sign_flip_p(gains) == pytest.approx(theirs.pvalue)


def test_the_large_sample_sign_flip_is_close_to_the_exact_one(monkeypatch):
    gains = random.Random(1).choices([-3, -2, -1, 1, 2, 3], weights=[5, 5, 5, 6, 6, 6], k=600)
    exact = stats.sign_flip_p(gains)
    monkeypatch.setattr(stats.significance, "_MOST_EXACT_STEPS", 0)
    assert stats.sign_flip_p(gains) == pytest.approx(exact, abs=0.001)
    assert stats.sign_flip_p(gains) != exact


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 40))
def test_the_paired_interval_is_bonett_and_prices(improved, regressed, unchanged):
    total = improved + regressed + unchanged + 2
    up, down = (improved + 1) / total, (regressed + 1) / total
    spread = scipy_stats.norm.ppf(0.975) * ((up + down - (up - down) ** 2) / total) ** 0.5
    assert stats.paired_interval([1] * improved + [-1] * regressed + [0] * unchanged) == pytest.approx(
        (max(-1, up - down - spread), min(1, up - down + spread))
    )


@pytest.mark.parametrize("size", [10, 30, 100])
def test_the_interval_of_a_rate_covers(size):
    chance = np.random.default_rng(size)
    truths = chance.uniform(size=4000)
    intervals = np.array([stats.wilson_interval(passed, size) for passed in chance.binomial(size, truths)])
    assert 0.93 <= np.mean((intervals[:, 0] <= truths) & (truths <= intervals[:, 1])) <= 0.98


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("size", [10, 30, 100])
def test_the_interval_of_a_difference_covers(size, repeats):
    chance = np.random.default_rng(size)
    steps = np.arange(-repeats, repeats + 1) / repeats
    covered = []
    for shares in chance.dirichlet(np.ones(len(steps)), size=3000):
        low, high = stats.paired_interval(chance.choice(steps, size, p=shares).tolist())
        covered.append(low <= shares @ steps <= high)
    assert 0.93 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(("passed", "total"), [(0, 0), (3, 2), (-1, 2), (float("nan"), 2)])
def test_impossible_counts_are_refused(passed, total):
    with pytest.raises(ValueError, match="passed <= total"):
        stats.wilson_interval(passed, total)


@pytest.mark.parametrize(("margin", "rate"), [(0.05, 0.5), (0.1, 0.9), (0.01, 1.0), (0.6, 0.5)])
def test_cases_for_a_margin_are_the_fewest_that_reach_it(margin, rate):
    def width(total):
        low, high = proportion_confint(rate * total, total, method="wilson")
        return high - low

    total = stats.cases_for_margin(margin, rate)
    assert width(total) <= 2 * margin
    assert total == 1 or width(total - 1) > 2 * margin


@pytest.mark.parametrize(("fixed", "broken"), [(0.1, 0), (0.15, 0.05), (0.6, 0.4), (0.03, 0.01)])
def test_a_planned_size_finds_the_gain_four_times_in_five(fixed, broken):
    total = stats.cases_for_gain(fixed=fixed, broken=broken)
    draws = np.random.default_rng(0).multinomial(
        total, [fixed, broken, max(0, 1 - fixed - broken)], size=4000
    )
    found = np.mean([up > down and stats.mcnemar_p(int(up), int(down)) < 0.05 for up, down, _ in draws])
    chance = stats.chance_to_detect(total, fixed=fixed, broken=broken)
    assert found == pytest.approx(chance, abs=0.02)
    assert stats.chance_to_detect(total - 1, fixed=fixed, broken=broken) < 0.8 <= chance


@pytest.mark.parametrize(("fixed", "broken"), [(0.1, 0.1), (10, 0), (0.7, 0.6), (1e-7, 0)])
def test_a_change_that_cannot_be_planned_for_is_refused(fixed, broken):
    with pytest.raises(ValueError, match="cases"):
        stats.cases_for_gain(fixed=fixed, broken=broken)


def test_the_corrected_rate_weighs_each_kind_of_verdict_by_its_labels():
    verdicts = [True] * 80 + [False] * 20
    labels = ["yes"] * 6 + ["no"] * 4 + [None] * 70 + ["yes", "no", "no", "no"] + [""] * 16
    assert stats.corrected_rate(verdicts, labels).rate == pytest.approx(0.8 * 0.6 + 0.2 * 0.25)
    with pytest.raises(ValueError, match="judge failed has a label"):
        stats.corrected_rate(verdicts, labels[:80] + [None] * 20)


@pytest.mark.parametrize(("judged", "labelled"), [(60, 50), (100, 20), (300, 40), (1000, 100)])
@pytest.mark.slow
def test_the_corrected_interval_covers_the_true_rate(judged, labelled):
    rng, coverage = random.Random(0), []
    for truth, passes_good, passes_bad in [
        (0.5, 0.9, 0.5),
        (0.7, 0.95, 0.05),
        (0.9, 0.7, 0.3),
        (0.3, 0.8, 0.2),
    ]:
        hits = []
        for _ in range(150):
            good = [rng.random() < truth for _ in range(judged)]
            said = [rng.random() < (passes_good if one else passes_bad) for one in good]
            if set(said[:labelled]) == set(said):
                low, high = stats.corrected_rate(
                    said, good[:labelled] + [None] * (judged - labelled)
                ).interval
                hits.append(low <= truth <= high)
        coverage.append(sum(hits) / len(hits))
    assert 0.93 <= sum(coverage) / 4 < 0.99
    assert min(coverage) >= 0.89
