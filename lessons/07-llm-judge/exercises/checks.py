"""The checks of lesson 07. Each compares an answer with a reference solution on many inputs."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from looplab.course import agrees_with, exercise

TRIES = 60


def _strictest_threshold(probabilities: Sequence[float], labels: Sequence[bool]) -> float:
    return min(probability for probability, good in zip(probabilities, labels, strict=True) if good)


def _probabilities_and_labels() -> Iterator[tuple[list[float], list[bool]]]:
    yield [0.9, 0.2, 0.6], [True, False, True]
    rng = Random(0)
    for size in range(2, TRIES):
        labels = [True, False, *rng.choices([True, False], k=size)]
        rng.shuffle(labels)
        yield [rng.randint(1, 99) / 100 for _ in labels], labels


@exercise
def raises_no_false_alarm(strictest_threshold: Callable[[list[float], list[bool]], Any]) -> str:
    """Checks exercise 1."""
    agrees_with(_strictest_threshold, strictest_threshold, _probabilities_and_labels())
    return "It gives no false alarm on these labels. Only new replies can show how often it will give one."


def _expected_precision(recall: float, false_alarm_rate: float, faulty_share: float) -> float:
    right_flags = faulty_share * recall
    false_alarms = (1 - faulty_share) * false_alarm_rate
    return right_flags / (right_flags + false_alarms)


def _rates() -> Iterator[tuple[float, float, float]]:
    yield 0.9, 0.1, 0.5
    yield 0.9, 0.1, 0.1
    rng = Random(0)
    for _ in range(TRIES):
        yield rng.randint(50, 99) / 100, rng.randint(1, 40) / 100, rng.randint(1, 60) / 100


@exercise
def predicts_precision(expected_precision: Callable[[float, float, float], Any]) -> str:
    """Checks exercise 2."""
    agrees_with(_expected_precision, expected_precision, _rates())
    return "When faults are rare, even a good judge gives more false alarms than right flags."
