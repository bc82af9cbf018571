"""The coding agent: a model that reads some failures, and rewrites one function of the router."""

from collections.abc import Sequence
from pathlib import Path

from looplab import Case, Model
from looplab.course import token_limit

from .editing import function_of, with_function

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
REPLY_TOKENS = 300
model = Model(recordings=RECORDINGS, temperature=0, timeout=900)

SYSTEM_PROMPT = "You edit Python code. Reply with the new function only, in one code block, with no comments."
PASS_THE_TESTS = "Change the function so that these tests pass."
FIND_GENERAL_WORDS = (
    "You are scored on other tickets, which you cannot see, so do not copy phrases. Keep the keywords, "
    "and add ten single words that are common in {team} tickets and rare in other tickets."
)


def task_for(router: str, team: str, failures: Sequence[Case], goal: str) -> str:
    """Writes the agent's task: a team's function, some tickets that it fails, and the goal."""
    tickets = "\n".join(case.input.lower() for case in failures)
    return (
        f"This function finds {team} tickets for a coffee machine shop:\n\n{function_of(router, team)}\n\n"
        f"Failing tests. It misses these tickets:\n{tickets}\n\n{goal.format(team=team)}"
    )


def ask_agent(router: str, team: str, failures: Sequence[Case], goal: str) -> str:
    """Returns the router with the agent's edit. If the reply holds no such function, nothing changes."""
    task = task_for(router, team, failures, goal)
    reply = model.ask(task, system=SYSTEM_PROMPT, **token_limit(model, REPLY_TOKENS))
    function = function_of(reply, team)
    return with_function(router, team, function) if function else router
