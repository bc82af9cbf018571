"""Graded scores: their scales, their means, and tests and gates on them."""

import json
import random
from itertools import product

import pytest
from sklearn.metrics import ndcg_score
from support import looplab

from looplab import (
    Case,
    LooplabError,
    Score,
    compare,
    evaluate,
    gate,
    load_run,
    rank,
    save_baseline,
    scorers,
    stats,
)
from looplab.stats.estimates import interval_of_mean

CASES = [Case(number, meta={"half": number % 2}) for number in range(40)]


def quality(attempt):
    return attempt.output


def stars(attempt):
    return attempt.output


def faults(attempt):
    return attempt.output


stars.scale, stars.threshold = (1, 5), 4
faults.scale = (10, 0)


def scored(system, scorer=quality, name="run", **options):
    return evaluate(system, CASES, scorers=[scorer], name=name, **options)


def test_a_fall_that_no_verdict_shows_is_shown_and_can_be_gated():
    before, after = scored(lambda _: 0.95, name="v1"), scored(lambda _: 0.76, name="v2")
    assert "quality mean 0.95 (95% confidence interval" in repr(before)
    assert compare(before, after).difference == 0
    assert "quality mean 0.95 -> 0.76: -0.19" in repr(compare(before, after))
    change = compare("v1", "v2", on="quality")
    assert (change.verdict, len(change.regressed), change.difference) == ("worse", 40, pytest.approx(-0.19))
    assert change.by("half")["0"].verdict == "worse"

    save_baseline(before, "baseline.json")
    assert "Not gated, the mean of quality: -0.19" in repr(gate(after, baseline="baseline.json"))
    assert gate(after, baseline="baseline.json", on="quality").reasons == [
        "the mean of quality dropped by 0.19"
    ]
    assert gate(before, baseline="baseline.json", on="quality", hold=["half"])
    verdicts = [gate(after, baseline=before, on="quality", tolerate=margin).passed for margin in (0.2, 0.3)]
    assert verdicts == [False, True]
    assert (
        json.loads(looplab("compare", "v1", "v2", "--on", "quality", "--json").stdout)["verdict"] == "worse"
    )


@pytest.mark.parametrize(
    ("total", "verdict"),
    [(1, "no clear difference"), (5, "no clear difference"), (6, "worse"), (30, "worse")],
)
@pytest.mark.parametrize("jitter", [0, 0.001])
def test_a_small_fall_in_every_score_is_worse_once_it_cannot_be_luck(total, verdict, jitter):
    before = evaluate(lambda _: 0.88, CASES[:total], scorers=[quality])
    after = evaluate(lambda number: 0.8 + jitter * number, CASES[:total], scorers=[quality])
    change, reverse = compare(before, after, on="quality"), compare(after, before, on="quality")
    assert (change.verdict, change.interval[1] < 0) == (verdict, verdict == "worse")
    assert change.interval[0] < change.difference < change.interval[1]
    assert reverse.interval == pytest.approx((-change.interval[1], -change.interval[0]))


def test_scores_that_only_wobble_are_rarely_called_a_change():
    rng, claimed = random.Random(0), 0
    for _ in range(200):
        runs = [
            evaluate(lambda _: rng.uniform(0.8, 0.9), CASES[:12], scorers=[quality], save=False) for _ in "ab"
        ]
        claimed += compare(*runs, on="quality").verdict in ("better", "worse")
    assert claimed <= 15


def test_a_scorer_whose_scores_are_all_0_or_1_keeps_its_mean():
    before, after = scored(lambda _: 0.75, name="v1"), scored(lambda number: number % 2, name="v2")
    assert "quality mean 0.75 -> 0.50" in repr(compare(before, after))
    assert [row[2] for row in rank([before, after]).report().rows] == ["0.75", "0.50"]

    # Here another scorer fails every case, so the pass rate shows nothing.
    systems = (lambda number: number % 4 > 0, lambda number: number % 2)
    before, after = (evaluate(system, CASES, scorers=[quality, lambda _: False]) for system in systems)
    assert "quality mean 0.50" in repr(after)
    assert "quality mean 0.75 -> 0.50" in repr(compare(before, after))
    assert "quality mean 0.50" in repr(scored(lambda number: Score(number % 2, passed=True)))


