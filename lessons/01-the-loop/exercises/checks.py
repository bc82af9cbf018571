"""Checks for lesson 01. Each tries the answer out, so any right answer passes."""

import io
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from src.router import V1, V3, V5, Rules, route

from looplab import Case, load_cases
from looplab.course import a_list, agrees_with, exercise, require

DATA = Path(__file__).resolve().parent.parent / "data"
OPENING, HARDER = load_cases(DATA / "opening.csv"), load_cases(DATA / "harder.csv")
TRIES = 60

Tickets = list[tuple[str, str]]


def random_rules(rng: random.Random) -> Rules:
    """Returns rules with the teams in a random order, and two of v5's keywords for each."""
    teams = rng.sample(list(V5), k=len(V5))
    return {team: rng.sample(V5[team], k=2) for team in teams}


@partial(exercise, needs_return=False)
def prints_failures(print_failures: Callable[[Rules, Sequence[Case]], object]) -> str:
    """Checks exercise 1. The answer prints, so this compares its printed text with the true failures."""
    rng = random.Random(0)
    inputs: list[tuple[Rules, list[Case]]] = [(V1, list(OPENING)), (V3, list(HARDER))]
    inputs += [(random_rules(rng), rng.sample(HARDER, k=10)) for _ in range(TRIES)]
    for rules, cases in inputs:
        with redirect_stdout(io.StringIO()) as screen:
            returned = print_failures(rules, cases)
        printed = screen.getvalue().replace("\\'", "'")  # A printed list may write an apostrophe as \'.
        require(printed.strip() or not returned, "You returned something, and printed nothing. Call print().")
        for case in cases:
            team = route(case.input, rules)
            facts = f"With rules={rules}, “{case.input}” goes to {team}, and it belongs to {case.expected}."
            if team == case.expected:
                require(case.input not in printed, f"{facts} So it passes, but you printed it.")
            else:
                require(case.input in printed, f"{facts} So it fails, but you did not print it.")
    return "You read this list to choose your next fix."


@exercise
def eleventh_ticket(eleven: Sequence[Case], v3_holds: bool) -> str:
    """Checks exercise 2."""
    require(eleven is not None, "append() changes a list and returns None. Write [*opening, new_case].")
    require(not isinstance(eleven, Case), "That is one case. Make a list: [*opening, new_case].")
    require(all(isinstance(case, Case) for case in eleven), "Each ticket must be a Case(input, expected).")
    added = [case for case in eleven if case.input not in {old.input for old in OPENING}]
    require(len(eleven) == 11 and len(added) == 1, "Keep the ten opening tickets, and add one more.")
    require("charged but no invoice" in added[0].input.lower(), "Add the text “charged but no invoice”.")
    require(
        str(added[0].expected).strip().lower() == "billing",
        "The expected team is the one that should get the ticket. Who handles charges?",
    )
    holds = route(added[0].input, V3) == "billing"
    require(v3_holds == holds, "Run it and see: evaluate(router(v3), eleven). Then answer True or False.")
    return "Both of its keywords point to billing, so their order cannot matter here."


@exercise
def which_team_wins(winner: str, swapped: Rules) -> str:
    """Checks exercise 3."""
    ticket = "error in my invoice"
    require(str(winner).strip().lower() in V3, "winner is the name of one of v3's teams, in quotes.")
    require(
        str(winner).strip().lower() == route(ticket, V3),
        f"v3 does not pick {str(winner).strip()}. route() loops over the teams. Which does it try first?",
    )
    require(isinstance(swapped, dict), "swapped should be a dict of rules, like v3.")
    require(
        {team: set(words) for team, words in swapped.items()} == {team: set(V3[team]) for team in V3},
        "Keep v3's teams and keywords as they are. Something else decides which team wins.",
    )
    require(route(ticket, swapped) == "tech", "With swapped, the same team still wins. Which is tried first?")
    return "The first team in the rules that has a match wins, wherever its word is in the text."


def regressions(old_rules: Rules, new_rules: Rules, tickets: Tickets) -> list[str]:
    """The reference solution of exercise 4."""
    passed_before = [(text, team) for text, team in tickets if route(text, old_rules) == team]
    return [text for text, team in passed_before if route(text, new_rules) != team]


def changes_of_rules() -> Iterator[tuple[Rules, Rules, Tickets]]:
    """Yields old rules, new rules and tickets. There are more tickets each time."""
    rng = random.Random(0)
    tickets = [(case.input, case.expected) for case in [*OPENING, *HARDER]]
    for attempt in range(TRIES):
        size = 1 + attempt // 3
        yield random_rules(rng), random_rules(rng), rng.sample(tickets, k=size)


def same_texts(given: Any, wanted: list[str]) -> bool:
    """Says whether two lists hold the same texts, in any order."""
    return sorted(a_list(given, "the tickets' texts"), key=str) == sorted(wanted)


@exercise
def finds_regressions(find_regressions: Callable[[Rules, Rules, Tickets], list[str]]) -> str:
    """Checks exercise 4."""
    agrees_with(regressions, find_regressions, changes_of_rules(), same_texts)
    return "A gate calls this function, and lets a change ship only if the list is empty."
