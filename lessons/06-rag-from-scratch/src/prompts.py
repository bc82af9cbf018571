"""The answer stage's two prompts. v1 and v2 use PLAIN, and v3 uses MAY_DECLINE."""

from collections.abc import Sequence

Message = dict[str, str]

INSTRUCTIONS = "Answer the customer's question from the passages, in one short sentence."
PERMISSION_TO_DECLINE = 'If the passages do not give the answer, say "I don\'t know."'
# Each few-shot example has a question, passages and a reply. None is in the help centre or the eval set.
EXAMPLES = [
    (
        "how much fits in the travel cup",
        ["Aprons: They are cotton.", "Mugs: The travel mug holds 350 ml."],
        "The travel cup fits 350 ml.",
    ),
    (
        "What does the apron cost?",
        ["Aprons: They are 80 cm long.", "Mugs: A mug is 14 euros."],
        "I don't know.",
    ),
    (
        "We run a cafe. How hot can we wash aprons?",
        ["Aprons: Wash at 30 °C at most.", "Mugs: Wash by hand."],
        "You can wash the aprons for your cafe at 30 °C at most.",
    ),
    (
        "How tall is the tamper?",
        ["Tampers: The tamper is 58 mm wide, and is made of steel."],
        "I don't know.",
    ),
    (
        "what happens to old tampers",
        ["Tampers: Worn tampers are melted down.", "Mugs: They are glazed."],
        "Old tampers are melted down.",
    ),
]


def user_message(question: str, passages: Sequence[str]) -> Message:
    """Makes the message that shows the model some passages, and then the question."""
    text = "\n".join(passages)
    return {"role": "user", "content": f"Passages:\n{text}\n\nQuestion: {question}"}


def few_shot_messages() -> list[Message]:
    """Writes the examples as a conversation, in which the model has already given each reply."""
    messages = []
    for question, passages, reply in EXAMPLES:
        messages.append(user_message(question, passages))
        messages.append({"role": "assistant", "content": reply})
    return messages


PLAIN = [{"role": "system", "content": INSTRUCTIONS}]
MAY_DECLINE = [{"role": "system", "content": f"{INSTRUCTIONS} {PERMISSION_TO_DECLINE}"}, *few_shot_messages()]
