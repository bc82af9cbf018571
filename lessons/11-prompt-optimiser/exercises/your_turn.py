"""Lesson 11's "Your turn": find the best candidate with fewer model calls."""

from src.budget import BUDGET, Passes, SmallSearches, best_within_budget
from src.router import INSTRUCTIONS, load_tickets, run_prompt
from src.search import make_candidates, pass_table

from looplab.course import Target, YourTurn

DEV_PROBLEMS = range(100)
SEALED_PROBLEMS = range(1000, 1200)


def equal_shares(candidates: list[int], tickets: list[int], passes: Passes) -> int:
    """The starter runs every candidate on the same first tickets, until the budget is used up."""
    affordable = tickets[: BUDGET // len(candidates)]
    return max(candidates, key=lambda candidate: sum(passes(candidate, ticket) for ticket in affordable))


train, validation, _ = load_tickets()
runs = [run_prompt(prompt, validation) for prompt in make_candidates(INSTRUCTIONS, train)]
searches = SmallSearches(pass_table(runs))

turn = YourTurn(
    equal_shares,
    dev=searches.cases(DEV_PROBLEMS),
    test=searches.cases(SEALED_PROBLEMS),
    targets=[Target("best candidate found within the budget", 0.85)],
    remark="You found the same winners with fewer calls. Their scores still need a test set.",
    build=searches.solving_with,
    scorers=[best_within_budget],
)
