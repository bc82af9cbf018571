"""Fits the judge of facts to people's labels, together with features that need no model."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from math import log

from fact_judge import Item, probability_correct
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from looplab import Case, scorers

COMMON_WORDS = {"a", "an", "and", "at", "by", "for", "in", "is", "of", "on", "the", "to", "was"}


def contains(item: Item) -> bool:
    """Passes an answer that has one of its references inside it."""
    answer = scorers.normalise(item["answer"])
    return any(scorers.normalise(reference) in answer for reference in item["references"])


def words_of(text: str) -> set[str]:
    """Returns the words and numbers of a text, without accents and very common words."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return set(re.findall(r"[a-z]+|\d+", plain.lower())) - COMMON_WORDS


def share_found(words: set[str], among: set[str]) -> float:
    """Returns the share of `words` that are in `among`, or 0 if there are no words."""
    if not words:
        return 0.0
    return len(words & among) / len(words)


def word_features(item: Item) -> list[float]:
    """Returns eight numbers about a question, an answer and its references. None needs a model."""
    question, answer, references = item["question"], item["answer"], item["references"]
    reference_words = words_of(" ".join(references))
    new_words = words_of(answer) - words_of(question)
    reference_has_number = any(word.isdigit() for word in reference_words)
    answer_has_other_number = any(word.isdigit() for word in new_words - reference_words)
    return [
        contains(item),
        max(scorers.token_f1.grade(answer, reference).value for reference in references),
        max(share_found(words_of(reference), words_of(answer)) for reference in references),
        share_found(new_words, reference_words),
        reference_has_number and answer_has_other_number,
        log(len(references)),
        question.startswith("who"),
        question.startswith("where"),
    ]


def judge_features(item: Item) -> list[float]:
    """Returns the judge's probability as log-odds, a scale on which 0.1 is -2.2, 0.5 is 0 and 0.9 is 2.2."""
    probability = probability_correct(item)
    return [log(probability / (1 - probability))]


def fit(features: Callable[[Item], list[float]], cases: Sequence[Case]) -> Callable[[Item], float]:
    """Trains a logistic regression, which learns a weight for each feature from the labels.

    The function that it returns gives the log-odds that people accept an answer. Above 0, they probably do.
    """
    regression = make_pipeline(StandardScaler(), LogisticRegression())
    regression.fit([features(case.input) for case in cases], [case.expected for case in cases])
    return lambda item: float(regression.decision_function([features(item)])[0])
