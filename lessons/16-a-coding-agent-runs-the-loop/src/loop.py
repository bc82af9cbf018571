"""The loop around the agent, and its four versions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from looplab import Case

from .agent import FIND_GENERAL_WORDS, PASS_THE_TESTS, ask_agent
from .editing import START, add_keywords, new_keywords
from .measuring import BrokenRouter, Results, measure, measure_all
from .tickets import TEAMS

Verifier = Callable[[Results], int]
Trim = Callable[[str, str, str], str]


class Round(NamedTuple):
    """One round: the team, the router before it, the edited router, and what the loop did with the edit."""

    team: str
    before: str
    edited: str
    outcome: str

    @property
    def best(self) -> str:
        """The best router at the end of this round."""
        return self.edited if self.outcome == "kept" else self.before


def some_failures(router: str, team: str, number: int) -> list[Case]:
    """Returns every third train failure of a team. The team's next round starts one failure later."""
    failures = [case for case in measure(router).train.failures if case.expected == team]
    return failures[number // len(TEAMS) % 3 :: 3]


def judge(verifier: Verifier, best: str, edited: str) -> str:
    """Says whether an edit is kept, reverted or broken."""
    try:
        is_better = verifier(measure(edited)) > verifier(measure(best))
    except BrokenRouter:
        return "broken"
    return "kept" if is_better else "reverted"


def search(
    verifier: Verifier, goal: str = PASS_THE_TESTS, budget: int = 12, trim: Trim | None = None
) -> list[Round]:
    """Asks for one edit in each round, and keeps it if the verifier's number rises."""
    best, rounds = START, []
    for number in range(budget):
        team = TEAMS[number % len(TEAMS)]
        edited = ask_agent(best, team, some_failures(best, team, number), goal)
        if trim:
            edited = trim(best, edited, team)
        outcome = judge(verifier, best, edited)
        rounds.append(Round(team, best, edited, outcome))
        if outcome == "kept":
            best = edited
    return rounds


def train_passes(results: Results) -> int:
    """The verifier of v1: passes on the tickets that the agent is shown."""
    return results.train.right


def validation_passes(results: Results) -> int:
    """The verifier of v2: passes on tickets that the agent never sees."""
    return results.validation.right


def net_score(results: Results) -> int:
    """The verifier of v3 and v4: a point for the right team, and minus a point for a wrong team."""
    return results.validation.right - results.validation.wrong


def net_on_both_sets(results: Results) -> int:
    """The net score on the train and validation tickets together."""
    return results.train.right - results.train.wrong + net_score(results)


def drop_harmful_keywords(best: str, edited: str, team: str) -> str:
    """Tries each new keyword alone, and returns the best router with those that do not lower its score."""
    keywords = new_keywords(best, edited, team)
    trials = measure_all([add_keywords(best, team, [keyword]) for keyword in keywords])
    to_match = net_on_both_sets(measure(best))
    harmless = [
        keyword
        for keyword, trial in zip(keywords, trials, strict=True)
        if net_on_both_sets(trial) >= to_match
    ]
    return add_keywords(best, team, harmless)


VERSIONS = {
    "v1 train score": partial(search, train_passes),
    "v2 validation score": partial(search, validation_passes),
    "v3 net score": partial(search, net_score),
    "v4 small steps": partial(search, net_score, FIND_GENERAL_WORDS, 24, drop_harmful_keywords),
}
