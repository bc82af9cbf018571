"""What lesson 03's "Your turn" says about its four examples is true of them."""

import runpy

import pytest
from support import ROOT

from looplab import LooplabError, stats


@pytest.fixture(scope="module")
def names():
    return runpy.run_path(str(ROOT / "lessons/03-is-it-noise/exercises/your_turn.py"))


def test_each_example_shows_what_its_remark_says(names):
    lucky, hidden, loss, unclear = (comparison for comparison, _ in names["EXAMPLES"].values())
    assert lucky.true_gain < 0 and loss.true_gain < 0
    assert hidden.true_gain > 0 and unclear.true_gain > 0
    passed_after = hidden.passed_before + hidden.improved - hidden.regressed
    _, top_before = stats.wilson_interval(hidden.passed_before, hidden.total)
    bottom_after, _ = stats.wilson_interval(passed_after, hidden.total)
    assert bottom_after < top_before


def test_the_truth_stays_hidden_until_every_decision_has_a_reason(names, capsys):
    answers = {"A": "wait: few cases", "B": "Ship : p is low", "C": "wait", "D": "perhaps: who knows"}
    names["reveal"](answers)
    assert capsys.readouterr().out.endswith("for C, D.\n")
    names["reveal"](answers | {"C": "wait: a loss", "D": "ship: it is cheap"})
    assert capsys.readouterr().out.count("is really") == 4


def test_a_rule_that_returns_its_p_value_gets_no_score(names):
    with pytest.raises(LooplabError, match="must return True or False"):
        names["turn"].try_on_dev(lambda improved, regressed, total: stats.mcnemar_p(improved, regressed))
