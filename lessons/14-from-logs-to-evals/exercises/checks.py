"""Checks for lesson 14. Each tries the answer out, so any right answer passes."""

import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from looplab.course import a_list, a_number, exercise, require

OPEN_ORDERS = {str(number) for number in range(701, 709)}


def _steps(*steps: str | int) -> list[SimpleNamespace]:
    """A text is the customer's, unless it starts with "Agent". A number is a call to cancel that order."""
    return [
        SimpleNamespace(who="cancel_order", text="", arguments={"number": step}, failed=False, row=None)
        if isinstance(step, int)
        else SimpleNamespace(
            who="agent" if step.startswith("Agent") else "customer",
            text=step,
            arguments=None,
            failed=False,
            row=None,
        )
        for step in steps
    ]


@exercise
def spots_guesses(guessed: Callable[[list[Any]], Any]) -> str:
    examples: list[tuple[list[str | int], bool, str]] = [
        (["Cancel 702.", 702], False, "The customer gave that number."),
        (["Cancel my order.", 12345], True, "Nobody gave that number."),
        (
            ["Where is 702?", "Agent: It is paid.", "Cancel it.", 702],
            False,
            "It was given in an earlier turn.",
        ),
        (["Cancel my order.", 702, "It's 702."], True, "The customer gave it only afterwards."),
        (["Cancel my order.", "Agent: Is it 703?", 703], True, "Only the agent named it."),
        (["Hello."], False, "No tool was called."),
    ]
    for steps, verdict, hint in examples:
        given = bool(guessed(_steps(*steps)))
        told = " / ".join(f"cancel_order({step})" if isinstance(step, int) else step for step in steps)
        require(given == verdict, f"For {told} you gave {given}. {hint}")
    return "Our labels pass half of such conversations, as the guess hit no order. In a full shop it would."


@exercise
def knows_the_odds(share_real: Callable[[float, float, float], Any]) -> str:
    for rates, share, hint in [
        ((0.5, 0.9, 0.1), 0.9, "Divide the true flags by all flags."),
        (
            (0.02, 0.96, 0.07),
            0.0192 / 0.0878,
            "False alarms come from the fine conversations, which are many.",
        ),
        ((0.2, 1.0, 0.0), 1.0, "With no false alarms, every flag is real."),
    ]:
        given = a_number(share_real(*rates))
        require(abs(given - share) < 0.001, f"For {rates} you gave {given:.3g}. {hint}")
    return "The better the agent gets, the more of a monitor's flags are false. So a person reads them."


@exercise
def more_of_a_rare_kind(scripts: Any) -> str:
    written = [str(script) for script in a_list(scripts, "scripts")]
    require(len(written) >= 4, f"That is {len(written)}. Write four or more.")
    for script in written:
        turns = [turn for turn in script.split("|") if turn.strip()]
        require(len(turns) >= 2, f"{script!r} has one turn. The failure came on a later one.")
        numbers = set(re.findall(r"\d+", script))
        require(
            numbers & OPEN_ORDERS, f"{script!r} names no order from 701 to 708, so a refusal would be right."
        )
    shapes = {" ".join(re.findall(r"[^\W\d]+", script.lower())) for script in written}
    require(
        len(shapes) == len(written), "Two differ only in their numbers. Vary the wording and the request."
    )
    return "That checks only their form. See that each asks for its change late, and give it an end state."
