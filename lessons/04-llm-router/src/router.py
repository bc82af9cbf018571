"""A language model as the router, in four versions. Each fix comes from reading the dev failures."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from looplab import Model
from looplab.course import token_limit

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
REPLY_TOKENS = 20
model = Model(recordings=RECORDINGS, temperature=0)

TEAMS = ["billing", "tech", "account", "shipping", "returns", "sales"]
BARE_PROMPT = f"Route the support ticket to one team: {', '.join(TEAMS)}."
DESCRIPTIONS = {
    "billing": "charges, invoices, payments and refunds",
    "tech": "the app, the website or a machine not working",
    "account": "signing in, passwords, personal details and emails",
    "shipping": "where an order is, couriers and delivery",
    "returns": "sending things back, exchanges, damaged or wrong items and refunds",
    "sales": "questions before buying, advice and stock",
}
# These were written for the prompt. None of them is in the eval set.
EXAMPLES = [
    ("My box was due on Monday and has not come", "shipping"),
    ("You took the money twice", "billing"),
    ("Which grinder is best for espresso?", "sales"),
    ("The app closes when I open it", "tech"),
    ("The jug came cracked, I want to swap it", "returns"),
    ("I can't remember my password", "account"),
    ("Can I get an invoice for May?", "billing"),
    ("Do you have the black scales in stock?", "sales"),
    ("Stop sending me the newsletter", "account"),
    ("How do I send this back?", "returns"),
    ("The machine drips and makes a noise", "tech"),
    ("The courier left it at the wrong door", "shipping"),
]
SCHEMA = {
    "type": "object",
    "properties": {"team": {"type": "string", "enum": TEAMS}},
    "required": ["team"],
    "additionalProperties": False,
}
REFUND_RULE = {
    "billing": "charges, invoices, payments, and refunds when nothing was sent back",
    "returns": (
        "sending things back, exchanges, damaged or wrong items, and refunds for things that were sent back"
    ),
}
REFUND_EXAMPLES = [
    ("I mailed the kettle back to you, where is my refund?", "returns"),
    ("Please refund the delivery fee", "billing"),
]
SENT_BACK = re.compile(r"returned|sent .*back")


def question(ticket: str) -> str:
    """Quotes the ticket and asks about it, so that the model does not answer the customer."""
    return f'Ticket: "{ticket}"\nWhich team? Answer in one word.'


def read_team(reply: str) -> str:
    """Returns the first team that the reply names."""
    for word in re.findall(r"[a-z]+", reply.lower()):
        if word in TEAMS:
            return str(word)
    return "no team"


def describe(descriptions: Mapping[str, str]) -> str:
    """Makes a system prompt that says what each team does."""
    lines = [f"Choose {team} for {work}." for team, work in descriptions.items()]
    return "\n".join(["Route the support ticket to one team.", *lines, "Reply with the team's name only."])


def ask_with_examples(
    ticket: str, descriptions: Mapping[str, str], examples: Sequence[tuple[str, str]], model: Model = model
) -> str:
    """Routes a ticket with few-shot examples and structured output."""
    messages = [{"role": "system", "content": describe(descriptions)}]
    for text, team in examples:
        messages.append({"role": "user", "content": question(text)})
        messages.append({"role": "assistant", "content": json.dumps({"team": team})})
    messages.append({"role": "user", "content": question(ticket)})
    reply = model.chat(messages, schema=SCHEMA, **token_limit(model, REPLY_TOKENS))
    return str(reply.json()["team"])


def v1(ticket: str, model: Model = model) -> str:
    """Routes with the bare prompt, which only lists the teams."""
    reply = model.ask(question(ticket), system=BARE_PROMPT, **token_limit(model, REPLY_TOKENS))
    return read_team(reply)


def v2(ticket: str, model: Model = model) -> str:
    """Routes with a prompt that describes each team."""
    reply = model.ask(question(ticket), system=describe(DESCRIPTIONS), **token_limit(model, REPLY_TOKENS))
    return read_team(reply)


def v3(ticket: str, model: Model = model) -> str:
    """Routes with the descriptions, twelve few-shot examples and structured output."""
    return ask_with_examples(ticket, DESCRIPTIONS, EXAMPLES, model)


def rule_in_prompt(ticket: str) -> str:
    """Routes as v3 does, with the refund rule in the descriptions and in two more examples.

    This fix did not work on the dev tickets about refunds, so it is not one of the versions.
    """
    return ask_with_examples(ticket, DESCRIPTIONS | REFUND_RULE, EXAMPLES + REFUND_EXAMPLES)


def v4(ticket: str, model: Model = model) -> str:
    """Routes as v3 does, and then applies the refund rule in code."""
    team = v3(ticket, model)
    if team == "billing" and SENT_BACK.search(ticket.lower()):
        return "returns"
    return team


VERSIONS = {"v1 bare prompt": v1, "v2 described teams": v2, "v3 few-shot": v3, "v4 refund rule": v4}
