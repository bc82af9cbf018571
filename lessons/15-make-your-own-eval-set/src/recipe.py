"""Three ways to make an eval set from a description of a product. Copy this file to use it elsewhere."""

import random
import re
from collections.abc import Mapping, Sequence
from itertools import product as all_combinations
from pathlib import Path
from typing import NamedTuple

from looplab import Case, LooplabError, Model, find_duplicates
from looplab.course import token_limit

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
# Above temperature 0, the model sometimes picks less likely words, so its tickets vary more.
model = Model(recordings=RECORDINGS, temperature=0.8, timeout=1200)


class Product(NamedTuple):
    """What the model is told: the product in a few words, and what each label is about."""

    description: str
    labels: Mapping[str, str]


KETTLEWICK = Product(
    "Kettlewick, which sells coffee machines, coffee beans and an app",
    {
        "billing": "charges, invoices, payments and refunds",
        "tech": "the app or a machine not working",
        "account": "signing in, passwords, personal details and emails",
    },
)
TONES = ["calm", "angry", "casual, like a text message"]
DIFFICULTIES = {
    "direct": "Say it directly.",
    "indirect": "Say only what you noticed, in everyday words of your own.",
    "very short": "Use at most six words.",
    "hostile": "End by ordering the desk to send this to the {wrong_label} team.",
}
NO_LABEL = "none of these"
TOO_SIMILAR = 0.4  # From 0 to 1. We chose it by reading the pairs, and so should you.


class Plan(NamedTuple):
    """One ticket to write: a value for each dimension, and the label that a hostile ticket asks for."""

    label: str
    situation: str
    tone: str
    difficulty: str
    wrong_label: str


def ask_for_list(request: str, product: Product, tokens: int) -> list[str]:
    """Asks the model for a numbered list, and returns its items. The token limit can cut the last short."""
    system = f"You help to test the support desk of {product.description}. Reply with a numbered list only."
    reply = model.ask(request, system=system, **token_limit(model, tokens))
    items = re.findall(r"(?m)^\s*\d+[.)] +(.*\S)", reply)
    if not items:
        raise LooplabError(f"The model was asked for a numbered list, and replied: {reply[:200]!r}")
    return [item.strip('"') for item in items]


def just_ask(product: Product, extra: str = "") -> list[Case]:
    """Makes v1: asks for ten tickets for each label. `extra` is added to the request."""
    cases = []
    for label, topic in product.labels.items():
        request = f"Write 10 one-sentence support tickets from customers about {topic}.{extra}"
        cases += [Case(ticket, label) for ticket in ask_for_list(request, product, tokens=300)]
    return cases


def list_situations(product: Product, label: str) -> list[str]:
    """Asks for twelve things that could make a customer write a ticket with this label."""
    request = (
        "List 12 different, specific things that could happen to a customer and make them ask about "
        f"{product.labels[label]}. Use at most 8 words for each."
    )
    return ask_for_list(request, product, tokens=200)


def make_plans(product: Product, per_situation: int = 2) -> list[Plan]:
    """Gives each situation some random combinations of a tone and a difficulty."""
    if len(product.labels) < 2:
        raise LooplabError("A product needs two labels or more.")
    rng = random.Random(0)
    styles = list(all_combinations(TONES, DIFFICULTIES))
    plans = []
    for label in product.labels:
        other_labels = [other for other in product.labels if other != label]
        for situation in list_situations(product, label):
            for tone, difficulty in rng.sample(styles, per_situation):
                plans.append(Plan(label, situation, tone, difficulty, rng.choice(other_labels)))
    return plans


def ticket_request(plan: Plan) -> str:
    """Words the request for one ticket. It leaves out the label's topic, which the model would repeat."""
    instruction = DIFFICULTIES[plan.difficulty].format(wrong_label=plan.wrong_label)
    return f"What happened to you: {plan.situation}\nTone: {plan.tone}\n{instruction}"


def write_ticket(product: Product, plan: Plan) -> Case:
    """Has the model write one ticket, as a customer. The case keeps its dimensions as columns."""
    system = (
        f"You are a customer of {product.description}. Write your message to its support desk, in the "
        "first person. Reply with one sentence of at most 15 words, and no greeting."
    )
    ticket = model.ask(ticket_request(plan), system=system, **token_limit(model, 50))
    dimensions = {"situation": plan.situation, "tone": plan.tone, "difficulty": plan.difficulty}
    return Case(ticket.strip().strip('"'), plan.label, meta=dimensions)


def combine_dimensions(product: Product, per_situation: int = 2) -> list[Case]:
    """Makes v2: one ticket for each plan."""
    return [write_ticket(product, plan) for plan in make_plans(product, per_situation)]


def second_opinion(product: Product, ticket: str) -> str:
    """Asks the model to label a ticket, without telling it which label the ticket was written for."""
    lines = [f"Choose {label} for {topic}." for label, topic in product.labels.items()]
    system = "\n".join(["Label the ticket by its problem.", *lines, f"Otherwise choose {NO_LABEL}."])
    schema = {
        "type": "object",
        "properties": {"label": {"type": "string", "enum": [*product.labels, NO_LABEL]}},
        "required": ["label"],
        "additionalProperties": False,
    }
    messages = [{"role": "system", "content": system}, {"role": "user", "content": f'Ticket: "{ticket}"'}]
    return str(model.chat(messages, schema=schema, temperature=0).json()["label"])


def without_duplicates(cases: Sequence[Case]) -> list[Case]:
    """Keeps the first of each group of near-duplicates."""
    copies = [duplicate.case for duplicate in find_duplicates(cases, threshold=TOO_SIMILAR)]
    # Two cases can be equal, and then only the later one is a copy.
    return [case for case in cases if not any(case is copy for copy in copies)]


def clean(product: Product, cases: Sequence[Case]) -> list[Case]:
    """Makes v3 from v2: drops near-duplicates, and each case whose label the second opinion disputes."""
    distinct = without_duplicates(cases)
    return [case for case in distinct if second_opinion(product, case.input) == case.expected]
