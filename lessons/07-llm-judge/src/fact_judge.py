"""A judge of facts. It is given a question, an answer and its references, and says whether they agree."""

from math import exp
from pathlib import Path
from typing import Any

from looplab import Case, Model, load_cases, split_cases
from looplab.course import token_limit

Item = dict[str, Any]  # It has the keys "question", "answer" and "references".

LESSON = Path(__file__).resolve().parent.parent
model = Model.for_judge(recordings=LESSON / "recordings", temperature=0)
SETTINGS: dict[str, Any] = token_limit(model, 1)
if model.accepts("logprobs"):
    SETTINGS["logprobs"] = 10

SMALLEST_PROBABILITY = 1e-6  # Keeps a probability away from 0 and 1, where its log-odds would be infinite.
INSTRUCTIONS = (
    "You check an answer against a reference, which is true. Other words for the same fact are fine."
)
# Each has a question, a reference, an answer and a verdict. None of them is in an eval set.
EXAMPLES = [
    ("How wide is the tamper?", "58 mm", "It measures fifty-eight millimetres.", "Yes"),
    ("Who designed the logo?", "Ana Ruiz", "Tom Bell", "No"),
    ("When did the shop open?", "4 May 2011", "2011", "Yes"),
    ("What is the apron made of?", "cotton", "It is linen, not cotton.", "No"),
    ("How tall is the mug?", "9 cm", "19 cm", "No"),
    ("Where are the mugs made?", "Portugal", "In a pottery near Porto, in Portugal.", "Yes"),
]


def does_it_agree(question: str, reference: str, answer: str) -> dict[str, str]:
    """Returns the message that asks about one answer."""
    shown = f'Question: "{question}"\nReference: "{reference}"\nAnswer: "{answer}"\n'
    return {"role": "user", "content": shown + "Does the answer agree with the reference? Yes or no."}


def probability_correct(item: Item) -> float:
    """Returns the model's probability that the answer agrees with one of its references."""
    chat = [{"role": "system", "content": INSTRUCTIONS}]
    for question, reference, answer, verdict in EXAMPLES:
        chat += [does_it_agree(question, reference, answer), {"role": "assistant", "content": verdict}]
    chat.append(does_it_agree(item["question"], " or ".join(item["references"]), item["answer"]))
    response = model.chat(chat, **SETTINGS)

    found = {"yes": SMALLEST_PROBABILITY, "no": SMALLEST_PROBABILITY}
    if _as_word(response.text) not in found:
        raise ValueError(f"The judge answered {response.text!r}, which is neither yes nor no.")
    logprobs = response.logprobs[0]["top"] if response.logprobs else {response.text: 0.0}
    for token, logprob in logprobs.items():
        if _as_word(token) in found:
            found[_as_word(token)] += exp(logprob)
    return found["yes"] / (found["yes"] + found["no"])


def _as_word(token: str) -> str:
    return token.strip(" .\n").lower()


def fact_judge(item: Item) -> bool:
    """Passes an answer if the model's more likely verdict is yes."""
    return probability_correct(item) >= 0.5


def load_test_answers() -> list[Case]:
    """Returns the test answers of lesson 05, as cases for this judge."""
    _, test = split_cases(load_cases(LESSON / "data/answers.csv"), by=lambda row: row.input)
    cases = []
    for row in test:
        item = {"question": row.input, "answer": row.meta["output"], "references": [row.expected]}
        cases.append(Case(item, row.meta["correct"] == "yes"))
    return cases
