"""The coding agent: a model that reads some failures, and rewrites the router one function at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from looplab import Case, Model
from looplab.course import token_limit

from .editing import function_of
from .tickets import TEAMS, train

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
model = Model(recordings=RECORDINGS, temperature=0, timeout=1800)

BATCHES = 3  # A round shows a third of the train tickets, which keeps the prompts short.
SYSTEM_PROMPT = "You edit Python code. Reply with the new function only, in one code block, with no comments."
GOAL = "Change the function so that these tests pass."

Agent = Callable[[str, str, Sequence[str]], str]


def task_for(router: str, team: str, tickets: Sequence[str]) -> str:
    """Writes the agent's task: a team's function, some tickets that it misses, and the goal."""
    failures = "\n".join(tickets)
    return (
        f"This function finds {team} tickets for a coffee machine shop:\n\n{function_of(router, team)}\n\n"
        f"Failing tests. It misses these tickets:\n{failures}\n\n{GOAL}"
    )


def rewrite_function(router: str, team: str, tickets: Sequence[str]) -> str:
    """The agent of v1 to v3. It returns the team's new function, or nothing if its reply holds none."""
    task = task_for(router, team, tickets)
    return function_of(model.ask(task, system=SYSTEM_PROMPT, **token_limit(model, 300)), team)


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