def test_a_scale_is_kept_and_a_crash_is_its_worst_value():
    scored(lambda number: [5, 4, 3][number % 4], stars)
    run = load_run("run")
    assert [result.scores["stars"].value for result in run.results[:3]] == [5, 4, 3]
    assert (run.passed, run.errors, run.mean("stars").value) == (20, 10, 3.25)
    assert run.summary() == {"stars": {"mean": 3.25, "min": 1, "count": 30}}
    assert 1 < run.mean("stars").interval[0] < 3.25 < run.mean("stars").interval[1] < 5
    assert "from 1 to 5 or a Score, not 0" in scored(lambda _: 0, stars, "zero").results[0].error
    assert load_run("zero").mean("stars").value == 1
    assert scored(lambda _: Score(7, scale=(0, 10))).mean("quality").value == pytest.approx(7)


def test_where_lower_is_better_a_rise_is_worse():
    before, after = scored(lambda _: 1, faults), scored(lambda _: 6, faults)
    change = compare(before, after, on="faults")
    assert (before.passed, after.passed, change.verdict, change.difference) == (40, 0, "worse", 5)
    assert not gate(after, baseline=before, on="faults") and gate(before, baseline=after, on="faults")
    with pytest.raises(LooplabError, match="could never fail"):
        gate(after, baseline=before, on="faults", tolerate=10)


def test_a_scorer_that_does_not_apply_neither_passes_a_case_nor_counts_in_a_mean():
    def on_odd(number):
        return 0.8 if number % 2 else scorers.NOT_APPLICABLE

    scored(on_odd)
    run = load_run("run")
    assert (run.passed, run.errors, run.failures[0].reason) == (20, 0, "no scorer applies to it")
    assert "quality mean 0.80" in repr(run) and "applies to 20 cases" in repr(run)
    assert evaluate(on_odd, CASES, scorers=[quality, lambda _: True]).passed == 40
    both = scorers.criteria(scorers={"quality": quality, "other": lambda _: 0.2})
    assert [one.scores["criteria"].value for one in scored(on_odd, both).results[:2]] == [0.2, 0.5]

    everywhere = scored(lambda number: 0.8 if number % 2 else 0.1)
    assert len(compare(everywhere, run, on="quality").not_applicable) == 20
    assert "no longer applies to 20 cases" in gate(run, baseline=everywhere, on="quality").reasons[0]


def test_gains_that_cancel_are_no_drop():
    save_baseline(scored(lambda _: 1 / 3), "baseline.json")
    assert gate(scored(lambda number: [0, 2 / 3][number % 2]), baseline="baseline.json", on="quality")


def test_a_scorer_that_is_not_there_is_named():
    run = scored(lambda _: 1)
    with pytest.raises(LooplabError, match=r"has no scorer 'qualty'\. It has 'quality'"):
        compare(run, run, on="qualty")
    with pytest.raises(LooplabError, match="holds no scores of 'qualty'"):
        gate(run, baseline=run, on="qualty")


@pytest.mark.parametrize("total", [10, 30, 100])
@pytest.mark.parametrize(("low", "high", "rare_zero"), [(0, 1, 0), (0.9, 1, 0.05), (0.99, 1, 0), (1, 1, 0.5)])
def test_the_interval_of_a_mean_holds_the_truth(total, low, high, rare_zero):
    rng, truth, caught = random.Random(0), (low + high) / 2 * (1 - rare_zero), 0
    for _ in range(500):
        values = [rng.uniform(low, high) * (rng.random() > rare_zero) for _ in range(total)]
        ends = interval_of_mean(values, range(total))
        caught += ends[0] <= truth <= ends[1]
    assert caught >= 0.93 * 500


def test_a_few_large_gains_get_the_exact_test():
    gains = [9_000_001, 7_000_003, -2_000_007, 8_000_009, 6_000_011]
    sums = [sum(map(int.__mul__, gains, signs)) for signs in product([1, -1], repeat=5)]
    assert stats.sign_flip_p(gains) == sum(abs(total) >= sum(gains) for total in sums) / 32


@pytest.mark.parametrize("k", [None, 1, 3])
def test_ndcg_agrees_with_scikit_learn(k):
    rng = random.Random(0)
    for _ in range(30):
        grades = [rng.choice([0, 0, 1, 2, 3]) for _ in range(7)] + [1]
        rng.shuffle(grades)
        names = [f"doc{place}" for place in range(8)]
        ours = scorers.ndcg(k=k).grade(names, dict(zip(names, grades, strict=True))).value
        assert ours == pytest.approx(ndcg_score([grades], [list(range(8, 0, -1))], k=k))


def test_ndcg_counts_a_source_once_and_misses_what_was_not_retrieved():
    assert scorers.ndcg.grade(["a.md", "a.md"], ["a.md", "b.md"]).value == pytest.approx(0.6131, abs=1e-4)
