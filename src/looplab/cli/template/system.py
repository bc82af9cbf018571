"""The system under test. Put a call to your own in `answer`, which may also be async."""

RULES = {
    "account": ["password", "log in", "hacked"],
    "billing": ["charge", "invoice", "refund"],
    "shipping": ["parcel", "deliver", "courier"],
}


def answer(text: str) -> str:
    for team, keywords in RULES.items():
        if any(keyword in text.lower() for keyword in keywords):
            return team
    return "other"
