"""A keyword router for Kettlewick's support desk, and five versions of its rules."""

Rules = dict[str, list[str]]


def route(text: str, rules: Rules) -> str:
    """Returns the first team in the rules that has a keyword in the text, or "other" if none has."""
    for team, keywords in rules.items():
        if any(word in text.lower() for word in keywords):
            return team
    return "other"


V1 = {"billing": ["charge", "refund"], "tech": ["error", "crash", "app"]}
# v1 had no team for tickets about passwords and logging in.
V2 = {**V1, "account": ["password", "log in"]}
# v2 had no keyword for invoices.
V3 = {**V2, "billing": ["charge", "refund", "invoice"]}
# In v3, tech took the account tickets that mention the app or an error.
V4 = {team: V3[team] for team in ["account", "billing", "tech"]}
# v4 found no keyword at all in ten of the harder tickets.
V5 = {
    "account": [*V4["account"], "account", "email", "locked", "sign in"],
    "billing": [*V4["billing"], "payment", "receipt"],
    "tech": [*V4["tech"], "bluetooth", "grinder", "machine"],
}

# Each version's number, name and rules.
VERSIONS = [
    ("v1", "first keywords", V1),
    ("v2", "account team", V2),
    ("v3", "invoice keyword", V3),
    ("v4", "account first", V4),
    ("v5", "more keywords", V5),
]
