"""The checks of lesson 05. Each compares an answer with a reference solution on many inputs."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from looplab.course import agrees_with, exercise

TRIES = 200
WORDS = ["5", "15", "50", "days", "plus", "surplus", "regular", "plan", "in", "leeds"]


def _contains_words(answer: str, reference: str) -> bool:
    answer_words = [word.strip(".,!") for word in answer.lower().split()]
    return f" {reference.lower()} " in f" {' '.join(answer_words)} "


def _answers_and_references() -> Iterator[tuple[str, str]]:
    yield "in 5 days", "5"
    yield "in 15 days", "5"
    yield "in 50 days", "5"
    yield "LEEDS!", "Leeds"
    yield "Get the Regular Plus plan.", "Regular Plus"
    yield "Plus tax, on Regular", "Regular Plus"
    rng = Random(0)
    for _ in range(TRIES):
        answer = " ".join(rng.choices(WORDS, k=rng.randint(1, 8)))
        reference = " ".join(rng.choices(WORDS, k=rng.randint(1, 2)))
        yield answer.capitalize() + rng.choice(["", ".", "!"]), reference


@exercise
def matches_whole_words(contains_words: Callable[[str, str], Any]) -> str:
    """Checks exercise 1."""
    # re.search returns None for no match, which is a fair way to say False.
    agrees_with(_contains_words, _with_verdicts(contains_words), _answers_and_references())
    return 'That fixes one bug. "Not free" still passes for "free", and needs a rule of its own.'


def _with_verdicts(scorer: Callable[[str, str], Any]) -> Callable[[str, str], bool]:
    return lambda answer, reference: bool(scorer(answer, reference))


def _both_rates(verdicts: Sequence[bool], labels: Sequence[bool]) -> tuple[float, float]:
    pairs = list(zip(verdicts, labels, strict=True))
    return pairs.count((True, True)) / labels.count(True), pairs.count((False, False)) / labels.count(False)


def _verdicts_and_labels() -> Iterator[tuple[list[bool], list[bool]]]:
    yield [True, False, False], [True, True, False]
    rng = Random(0)
    for extra in range(1, 40):
        # Both values are in each list, so that no likely answer divides by zero.
        verdicts = [True, False, *rng.choices([True, False], k=extra)]
        labels = [True, False, *rng.choices([True, False], k=extra)]
        rng.shuffle(verdicts)
        yield verdicts, labels


@exercise
def counts_both_rates(both_rates: Callable[[Sequence[bool], Sequence[bool]], Any]) -> str:
    """Checks exercise 2."""
    agrees_with(_both_rates, both_rates, _verdicts_and_labels())
    return "Unlike agreement, these two rates do not depend on how many of the answers are good."
