"""A gate that tries the cases that flipped again."""

import json
import random

import pytest
from support import looplab

from looplab import Case, LooplabError, evaluate, gate, load_run

BUILDS = 300
CASES = [Case(number, True) for number in range(100)]
COINS = range(10)


def system_with(rng, broken=(), flaky=COINS):
    return lambda number: number not in broken and (number not in flaky or rng.random() < 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "fewest", "most"),
    [
        ({}, 0, 0.05),
        ({"broken": range(10, 18)}, 0.9, 1),
        ({"broken": [10]}, 0.9, 1),
        ({"flaky": range(40)}, 0.9, 1),
    ],
)
def test_how_many_builds_fail(change, fewest, most):
    rng, failed, failed_without = random.Random(0), 0, 0
    for _ in range(BUILDS):
        before = evaluate(system_with(rng), CASES, save=False)
        after = evaluate(system_with(rng, **change), CASES, save=False)
        failed += not gate(after, baseline=before, retry=True)
        failed_without += not gate(after, baseline=before)
    print(f"{failed_without / BUILDS:.0%} without trying again, and {failed / BUILDS:.0%} with")
    assert fewest <= failed / BUILDS <= most


def test_a_deterministic_system_gets_the_same_verdict_for_a_few_calls():
    rng = random.Random(0)
    for _ in range(20):
        calls, broken = [], [rng.sample(range(100), rng.randrange(6)) for _ in range(2)]
        before = evaluate(system_with(rng, broken[0], ()), CASES, save=False)
        after = evaluate(
            lambda n, calls=calls, broken=broken: calls.append(n) or n not in broken[1], CASES, save=False
        )
        assert gate(after, baseline=before, retry=True).reasons == gate(after, baseline=before).reasons
        assert len(calls) < 100 + 16


def answering(**verdicts):
    """Each case gets its verdicts in turn, and then the last one for ever."""
    left = {name: list(turns) for name, turns in verdicts.items()}
    return lambda name: (left[name].pop(0) if len(left[name]) > 1 else left[name][0]) == "y"


def test_a_flaky_case_is_listed_and_neither_fails_nor_hides_a_drop():
    cases = [Case(name, True, id=name) for name in "abc"]
    before = evaluate(answering(a="y", b="y", c="n"), cases)
    after = evaluate(answering(a="nny", b="y", c="n"), cases)
    verdict = gate(after, baseline=before, retry=True)
    assert verdict.passed and [one.id for one in verdict.flaky] == ["a"] and "flaky" in repr(verdict)
    assert after.pass_rate == load_run(after.number).pass_rate == 1 / 3
    hidden = evaluate(answering(a="n", b="y", c="yn"), cases)
    assert gate(hidden, baseline=before) and not gate(hidden, baseline=before, retry=True)


@pytest.mark.parametrize(("was", "now"), [("y", "ny"), ("n", "yn")])
def test_a_critical_case_must_pass_every_try(was, now):
    cases = [Case("a", True, meta={"critical": "yes"}), Case("b", True)]
    before = evaluate(answering(a=was, b="y"), cases)
    verdict = gate(evaluate(answering(a=now, b="ny"), cases), baseline=before, retry=True)
    assert "1 critical case failed" in verdict.reasons


def test_trying_again_stays_within_the_cap(model, server):
    before = evaluate(lambda number: True, CASES[:3])
    after = evaluate(lambda number: model.ask("Hi") and number > 0, CASES[:3], max_cost_usd=0.05)
    verdict = gate(after, baseline=before, retry=True)
    assert not verdict and len(server.bodies) == 5
    assert "2 times in all, at a cost of $0.02" in repr(verdict) and "spending cap" in repr(verdict)


def test_a_stored_run_cannot_be_tried_again():
    before, after = (evaluate(bool, CASES, name=name) for name in ("before", "after"))
    with pytest.raises(LooplabError, match="as evaluate returned it"):
        gate(after.number, baseline=before, retry=True)


@pytest.mark.slow
def test_the_command_tries_again_unless_told_not_to(write):
    write("cases.csv", "id,input,expected\na,a,yes\nb,b,yes\n")
    write(
        "bot.py",
        "seen = []\ndef good(text): return 'yes'\n"
        "def flaky(text):\n  seen.append(text)\n  return 'yes' * (seen != ['a'])",
    )
    looplab("run", "bot.py:good", "cases.csv", "--save-baseline", "baseline.json")
    command = ["run", "bot.py:flaky", "cases.csv", "--baseline", "baseline.json", "--json"]
    done = looplab(*command)
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["pass_rate"], printed["gate"]["flaky"]) == (0, 0.5, ["a"])
    assert looplab(*command, "--no-retry").returncode == 1
