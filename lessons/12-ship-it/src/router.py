"""The router that is live, a change that the gate stops, and a change that ships."""

import json
import math
import re
from pathlib import Path

from looplab import Model
from looplab.course import token_limit

LESSON = Path(__file__).resolve().parent.parent
model = Model(recordings=LESSON / "recordings", temperature=0)

PROMPT = json.loads((LESSON / "data/prompt.json").read_bytes())  # Lesson 04's few-shot prompt and schema.
SENT_BACK = re.compile(r"returned|sent .*back")  # Lesson 04's refund rule.

KEYWORDS = {
    "billing": ["bill", "invoice", "instalment", "charge"],
    "shipping": ["driver", "courier", "carrier", "time slot", "been sent"],
    "returns": ["return", "change", "cracked", "you sent", "only need"],
    "sales": ["before ordering"],
}

TAKEOVER_INSTRUCTIONS = (
    "Answer yes or no. Answer yes only if the ticket shows that another person has got into the account."
)
TAKEOVER_THRESHOLD = 0.95  # Chosen on the gate's cases.
LIKELIEST_TOKENS = 5
# These were written for the prompt. None of them is in an eval set.
TAKEOVER_EXAMPLES = [
    ("My details were altered, and not by me", "yes"),
    ("You took the money twice", "no"),
    ("I see purchases that I know nothing about", "yes"),
    ("My parcel went to the wrong house", "no"),
    ("An unknown person added their phone number to my plan", "yes"),
    ("The parcel was missing from the pick-up point", "no"),
]
# For the simple rival. They come from the takeover tickets among the gate's cases.
TAKEOVER_KEYWORDS = ["someone", "somebody", "stranger", "wasn't me", "did not"]


def routing_messages(ticket: str) -> list[dict[str, str]]:
    """Returns lesson 04's few-shot prompt, followed by this ticket."""
    question = f'Ticket: "{ticket}"\nWhich team? Answer in one word.'
    return [*PROMPT["messages"], {"role": "user", "content": question}]


def apply_refund_rule(ticket: str, team: str) -> str:
    """Moves a ticket from billing to returns if the customer has sent something back."""
    if team == "billing" and SENT_BACK.search(ticket.lower()):
        return "returns"
    return team


def v1(ticket: str) -> str:
    """Routes as lesson 04's last version does, with a few-shot prompt and then the refund rule."""
    reply = model.chat(routing_messages(ticket), schema=PROMPT["schema"], **token_limit(model, 20))
    return apply_refund_rule(ticket, reply.json()["team"])


def v2(ticket: str) -> str:
    """Routes by keywords, and asks v1 only if no keyword matches."""
    for team, keywords in KEYWORDS.items():
        if any(keyword in ticket.lower() for keyword in keywords):
            return team
    return v1(ticket)


def _takeover_question(ticket: str) -> dict[str, str]:
    question = f'Ticket: "{ticket}"\nIs another person using this customer\'s account?'
    return {"role": "user", "content": question}


def takeover_probability(ticket: str) -> float:
    """Asks the model whether the ticket reports an account takeover, and returns its probability of "yes"."""
    messages = [{"role": "system", "content": TAKEOVER_INSTRUCTIONS}]
    for text, answer in TAKEOVER_EXAMPLES:
        messages += [_takeover_question(text), {"role": "assistant", "content": answer}]
    messages.append(_takeover_question(ticket))
    reply = model.chat(messages, logprobs=LIKELIEST_TOKENS, **token_limit(model, 1))
    if not reply.logprobs:
        raise ValueError("The takeover check needs a model that gives logprobs, and this one gave none.")
    probability = 0.0
    for token, logprob in reply.logprobs[0]["top"].items():  # A logprob is the logarithm of a probability.
        if token.strip().lower() == "yes":
            probability += math.exp(logprob)
    return probability


def v3(ticket: str) -> str:
    """Routes as v1 does, but sends a ticket to the account team if it very probably reports a takeover."""
    team = v1(ticket)
    if team != "account" and takeover_probability(ticket) > TAKEOVER_THRESHOLD:
        return "account"
    return team


def keyword_rival(ticket: str) -> str:
    """Routes as v3 does, but looks for takeovers with keywords and not with the model."""
    if any(keyword in ticket.lower() for keyword in TAKEOVER_KEYWORDS):
        return "account"
    return v1(ticket)
