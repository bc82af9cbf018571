"""A small routing task from Banking77: five intents that are picked at random, and five fixed routers."""

import random
from collections.abc import Sequence
from functools import partial

from recipe import Product
from routers import Router, train_classifier

from looplab import Case, public_data

INTENTS = 5
EXAMPLES_PER_INTENT = [1, 3, 10, 30]


def load_requests(split: str) -> list[Case]:
    """Returns people's requests for the five intents, with each intent's name in plain words."""
    requests = public_data.banking77(split)
    chosen = random.Random(0).sample(sorted({case.expected for case in requests}), INTENTS)
    kept = [case for case in requests if case.expected in chosen]
    return [Case(case.input, case.expected.replace("_", " ").lower()) for case in kept]


def describe_bank(requests: Sequence[Case]) -> Product:
    """Describes the bank to the model. It is told the names of the intents, and sees no request."""
    names = sorted({case.expected for case in requests})
    return Product("a bank with an app and payment cards", {name: name for name in names})


def route_by_name(text: str, names: Sequence[str]) -> str:
    """Returns the intent with the largest share of its name's words in the text, or "other" if none has."""
    shares = {name: sum(word in text.lower() for word in name.split()) / len(name.split()) for name in names}
    best = max(names, key=lambda name: shares[name])
    return best if shares[best] else "other"


def bank_routers(training: Sequence[Case]) -> dict[str, Router]:
    """Returns a keyword router, and word classifiers that learn from more and more of people's requests."""
    names = sorted({case.expected for case in training})
    shuffled = random.Random(0).sample(list(training), len(training))
    routers: dict[str, Router] = {"intent names": partial(route_by_name, names=names)}
    for count in EXAMPLES_PER_INTENT:
        examples = []
        for name in names:
            examples += [case for case in shuffled if case.expected == name][:count]
        routers[f"classifier, {count} per intent"] = train_classifier(examples, on_letters=False)
    return routers
