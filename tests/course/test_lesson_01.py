"""Lesson 01's "Your turn" names the slips that would otherwise lower a score unnoticed."""

import runpy
import sys

import pytest
from support import ROOT

from looplab import LooplabError

LESSON = ROOT / "lessons/01-the-loop"


@pytest.fixture
def turn(monkeypatch):
    monkeypatch.syspath_prepend(LESSON)
    names = runpy.run_path(str(LESSON / "exercises/your_turn.py"))
    for module in [name for name in sys.modules if name.partition(".")[0] == "src"]:
        del sys.modules[module]
    return names["turn"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["refund"], "must be a dict"),
        ({"biling": ["refund"]}, "no team called 'biling'"),
        ({"billing": "refund"}, "must be a list"),
        ({"billing": ["VAT"]}, "'VAT' can never match"),
    ],
)
def test_a_slip_in_the_rules_is_named(turn, rules, message):
    with pytest.raises(LooplabError, match=message):
        turn.try_on_dev(rules)
