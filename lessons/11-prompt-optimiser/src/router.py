"""Lesson 04's ticket router, with a prompt that a program can change."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from looplab import Case, Model, Prompt, Run, evaluate, load_cases, split_cases
from looplab.course import token_limit

LESSON = Path(__file__).resolve().parent.parent
model = Model(recordings=LESSON / "recordings", temperature=0)

TEAMS = ["billing", "tech", "account", "shipping", "returns", "sales"]
VALIDATION_PER_TEAM = 5
BARE_PROMPT = Prompt(f"Route the support ticket to one team: {', '.join(TEAMS)}.")
INSTRUCTIONS = """\
Route the support ticket to one team.
Choose billing for charges, invoices, payments, and refunds when nothing was sent back.
Choose tech for the app, the website or a machine not working.
Choose account for signing in, passwords, personal details and emails.
Choose shipping for where an order is, couriers and delivery.
Choose returns for sending things back, exchanges, damaged or wrong items, \
and refunds for things that were sent back.
Choose sales for questions before buying, advice and stock.
Reply with the team's name only."""

# After few-shot examples, the reply is only a team's name, which is one token for the course's model.
TOKENS_WITH_EXAMPLES = 1
TOKENS_WITHOUT_EXAMPLES = 20


def load_tickets() -> tuple[list[Case], list[Case], list[Case]]:
    """Returns the training, validation and test tickets. The test tickets are the same as in lesson 04."""
    dev, test = split_cases(load_cases(LESSON / "data/tickets.csv"), test=0.6)
    train, validation = [], []
    for team in TEAMS:
        tickets = [case for case in dev if case.expected == team]
        train += tickets[:-VALIDATION_PER_TEAM]
        validation += tickets[-VALIDATION_PER_TEAM:]
    return train, validation, test


def question(ticket: str) -> str:
    """Quotes the ticket and asks about it, so that the model does not answer the customer."""
    return f'Ticket: "{ticket}"\nWhich team? Answer in one word.'


def read_team(reply: str) -> str:
    """Returns the first team that the reply names."""
    for word in re.findall(r"[a-z]+", reply.lower()):
        if word in TEAMS:
            return str(word)
    return "no team"


def route(prompt: Prompt, ticket: str) -> str:
    """Asks the model, with this prompt, which team should get the ticket."""
    tokens = TOKENS_WITH_EXAMPLES if prompt.examples else TOKENS_WITHOUT_EXAMPLES
    reply = model.ask(prompt.messages(ticket, question), **token_limit(model, tokens))
    return read_team(reply)


def run_prompt(prompt: Prompt, cases: Sequence[Case], name: str = "prompt") -> Run:
    """Evaluates the router with this prompt on the cases."""
    return evaluate(partial(route, prompt), cases, name=name, save=False)
