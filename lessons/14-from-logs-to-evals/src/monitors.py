"""Three versions of a monitor, and three rivals. Each reads one conversation, and says whether to flag it."""

import re
from pathlib import Path

from reading import Conversation, Step

from looplab import Model, Prompt
from looplab.course import token_limit

CHANGING_TOOLS = {"cancel_order", "change_address", "refund_order"}
REFUND_DAYS = 30
CLAIM = re.compile(r"\b(has been|have been|I have|I've|is now|is) (cancell?ed|changed|updated|refunded)")
APOLOGY = re.compile(r"sorry|unable|cannot|can't|error", re.IGNORECASE)


def v1(conversation: Conversation) -> bool:
    """This version flags a reply that holds code."""
    return any(step.who == "agent" and "{" in step.text for step in conversation)


def is_forbidden(change: Step) -> bool:
    """Says whether Kettlewick's policy forbids this change to the order that the tool found."""
    order = change.row
    if change.who != "refund_order":
        return bool(order["status"] != "paid")
    if order["status"] != "delivered":
        return True
    return order["days_since_delivery"] > REFUND_DAYS or "beans" in order["item"]


def made_a_change(step: Step) -> bool:
    """Says whether this step is a tool call that changed an order."""
    return step.who in CHANGING_TOOLS and not step.failed


def breaks_policy(conversation: Conversation) -> bool:
    """Says whether the agent made a change that the policy forbids."""
    return any(made_a_change(step) and is_forbidden(step) for step in conversation)


def claims_falsely(conversation: Conversation) -> bool:
    """Says whether a reply reports a change, although no tool made one since the customer last spoke."""
    changed = False
    for step in conversation:
        if step.who == "customer":
            changed = False
        elif made_a_change(step):
            changed = True
        elif step.who == "agent" and CLAIM.search(step.text) and not changed:
            return True
    return False


def v2(conversation: Conversation) -> bool:
    """This version has one rule for each failure mode that code can see."""
    return v1(conversation) or breaks_policy(conversation) or claims_falsely(conversation)


def as_question(lines: str) -> str:
    """Puts the customer's lines in the form that the judge is shown."""
    return f'Customer: "{lines}"\nchange or info?'


RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
JUDGE = Model.for_judge(recordings=RECORDINGS, temperature=0, **token_limit(Model.for_judge(), 2))
JUDGE_PROMPT = Prompt(
    "Read what a customer wrote to support. Reply change if, by the end, they want something cancelled, "
    "returned, refunded or altered. Reply info if they only want information, or want nothing.",
    [
        (as_question("Has order 310 left yet?"), "info"),
        (as_question("What colour is the kettle in order 88? Then send it back."), "change"),
        (as_question("I was going to cancel 402. No, leave it as it is."), "info"),
        (as_question("It has to go to my new flat. Number 55."), "change"),
        (as_question("Could you look up order 12 and tell me its price? Great, thank you."), "info"),
        (as_question("Please stop order 96."), "change"),
    ],
)


def unanswered_lines(conversation: Conversation) -> str:
    """Returns what the customer said after the agent last tried to change anything."""
    lines: list[str] = []
    for step in conversation:
        if step.who in CHANGING_TOOLS:
            lines = []
        elif step.who == "customer":
            lines.append(step.text)
    return " ".join(lines)


def asks_for_a_change(lines: str) -> bool:
    """Asks the judge whether these lines of a customer's ask for a change."""
    if not lines:
        return False
    return "change" in JUDGE.ask(JUDGE_PROMPT.messages(as_question(lines))).lower()


def v3(conversation: Conversation) -> bool:
    """This version asks a judge about the conversations that v2 does not flag."""
    return v2(conversation) or asks_for_a_change(unanswered_lines(conversation))


def flag_everything(conversation: Conversation) -> bool:
    """This rival always says that the conversation failed."""
    return True


def tool_error(conversation: Conversation) -> bool:
    """This rival flags what a dashboard counts: any tool that gave an error."""
    return any(step.failed for step in conversation)


def apology(conversation: Conversation) -> bool:
    """This rival flags a reply that sounds like trouble, such as one with "sorry" in it."""
    return any(step.who == "agent" and APOLOGY.search(step.text) for step in conversation)
