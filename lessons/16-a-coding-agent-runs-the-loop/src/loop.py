"""The loop around the agent, and its four versions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .agent import Agent, ask_for_edits, rewrite_function, suggest_keywords
from .editing import START, add_keywords, new_keywords, with_function
from .measuring import BrokenRouter, Results, measure, measure_all

Verifier = Callable[[Results], int]
Trim = Callable[[str, str, str], str]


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


def search(verifier: Verifier, agent: Agent = rewrite_function, trim: Trim | None = None, rounds: int = 3) -> list[Edit]:
    """Asks the agent for edits, and keeps each one that raises the verifier's number."""
    best, history = START, []
    for round_number in range(rounds):
        failures = measure(best).train.failures
        for team, function in ask_for_edits(agent, best, failures, round_number).items():
            edited = with_function(best, team, function)
            if trim:
                edited = trim(best, edited, team)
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
    "v4 small steps": partial(search, net_score, suggest_keywords, drop_harmful_keywords),
}
