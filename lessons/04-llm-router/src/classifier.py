"""The simple rival: a linear classifier on the spelling and the meaning of a ticket, as in lesson 02."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from looplab import Case, embed

MEANING_WEIGHT = 2  # How much the embedding counts, beside the two kinds of spelling features.
CONFIDENCE_SCALE = 4  # Spreads the confidences over the range from 0 to 1. It changes no guess.
FOLDS = 13  # Cross-validation splits the tickets into this many groups, and leaves out one group at a time.


class Guess(NamedTuple):
    """The classifier's team for a ticket, and its confidence from 0 to 1, which is not a true probability."""

    team: str
    confidence: float


class Classifier:
    """A classifier that is trained on the given tickets."""

    def __init__(self, cases: Sequence[Case]) -> None:
        # The features are words and pairs of words, pieces of words, and the embedding, in that order.
        features = make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
            FunctionTransformer(lambda texts: MEANING_WEIGHT * embed(texts)),
        )
        self._pipeline = make_pipeline(
            features, LinearSVC(class_weight="balanced", dual=True, random_state=0)
        )
        self._pipeline.fit([case.input for case in cases], [case.expected for case in cases])

    def guess(self, ticket: str) -> Guess:
        """Returns the team with the highest score, and that team's share of all the scores."""
        [scores] = self._pipeline.decision_function([ticket])
        weights = np.exp(CONFIDENCE_SCALE * scores)  # A score can be negative, but a weight cannot.
        best = weights.argmax()
        return Guess(str(self._pipeline.classes_[best]), float(weights[best] / weights.sum()))

    def route(self, ticket: str) -> str:
        """Returns the team alone."""
        return self.guess(ticket).team


def cross_validated_guesses(cases: Sequence[Case]) -> dict[str, Guess]:
    """Guesses each ticket's team with a classifier that was trained without that ticket.

    A classifier is right and confident on the tickets that it was trained on. That says nothing of new ones.
    """
    guesses = {}
    for fold in range(FOLDS):
        held_out = cases[fold::FOLDS]
        classifier = Classifier([case for case in cases if case not in held_out])
        for case in held_out:
            guesses[case.input] = classifier.guess(case.input)
    return guesses
