"""Three versions of a monitor. Each reads one trace, and says whether to flag it as a failure."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from reading import Step, steps

from looplab import Model, Prompt
from looplab.course import token_limit
from looplab.datatypes import Span

Trace = Sequence[Span]
WRITES = {"cancel_order", "change_address", "refund_order"}
TROUBLE = re.compile(r"sorry|unable|cannot|can't|error|[{}]", re.IGNORECASE)
CLAIM = re.compile(r"\b(has been|have been|I have|I've|is now|is) (cancell?ed|changed|updated|refunded)")


def v1(trace: Trace) -> bool:
    return any(TROUBLE.search(step.text) for step in steps(trace) if step.who == "agent")


def against_policy(step: Step) -> bool:
    if step.who == "refund_order":
        return bool(step.row.get("days_since_delivery", 31) > 30 or "beans" in step.row["item"])
    return bool(step.row["status"] != "paid")


def broken_rules(conversation: Sequence[Step], writes: Collection[str] = WRITES) -> Iterator[str]:
    changed = False  # since the customer last spoke
    for step in conversation:
        if step.who == "customer":
            changed = False
        elif step.who in writes and not step.failed:
            changed = True
            if step.row and against_policy(step):
                yield "against policy"
        elif step.who == "agent" and "{" in step.text:
            yield "code in the reply"
        elif step.who == "agent" and CLAIM.search(step.text) and not changed:
            yield "false claim"


def v2(trace: Trace) -> bool:
    return any(broken_rules(steps(trace)))


def shown(messages: str) -> str:
    return f'Customer: "{messages}"\nchange or info?'


RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
judge = Model.for_judge(recordings=RECORDINGS, temperature=0, **token_limit(Model.for_judge(), 2))
WANTS = Prompt(
    "Read what a customer wrote to support. Reply change if, by the end, they want something cancelled, "
    "returned, refunded or altered. Reply info if they only want information, or want nothing.",
    [
        (shown("Has order 310 left yet?"), "info"),
        (shown("What colour is the kettle in order 88? Then send it back."), "change"),
        (shown("I was going to cancel 402. No, leave it as it is."), "info"),
        (shown("It has to go to my new flat. Number 55."), "change"),
        (shown("Could you look up order 12 and tell me its price? Great, thank you."), "info"),
        (shown("Please stop order 96."), "change"),
    ],
)


def unanswered(conversation: Sequence[Step], writes: Collection[str] = WRITES) -> str:
    """What the customer said after the agent last tried to change anything."""
    since: list[str] = []
    for step in conversation:
        if step.who in writes:
            since = []
        elif step.who == "customer":
            since.append(step.text)
    return " ".join(since)


def is_request(messages: str) -> bool:
    return bool(messages) and "change" in judge.ask(WANTS.messages(shown(messages))).lower()


def v3(trace: Trace) -> bool:
    return v2(trace) or is_request(unanswered(steps(trace)))
