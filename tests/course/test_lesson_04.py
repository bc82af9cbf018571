"""Lesson 04's labels, and the honesty of its classifier's dev results."""

import runpy

from support import ROOT

from looplab import Case, load_cases

LESSON = ROOT / "lessons/04-llm-router"


def test_04_relabelling_moves_three_refunds_to_returns_and_no_ticket_between_dev_and_test():
    load_tickets = runpy.run_path(str(LESSON / "src/tickets.py"))["load_tickets"]
    moves = []
    for first, corrected in zip(load_tickets(), load_tickets(relabelled=True), strict=True):
        assert [case.input for case in first] == [case.input for case in corrected]
        moves += [
            (old.expected, new.expected) for old, new in zip(first, corrected, strict=True) if old != new
        ]
    assert moves == [("billing", "returns")] * 3


def test_04_lesson_12_has_the_same_labels():
    labels = {case.input: case.expected for case in load_cases(LESSON / "data/tickets.csv")}
    data = ROOT / "lessons/12-ship-it/data"
    copies = [*load_cases(data / "cases.csv"), *load_cases(data / "unseen.csv")]
    assert {case.input: case.expected for case in copies} == labels


def test_04_a_dev_tickets_guess_does_not_depend_on_its_own_label():
    dev, _ = runpy.run_path(str(LESSON / "src/tickets.py"))["load_tickets"]()
    guesses = runpy.run_path(str(LESSON / "src/classifier.py"))["cross_validated_guesses"]
    ticket = dev[0].input
    mislabelled = [Case(ticket, "billing"), *dev[1:]]
    assert guesses(mislabelled)[ticket] == guesses(dev)[ticket]
