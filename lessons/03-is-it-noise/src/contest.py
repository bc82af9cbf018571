"""A contest between twenty random versions of a router, which shows the winner's curse."""

import random
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from looplab import Case

Rules = dict[str, list[str]]
VERSIONS = 20
CONTEST_TICKETS = 30
SHARE_OF_KEYWORDS_KEPT = 2 / 3


class Winner(NamedTuple):
    """The winner's pass rate on the tickets that chose it, and on all the other tickets."""

    in_contest: float
    afterwards: float


def with_fewer_keywords(rules: Rules, rng: random.Random) -> Rules:
    """Returns the rules without about a third of their keywords, which are picked at random."""
    return {
        team: [word for word in keywords if rng.random() < SHARE_OF_KEYWORDS_KEPT]
        for team, keywords in rules.items()
    }


def best_of_twenty(
    route: Callable[[str, Rules], str], rules: Rules, cases: Sequence[Case], rng: random.Random
) -> Winner:
    """Chooses the best of twenty versions on a few of the cases, and then scores it on the others."""

    def pass_rate(version: Rules, tickets: Sequence[Case]) -> float:
        return fmean(route(case.input, version) == case.expected for case in tickets)

    shuffled = rng.sample(cases, k=len(cases))
    contest, others = shuffled[:CONTEST_TICKETS], shuffled[CONTEST_TICKETS:]
    versions = [with_fewer_keywords(rules, rng) for _ in range(VERSIONS)]
    best = max(versions, key=lambda version: pass_rate(version, contest))
    return Winner(pass_rate(best, contest), pass_rate(best, others))
