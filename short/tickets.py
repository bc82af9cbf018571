"""Five tickets with known answers, a router, and the fixes that its failures suggest."""

TICKETS = {
    "I was charged twice": "billing",
    "Please refund my order": "billing",
    "The app shows an error": "tech",
    "I forgot my password": "account",
    "Where is my invoice?": "billing",
}
FIXES = [{"password": "account"}, {"invoice": "billing"}]


def route(text, rules):
    return next((team for word, team in rules.items() if word in text.lower()), "other")
