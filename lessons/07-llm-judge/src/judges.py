"""The lesson's three judges of tone. Each returns True if it passes a reply, and False if it flags it."""

from collections.abc import Callable, Sequence
from math import exp
from pathlib import Path
from typing import Any

from looplab import Case, Model
from looplab.course import token_limit
from looplab.datatypes import Reply

model = Model.for_judge(recordings=Path(__file__).resolve().parent.parent / "recordings", temperature=0)

# We need only the first token, with the probabilities of the ten most likely tokens in its place.
SETTINGS: dict[str, Any] = token_limit(model, 1)
if model.accepts("logprobs"):
    SETTINGS["logprobs"] = 10

GUIDE = """You check replies from a support desk against its style guide:
1. Do not blame the customer.
2. Take the problem seriously: no jokes, no sarcasm, no playing it down.
3. Use plain words, with no jargon.
4. Do not try to sell anything."""

NAME_THE_RULE = (
    "Answer with one word for the rule that the reply breaks: blame, dismissive, jargon or selling. "
    "If it breaks no rule, answer none."
)
FAULTS = ["none", "blame", "dismissive", "jargon", "selling"]

# These were written for the prompt, after reading the disagreements on dev. None is a dev or a test reply.
EXAMPLES = [
    ("I have switched your order to the smaller bag, and it costs 4 euros less.", "none"),
    ("In future, kindly be more careful when you choose a delivery day.", "blame"),
    ("I have escalated your ticket to L2, and the ETA is EOD.", "jargon"),
    ("The drip tray often sticks. Lift it a little, and then pull.", "none"),
    ("A dented box? At least the cat has a new bed!", "dismissive"),
    ("That setting is fixed. If you want richer foam, our steel jug is a great buy.", "selling"),
    ("Sorry, we can't deliver on Sundays. Shall I book Monday?", "none"),
    ("The webhook timed out, so your payment is not reconciled yet.", "jargon"),
    ("Thank you for asking. The seal wore out because you never rinsed it.", "blame"),
    ("Thanks, but we have more important things to do than change a label.", "dismissive"),
    ("Light E2 means that the lid is open. Close it, and restart the app.", "none"),
]


def word_probabilities(response: Reply, words: Sequence[str]) -> dict[str, float]:
    """Returns the probability that the model's answer is each of these words. They add up to 1.

    A token may be only the start of a word, such as "bl" for "blame". If the provider gives no logprobs,
    the word that the model wrote gets a probability of 1.
    """

    def word_for(token: str) -> str | None:
        start = token.strip(" .\n").lower()
        matches = [word for word in words if word.startswith(start)]
        return matches[0] if len(matches) == 1 else None

    if word_for(response.text) is None:
        raise ValueError(f"The judge answered {response.text!r}, which is not one of {', '.join(words)}.")
    logprobs = response.logprobs[0]["top"] if response.logprobs else {response.text: 0.0}
    found = dict.fromkeys(words, 0.0)
    for token, logprob in logprobs.items():
        if word := word_for(token):
            found[word] += exp(logprob)
    total = sum(found.values())
    return {word: probability / total for word, probability in found.items()}


def probability_of_yes(reply: str) -> float:
    """Asks whether the reply follows the guide, and returns the probability of "yes"."""
    question = f'Reply: "{reply}"\nDoes the reply follow the style guide? Yes or no.'
    chat = [{"role": "system", "content": GUIDE}, {"role": "user", "content": question}]
    return word_probabilities(model.chat(chat, **SETTINGS), ["yes", "no"])["yes"]


def yes_or_no(reply: str) -> bool:
    """Passes a reply if the model's more likely answer is yes. This is v1."""
    return probability_of_yes(reply) >= 0.5


def best_threshold(scores: Sequence[float], labels: Sequence[bool]) -> float:
    """Returns the lowest threshold, in steps of 0.01, that agrees with the most labels."""

    def agreements(threshold: float) -> int:
        return sum((score >= threshold) == label for score, label in zip(scores, labels, strict=True))

    return max((step / 100 for step in range(101)), key=agreements)


def with_tuned_threshold(dev: Sequence[Case]) -> Callable[[str], bool]:
    """Makes v2, which passes a reply if its probability of yes reaches the threshold that is best on dev."""
    scores = [probability_of_yes(case.input) for case in dev]
    threshold = best_threshold(scores, [case.expected for case in dev])
    return lambda reply: probability_of_yes(reply) >= threshold


def which_rule(reply: str) -> dict[str, str]:
    """Returns the message that asks which rule a reply breaks."""
    return {"role": "user", "content": f'Reply: "{reply}"\nWhich rule does it break?'}


def fault_probabilities(reply: str) -> dict[str, float]:
    """Shows the few-shot examples, and returns the probability of each fault and of "none"."""
    chat = [{"role": "system", "content": f"{GUIDE}\n{NAME_THE_RULE}"}]
    for example, fault in EXAMPLES:
        chat += [which_rule(example), {"role": "assistant", "content": fault}]
    chat.append(which_rule(reply))
    return word_probabilities(model.chat(chat, **SETTINGS), FAULTS)


def name_the_rule(reply: str) -> bool:
    """Passes a reply if "none" is more likely than all the faults together. This is v3."""
    return fault_probabilities(reply)["none"] >= 0.5
