"""The coding agent: a model that reads some failures, and rewrites the router one function at a time."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from looplab import Case, Model
from looplab.course import token_limit

from .editing import add_keywords, function_of
from .tickets import TEAMS, train

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
model = Model(recordings=RECORDINGS, temperature=0, timeout=1800)

BATCHES = 3  # A round shows a third of the train tickets, which keeps the prompts short.
EDIT_PROMPT = "You edit Python code. Reply with the new function only, in one code block, with no comments."
KEYWORD_PROMPT = "You choose keywords for a ticket router. Reply with words only, separated by commas."

Agent = Callable[[str, str, Sequence[str]], str]


def rewrite_function(router: str, team: str, tickets: Sequence[str]) -> str:
    """The agent of v1 to v3. It returns the team's new function, or nothing if its reply holds none."""
    failures = "\n".join(tickets)
    task = (
        f"This function finds {team} tickets for a coffee machine shop:\n\n{function_of(router, team)}\n\n"
        f"Failing tests. It misses these tickets:\n{failures}\n\n"
        "Change the function so that these tests pass."
    )
    return function_of(model.ask(task, system=EDIT_PROMPT, **token_limit(model, 300)), team)


def suggest_keywords(router: str, team: str, tickets: Sequence[str]) -> str:
    """The agent of v4. It only suggests words, and we add them to the team's function."""
    failures = "\n".join(tickets)
    task = (
        f"A coffee machine shop's router misses these {team} tickets:\n{failures}\n\n"
        "You are scored on other tickets, which you cannot see, so do not copy phrases. "
        f"List 25 short, everyday words that customers use in {team} tickets, and rarely in other tickets."
    )
    reply = model.ask(task, system=KEYWORD_PROMPT, **token_limit(model, 70))
    words = [word.strip(' ."') for word in re.split(r"[,\n]", reply.lower())]
    return function_of(add_keywords(router, team, [word for word in words if word]), team)


def ask_for_edits(agent: Agent, router: str, failures: Sequence[Case], round_number: int) -> dict[str, str]:
    """Asks for a new function for each team that has failures in this round's batch of train tickets."""
    replies = {}
    with ThreadPoolExecutor(len(TEAMS)) as pool:  # A live model can work on all the teams at once.
        for team in TEAMS:
            batch = [case for case in train if case.expected == team][round_number % BATCHES :: BATCHES]
            tickets = [case.input.lower() for case in batch if case in failures]
            if tickets:
                replies[team] = pool.submit(agent, router, team, tickets)
    return {team: reply.result() for team, reply in replies.items()}
