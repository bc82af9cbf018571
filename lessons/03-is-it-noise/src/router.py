"""Three versions of a keyword router for four teams. The fixes come from the dev tickets' failures."""

Rules = dict[str, list[str]]

# Lesson 01's last rules, and a shipping team.
FIRST_RULES = {
    "account": ["password", "log in", "account", "email", "locked", "sign in"],
    "billing": ["charge", "refund", "invoice", "payment", "receipt"],
    "tech": ["error", "crash", "app", "bluetooth", "grinder", "machine"],
    "shipping": ["delivery", "parcel", "tracking"],
}
# Most of v1's failures held no keyword.
NEW_WORDS = {
    "account": ["login", "verif", "unsubscribe", "newsletter", "details", "remove"],
    "billing": ["card", "paid", "bill", "euro", "price", "debit", "cost"],
    "tech": ["brew", "scales", "espresso", "website", "light"],
    "shipping": ["order", "driver", "courier", "package", "arriv", "depot"],
}
MORE_RULES = {team: FIRST_RULES[team] + NEW_WORDS[team] for team in FIRST_RULES}


def first_match(text: str, rules: Rules) -> str:
    return next((team for team in rules if any(word in text.lower() for word in rules[team])), "other")


def v1(text: str) -> str:
    return first_match(text, FIRST_RULES)


def v2(text: str) -> str:
    return first_match(text, MORE_RULES)


def v3(text: str) -> str:
    """Tech took late orders that name a machine or a grinder, so shipping is tried before it."""
    return first_match(text, {team: MORE_RULES[team] for team in ["account", "billing", "shipping", "tech"]})
