"""The loop around the agent, and its four versions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .agent import Agent, ask_for_edits, rewrite_function
from .editing import START, with_function
from .measuring import BrokenRouter, Results, measure
from .rewriting import rewrite_route

Verifier = Callable[[Results], int]


class Edit(NamedTuple):
    """One edit: the function that it changes, the router before and after it, and its outcome."""

    function: str
    before: str
    after: str
    outcome: str

    @property
    def best(self) -> str:
        """The best router once this edit has been kept or reverted."""
        return self.after if self.outcome == "kept" else self.before


def keep_or_revert(verifier: Verifier, best: str, edited: str) -> str:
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
            outcome = keep_or_revert(verifier, best, edited)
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


def search_rewrites(rounds: int = 7) -> list[Edit]:
    """The loop of v4. It has v3's verifier, and each edit is a whole new `route`."""
    best = START
    history: list[Edit] = []
    for _ in range(rounds):
        edited = rewrite_route([edit.after for edit in history])
        history.append(Edit("route", best, edited, keep_or_revert(net_score, best, edited)))
        best = history[-1].best
    return history


VERSIONS: dict[str, Callable[[], list[Edit]]] = {
    "v1 train score": partial(search, train_passes),
    "v2 validation score": partial(search, validation_passes),
    "v3 net score": partial(search, net_score),
    "v4 free rewrite": search_rewrites,
}
