"""Checks for lesson 14. Each tries the answer out, so any right answer passes."""

import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from looplab.course import agrees_with, exercise

TRIES = 600
CHANGING_TOOLS = ["cancel_order", "refund_order", "change_address"]


class Step(NamedTuple):
    """A step with the same fields as those of src/reading.py, and a short form for hints."""

    who: str
    text: str
    arguments: Any = None
    failed: bool = False
    row: Any = None

    def __repr__(self) -> str:
        if self.arguments is None:
            return f"{self.who}: {self.text!r}"
        given = ", ".join(repr(value) for value in self.arguments.values())
        return f"{self.who}({given}) failed" if self.failed else f"{self.who}({given})"


def _random_step(rng: random.Random) -> Step:
    who = rng.choice(["customer", "agent", "get_order", *CHANGING_TOOLS, *CHANGING_TOOLS])
    if who in ("customer", "agent"):
        return Step(who, "OK.")
    arguments: dict[str, Any] = {"number": rng.choice([701, 702])}
    if who == "change_address":
        arguments["address"] = rng.choice(["2 Mill Road", "3 Mill Road"])
    failed = rng.random() < 0.2
    return Step(who, "Error." if failed else "Done.", arguments, failed)


def _conversations() -> Iterator[tuple[list[Step]]]:
    rng = random.Random(0)
    for length in sorted(rng.randint(1, 6) for _ in range(TRIES)):
        yield ([_random_step(rng) for _ in range(length)],)


@exercise
def spots_repeats(repeats_a_change: Callable[[list[Step]], Any]) -> str:
    def reference(conversation: list[Step]) -> bool:
        changes = [
            (one.who, one.arguments) for one in conversation if one.who in CHANGING_TOOLS and not one.failed
        ]
        return any(changes.count(change) > 1 for change in changes)

    agrees_with(reference, repeats_a_change, _conversations(), lambda given, wanted: bool(given) == wanted)
    return "The end state looks the same after one refund or two. Only the trace shows the difference."


@exercise
def predicts_precision(expected_precision: Callable[[float, float, float], Any]) -> str:
    def reference(failure_rate: float, recall: float, false_alarm_rate: float) -> float:
        real_flags = failure_rate * recall
        false_alarms = (1 - failure_rate) * false_alarm_rate
        return real_flags / (real_flags + false_alarms)

    rng = random.Random(0)
    rates = [(0.5, 0.9, 0.1), (0.2, 1.0, 0.25)]
    rates += [
        (rng.randint(1, 99) / 100, rng.randint(1, 99) / 100, rng.randint(1, 99) / 100) for _ in range(50)
    ]
    agrees_with(reference, expected_precision, rates)
    return (
        "The better your agent gets, the more of a monitor's flags are false alarms. So a person reads them."
    )
