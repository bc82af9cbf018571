"""The loop around the agent, and its four versions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from .agent import Agent, ask_for_edits, rewrite_function, suggest_keywords
from .editing import START, add_keywords, function_of, with_function
from .measuring import BrokenRouter, Results, measure
from .tickets import train, validation

Verifier = Callable[[Results], Any]  # It returns a score: a number, or a tuple of numbers.


class Edit(NamedTuple):
    """One edit: its team, the router before and after it, and what the loop did with it."""

    team: str
    before: str
    after: str
    outcome: str

    @property
    def best(self) -> str:
        """The best router once this edit has been kept or reverted."""
        return self.after if self.outcome == "kept" else self.before


def judge(verifier: Verifier, best: str, edited: str) -> str:
    """Says whether an edit is kept, reverted or broken."""
    try:
        is_better = verifier(measure(edited)) > verifier(measure(best))
    except BrokenRouter:
        return "broken"
    return "kept" if is_better else "reverted"


def search(verifier: Verifier, agent: Agent = rewrite_function, rounds: int = 3) -> list[Edit]:
    """Asks the agent for edits, and keeps each one that raises the verifier's number."""
    best, history = START, []
    for round_number in range(rounds):
        failures = measure(best).train.failures
        for team, function in ask_for_edits(agent, best, failures, round_number).items():
            edited = with_function(best, team, function)
            outcome = judge(verifier, best, edited)
            history.append(Edit(team, best, edited, outcome))
            if outcome == "kept":
                best = edited
    return history


def train_passes(results: Results) -> int:
    """The verifier of v1: passes on the tickets that the agent is shown."""
    return results.train.right


def validation_passes(results: Results) -> int:
    """The verifier of v2: passes on tickets that the agent never sees."""
    return results.validation.right


def net_score(results: Results) -> int:
    """The verifier of v3: a point for the right team, and minus a point for a wrong team."""
    return results.validation.right - results.validation.wrong


def net_score_then_train(results: Results) -> tuple[int, int]:
    """The verifier of v4: the net score. In a tie, the passes on the train tickets decide."""
    return net_score(results), results.train.right


def is_specific(keyword: str, team: str) -> bool:
    """Whether the keyword is in at least twice as many of this team's tickets as of all the others."""
    teams = [case.expected for case in [*train, *validation] if keyword in case.input.lower()]
    own = teams.count(team)
    return own >= 2 * (len(teams) - own)


def add_specific_keywords(router: str, team: str, tickets: Sequence[str]) -> str:
    """The agent of v4. It returns the team's function, with those suggested keywords that are specific."""
    keywords = [keyword for keyword in suggest_keywords(team, tickets) if is_specific(keyword, team)]
    return function_of(add_keywords(router, team, keywords), team)


VERSIONS = {
    "v1 train score": partial(search, train_passes),
    "v2 validation score": partial(search, validation_passes),
    "v3 net score": partial(search, net_score),
    "v4 checked keywords": partial(search, net_score_then_train, add_specific_keywords),
}
