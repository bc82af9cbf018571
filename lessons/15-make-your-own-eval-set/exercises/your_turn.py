"""Lesson 15's "Your turn": add tickets to v3, so that it predicts routers that you have not seen.

Each case here is a router. The system under test is the eval set, and its output is a predicted pass rate.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean

from src.recipe import KETTLEWICK, clean, combine_dimensions
from src.routers import DATA, MOST_KEYWORDS, Router, route, train_classifier
from src.scoring import pass_rates

from looplab import Attempt, Case, LooplabError, Run, Score, load_cases
from looplab.course import Target, YourTurn

KEYWORD_ROUTERS, CLASSIFIERS = 8, 4  # In each of the dev and the sealed set.
CLOSE_ENOUGH = 0.05
MOST_TICKETS = 30

_v3 = clean(KETTLEWICK, combine_dimensions(KETTLEWICK))
_training = load_cases(DATA / "training.csv")
_routers: dict[str, Router] = {}


def _random_routers(seed: int) -> dict[str, Router]:
    """Makes routers from random parts of lesson 01's keywords, and of the training tickets."""
    rng = random.Random(seed)
    routers: dict[str, Router] = {}
    while len(routers) < KEYWORD_ROUTERS:
        rules = {team: rng.sample(words, rng.randint(2, 5)) for team, words in MOST_KEYWORDS.items()}
        routers[", ".join(word for words in rules.values() for word in words)] = partial(route, rules=rules)
    for number in range(CLASSIFIERS):
        examples = rng.sample(_training, 30)
        routers[f"classifier {seed}.{number}"] = train_classifier(examples, on_letters=number % 2 == 0)
    return routers


def _routers_as_cases(seed: int, reference_file: str) -> list[Case]:
    routers = _random_routers(seed)
    _routers.update(routers)
    rates = pass_rates(routers, load_cases(DATA / reference_file))
    return [Case(name, round(rate, 2)) for name, rate in rates.items()]


def _predictor(tickets: Sequence[tuple[str, str]]) -> Callable[[str], float]:
    """Makes the system: it gives a router's pass rate on v3 together with the learner's tickets."""

    def predict(name: str) -> float:
        return round(pass_rates({name: _routers[name]}, [*_v3, *_as_cases(tickets)])[name], 2)

    return predict


def _as_cases(tickets: Sequence[tuple[str, str]]) -> list[Case]:
    if len(tickets) > MOST_TICKETS:
        raise LooplabError(f"Add at most {MOST_TICKETS} tickets.")
    for ticket in tickets:
        if not isinstance(ticket, tuple | list) or len(ticket) != 2 or ticket[1] not in KETTLEWICK.labels:
            raise LooplabError(f"{ticket!r} must be a text and a team: {', '.join(KETTLEWICK.labels)}.")
    if len({text for text, _ in tickets}) < len(tickets):
        raise LooplabError("A ticket is there twice. Write a different one.")
    return [Case(text, team) for text, team in tickets]


def closeness(attempt: Attempt) -> Score:
    """Scores a predicted pass rate as 1 minus its distance from the pass rate on the reference."""
    distance = round(abs(attempt.output - attempt.expected), 2)
    return Score(1 - distance, passed=distance <= CLOSE_ENOUGH, reason=f"{100 * distance:.0f} points apart")


def _gap(run: Run) -> float:
    # A sealed run keeps its scores, and hides its outputs.
    return 100 * (1 - mean(result.scores["closeness"].value for result in run.results))


turn = YourTurn(
    starter=[],
    dev=_routers_as_cases(1, "reference-dev.csv"),
    test=_routers_as_cases(2, "reference-test.csv"),
    targets=[Target("gap in points", 14, _gap, lower_is_better=True, form=".1f")],
    remark="Your tickets cover what the model left out, so the set now predicts routers that you never saw.",
    build=_predictor,
    scorers=[closeness],
)
