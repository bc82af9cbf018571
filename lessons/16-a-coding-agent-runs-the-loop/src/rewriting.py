"""The agent of v4, which may replace the whole of `route`."""

from collections.abc import Sequence

from looplab.course import token_limit

from .agent import SYSTEM_PROMPT, model
from .editing import function_of
from .measuring import BrokenRouter, measure

TASK = """Rewrite the function route(text) of a coffee machine shop. It returns a ticket's team, \
or "other" if it is unsure. Keyword lists did not work.

Goal: the highest score on new tickets, which you cannot see. \
The right team scores +1, a wrong team -1, and "other" 0.

You may use these global names, which already exist:
- embed(text): a unit numpy vector for one text. Texts with similar meanings have a high dot product.
- VECTORS: a numpy array of shape (150, 384). Row i is the vector of labelled ticket i.
- LABELS: a list of 150 strings. LABELS[i] is the team of labelled ticket i.
- np: numpy. There are no other packages.

Start with `def route(text):`, and write at most 12 lines."""
NEXT_TRY = "Write a new route that scores higher. Fix the error if there is one. If not, change the method."
# We wrote this hint after we saw that the agent was stuck. It takes the place of VECTORS and LABELS.
HINT = """- TEAM_VECTORS: a dict from each team's name to a numpy array of shape (25, 384), \
the vectors of its labelled tickets. Hint: choose the team with the highest average similarity to the text.
"""
TASK_WITH_HINT = TASK[: TASK.index("- VECTORS")] + HINT + TASK[TASK.index("- np") :]
ROUNDS_WITHOUT_HINT = 4
# We wrote this one after it made the same error twice.
SECOND_HINT = "Fix the error. Hint: each array has 25 rows, so take the mean of its rows first."
ROUNDS_WITHOUT_SECOND_HINT = 6


def feedback_on(router: str) -> str:
    """What the agent learns about one try: its error, or its totals on the validation tickets."""
    try:
        tally = measure(router).validation
    except BrokenRouter as problem:
        return f"Error: {problem}"
    return f"Score {tally.right - tally.wrong} of {len(tally.cases)}: {tally}."


def rewrite_route(earlier: Sequence[str]) -> str:
    """Shows the agent the task and how its earlier tries did, and returns the `route` in its reply."""
    task, shown, temperature = TASK, earlier, 0.8  # Some randomness, so that it does not repeat its last try.
    if len(earlier) >= ROUNDS_WITHOUT_HINT:  # The tries before the hint are left out, or it would copy them.
        task, shown, temperature = TASK_WITH_HINT, earlier[ROUNDS_WITHOUT_HINT:], 0
    request = NEXT_TRY
    if len(earlier) >= ROUNDS_WITHOUT_SECOND_HINT:
        shown, request = earlier[-1:], SECOND_HINT
    if shown:
        tries = [f"Your try {n}:\n{code}\n{feedback_on(code)}" for n, code in enumerate(shown, 1)]
        task = "\n\n".join([task, *tries, request])
    options = {"temperature": temperature, "seed": len(earlier), **token_limit(model, 200)}
    return function_of(model.ask(task, system=SYSTEM_PROMPT, **options), "route")
