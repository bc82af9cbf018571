"""A random search for few-shot examples. The notebook builds the same steps by hand."""

import random
from collections.abc import Sequence

from looplab import Case, Prompt, Run

EXAMPLES_PER_TEAM = 3
CANDIDATES = 10


def propose(instructions: str, train: Sequence[Case], rng: random.Random) -> Prompt:
    """Makes a prompt with a few random training tickets from each team as its examples."""
    tickets_of_team: dict[str, list[str]] = {}
    for case in train:
        tickets_of_team.setdefault(case.expected, []).append(case.input)

    examples = []
    for team, tickets in tickets_of_team.items():
        for ticket in rng.sample(tickets, EXAMPLES_PER_TEAM):
            examples.append((ticket, team))
    rng.shuffle(examples)
    return Prompt(instructions, examples)


def make_candidates(instructions: str, train: Sequence[Case]) -> list[Prompt]:
    """Returns the lesson's ten candidates. The fixed seed makes them the ones that were recorded."""
    rng = random.Random(0)
    return [propose(instructions, train, rng) for _ in range(CANDIDATES)]


def pass_table(runs: Sequence[Run]) -> list[list[bool]]:
    """Returns a row for each run, which says for each ticket whether it passed."""
    return [[result.passed for result in run.results] for run in runs]
