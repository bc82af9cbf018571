"""What the model is told before the question: v1 and v2 get PLAIN, and v3 gets CAREFUL."""

from collections.abc import Sequence

Chat = list[dict[str, str]]

ORDERS = "Answer the customer's question from the passages, in one short sentence."
CAUTION = ' If the passages do not give the answer, say "I don\'t know."'
# Written for the prompt. None of it is in the help centre or the eval set.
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


def prompt(question: str, passages: Sequence[str]) -> dict[str, str]:
    return {"role": "user", "content": "Passages:\n" + "\n".join(passages) + f"\n\nQuestion: {question}"}


PLAIN: Chat = [{"role": "system", "content": ORDERS}]
CAREFUL: Chat = [{"role": "system", "content": ORDERS + CAUTION}]
for asked, shown, reply in EXAMPLES:
    CAREFUL += [prompt(asked, shown), {"role": "assistant", "content": reply}]
