"""Lesson 04's "Your turn": let the classifier answer the easy tickets, and the language model the others."""

import pandas as pd
from src.classifier import Classifier, Guess, cross_validated_guesses
from src.router import v4
from src.tickets import load_tickets

from looplab import Run
from looplab.course import Target, YourTurn

_dev, _test = load_tickets(relabelled=True)
_classifier = Classifier(_dev)
_dev_guesses = cross_validated_guesses(_dev)


def classify(ticket: str) -> Guess:
    """Returns the guess of a classifier that was not trained on this ticket, even if it is a dev ticket."""
    if ticket in _dev_guesses:
        return _dev_guesses[ticket]
    return _classifier.guess(ticket)


def wrong_guesses() -> pd.DataFrame:
    """Shows the classifier's mistakes on the dev tickets, with the most confident one first."""
    rows = []
    for case in _dev:
        guess = classify(case.input)
        if guess.team != case.expected:
            rows.append((case.input, case.expected, guess.team, round(guess.confidence, 2)))
    table = pd.DataFrame(rows, columns=["ticket", "label", "guess", "confidence"])
    return table.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)


def _share_of_calls(run: Run) -> float:
    return run.usage().calls / run.total


turn = YourTurn(
    starter=v4,
    dev=_dev,
    test=_test,
    targets=[
        Target("pass rate", 0.89, form=".0%"),
        Target("tickets sent to the LLM", 0.55, _share_of_calls, lower_is_better=True, form=".0%"),
    ],
    remark="You saved about half of the model calls, and kept nearly all of the pass rate.",
)
