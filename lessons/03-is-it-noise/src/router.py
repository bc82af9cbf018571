"""Three versions of a keyword router for four teams. The fixes come from the dev tickets' failures."""

Rules = dict[str, list[str]]

# These are lesson 01's last rules, with a shipping team added.
FIRST_RULES = {
    "account": ["password", "log in", "account", "email", "locked", "sign in"],
    "billing": ["charge", "refund", "invoice", "payment", "receipt"],
    "tech": ["error", "crash", "app", "bluetooth", "grinder", "machine"],
    "shipping": ["delivery", "parcel", "tracking"],
}
# Most of v1's failures contained no keyword.
NEW_WORDS = {
    "account": ["login", "verif", "unsubscribe", "newsletter", "details", "remove"],
    "billing": ["card", "paid", "bill", "euro", "price", "debit", "cost"],
    "tech": ["brew", "scales", "espresso", "website", "light"],
    "shipping": ["order", "driver", "courier", "package", "arriv", "depot"],
}
MORE_RULES = {team: FIRST_RULES[team] + NEW_WORDS[team] for team in FIRST_RULES}
# v2 sent tickets about late deliveries to tech if they named a machine or a grinder.
SHIPPING_FIRST = {team: MORE_RULES[team] for team in ["account", "billing", "shipping", "tech"]}


def route(text: str, rules: Rules) -> str:
    """Returns the first team in the rules that has a keyword in the text, or "other" if none has."""
    lower_case = text.lower()
    for team, keywords in rules.items():
        if any(word in lower_case for word in keywords):
            return team
    return "other"


def v1(text: str) -> str:
    """Routes a ticket with v1 (few keywords)."""
    return route(text, FIRST_RULES)


def v2(text: str) -> str:
    """Routes a ticket with v2 (more keywords)."""
    return route(text, MORE_RULES)


def v3(text: str) -> str:
    """Routes a ticket with v3 (shipping first), which tries shipping before tech."""
    return route(text, SHIPPING_FIRST)
