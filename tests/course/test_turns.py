""" "Your turn" scores a learner's answer on sealed cases, and never shows a crash as a score."""

import pytest

from looplab import Case, LooplabError
from looplab.course import Target, YourTurn
from looplab.course.exercises import CORRECT, NOT_STARTED, NOT_YET
from looplab.course.turns import LOOKS


def doubles_below(limit):
    return lambda number: number * 2 if number % 100 < limit else 0


@pytest.fixture
def turn():
    dev, test = ([Case(start + n, (start + n) * 2) for n in range(50)] for start in (100, 700))
    return YourTurn(doubles_below(10), dev, test, [Target("Pass rate", 0.8)], "Well done.")


@pytest.fixture
def said(turn, capsys):
    def score(answer):
        turn.score(answer)
        return capsys.readouterr().out

    return score


def test_the_starter_uses_no_look(said):
    assert said(doubles_below(10)).startswith(NOT_STARTED)
    assert "look 1 of" in said(doubles_below(11))


def test_the_verdict_follows_the_target_and_shows_no_case(said):
    missed, met = said(doubles_below(39)), said(doubles_below(40))
    assert missed.splitlines()[-1].startswith(NOT_YET) and "78.0%" in missed and "20.0%" in missed
    assert met.splitlines()[-1] == f"{CORRECT} Well done."
    assert "749" not in missed + met


def test_the_same_answer_uses_one_look_and_the_looks_run_out(said):
    for limit in range(LOOKS):
        for _ in range(2):
            assert f"look {limit + 1} of {LOOKS}" in said(doubles_below(20 + limit))
    assert f"used all {LOOKS} looks" in said(doubles_below(50))


def test_a_crash_is_not_a_score(turn, said):
    with pytest.raises(LooplabError, match=r"no score, because 50 of 50 cases raised.*ZeroDivisionError"):
        turn.try_on_dev(lambda number: number / 0)
    assert said(lambda number: number / 0).startswith(f"{NOT_YET} No look was used.")
    only_on_test = said(lambda number: number * 2 * (number - 707) // (number - 707))
    assert "error on 1 of the sealed cases" in only_on_test and "%" not in only_on_test


def test_dev_failures_can_be_read(turn, capsys):
    assert [failure.input for failure in turn.try_on_dev(doubles_below(48)).failures] == [148, 149]
    assert "96.0%" in capsys.readouterr().out


def test_every_target_must_be_met(capsys):
    cases = [Case(number, number) for number in range(30)]
    targets = [
        Target("Right", 0.5),
        Target("Passes", 20, lambda run: run.passed, lower_is_better=True, form="d"),
    ]
    YourTurn(0, cases[:5], cases[5:], targets, "", build=lambda limit: lambda n: min(n, limit)).score(99)
    assert "Targets missed: Passes." in capsys.readouterr().out
