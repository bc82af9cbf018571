"""Simple rivals that we wrote, with no agent."""

from .editing import START

# The starting router, except that it guesses a team for a ticket that has no keyword.
ALWAYS_GUESS = START.replace('"other"', '"tech"')

# It answers with the team of the most similar train ticket.
NEAREST_TICKET = """
def route(text):
    return LABELS[np.argmax(VECTORS @ embed(text))]
"""

# It follows the hint that we gave to v4's agent.
TEAM_AVERAGE = """
def route(text):
    similarity = VECTORS @ embed(text)
    return max(sorted(set(LABELS)), key=lambda team: similarity[np.array(LABELS) == team].mean())
"""
