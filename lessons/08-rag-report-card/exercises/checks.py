"""Checks for lesson 08. Each compares the learner's function with a reference on many inputs."""

import random
import re
from collections.abc import Callable, Iterator
from typing import Any

from looplab.course import agrees_with, exercise

Scores = dict[str, float]
Pairs = list[tuple[float, float]]

TRIALS = 200
# Few values, so that ties are common.
SOME_SCORES = [0.2, 0.4, 0.5, 0.6, 0.8, 1.0]
# Several of these numbers are a part of another one, as 2 is a part of 12.
SOME_NUMBERS = [2, 5, 7, 12, 25, 50, 120, 250]
SOME_SENTENCES = ["It costs {} euros.", "It takes {} days.", "The limit is {}.", "Use the KW-{}, please."]


def _share_that_fell(pairs: Pairs) -> float:
    fell = [copy_score < good_score for good_score, copy_score in pairs]
    return sum(fell) / len(pairs)


def _lists_of_pairs() -> Iterator[tuple[Pairs]]:
    yield ([(0.9, 0.4)],)
    yield ([(0.9, 0.4), (0.6, 0.8)],)
    yield ([(0.8, 0.8)],)
    yield ([(0.9, 0.89)],)
    rng = random.Random(0)
    for _ in range(TRIALS):
        yield ([(rng.choice(SOME_SCORES), rng.choice(SOME_SCORES)) for _ in range(rng.randint(2, 7))],)


@exercise
def counts_falls(share_that_fell: Callable[[Pairs], Any]) -> str:
    """Checks exercise 1."""
    agrees_with(_share_that_fell, share_that_fell, _lists_of_pairs())
    return "This test needs no threshold. A metric that gives random scores would get about 0.5."


def _new_numbers(output: str, document: str) -> set[str]:
    return set(re.findall(r"\d+", output)) - set(re.findall(r"\d+", document))


def _outputs_and_documents() -> Iterator[tuple[str, str]]:
    yield "It costs 12 euros.", "It costs 7 euros."
    yield "It costs 7 euros.", "It costs 7 euros. It takes 5 days."
    yield "It costs 2 euros.", "It costs 12 euros."
    yield "It is free.", "It costs 7 euros."
    rng = random.Random(0)

    def text(sentences: int) -> str:
        return " ".join(rng.choice(SOME_SENTENCES).format(rng.choice(SOME_NUMBERS)) for _ in range(sentences))

    for _ in range(TRIALS):
        yield text(rng.randint(1, 3)), text(rng.randint(0, 4))


def _same_members(given: Any, wanted: set[str]) -> bool:
    return isinstance(given, set | frozenset | list | tuple) and set(given) == wanted


@exercise
def finds_new_numbers(new_numbers: Callable[[str, str], Any]) -> str:
    """Checks exercise 2."""
    agrees_with(_new_numbers, new_numbers, _outputs_and_documents(), same=_same_members)
    return "This check is free. It cannot see a hallucination that has no new number, so keep the judge too."


def _never_loses(ours: Scores, rival: Scores) -> bool:
    return all(ours[metric] >= rival[metric] for metric in ours)


def _two_bots() -> Iterator[tuple[Scores, Scores]]:
    yield {"Coverage": 0.7, "Fluency": 0.8}, {"Coverage": 0.6, "Fluency": 0.6}
    yield {"Coverage": 1.0, "Fluency": 0.5}, {"Coverage": 0.6, "Fluency": 0.6}
    yield {"Coverage": 0.9, "Fluency": 0.6}, {"Coverage": 0.6, "Fluency": 0.6}
    yield {"Coverage": 0.5, "Fluency": 0.9}, {"Coverage": 0.4, "Fluency": 0.8}
    yield {"Coverage": 0.5, "Fluency": 0.9}, {"Coverage": 0.8, "Fluency": 0.4}
    rng = random.Random(0)
    for _ in range(TRIALS):
        metrics = rng.sample(["Query Relevance", "Factual Accuracy", "Coverage", "Coherence", "Fluency"], 3)
        ours = {metric: rng.choice(SOME_SCORES[2:]) for metric in metrics}
        rng.shuffle(metrics)  # The two dictionaries need not list the metrics in the same order.
        yield ours, {metric: rng.choice(SOME_SCORES[:-1]) for metric in metrics}


@exercise
def ignores_weights(never_loses: Callable[[Scores, Scores], Any]) -> str:
    """Checks exercise 3."""
    agrees_with(_never_loses, never_loses, _two_bots())
    return "If this is False for both bots, the weights decide the winner. So choose the weights first."
