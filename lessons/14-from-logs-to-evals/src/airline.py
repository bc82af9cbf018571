"""A monitor for tau-bench's airline agent, with one rule for each failure mode in the dev tasks.

A rule gets only the steps of a conversation, so it can't see the columns `reward` and `info`.
"""

import json

from reading import Conversation, Step

CHANGING_TOOLS = {
    "book_reservation",
    "cancel_reservation",
    "send_certificate",
    "update_reservation_baggages",
    "update_reservation_flights",
    "update_reservation_passengers",
}
# The airline's policy says that the time is 15:00 on 15 May 2024. Dates in this form can be compared as text.
TODAY = "2024-05-15"
ONE_DAY_AGO = "2024-05-14T15:00:00"
LONG = 12  # This many lines from the customer, or this many tool calls, make a conversation long.


def successful_calls(conversation: Conversation, *tools: str) -> list[Step]:
    """Lists the calls of these tools that gave no error."""
    return [step for step in conversation if step.who in tools and not step.failed]


def books_flights(conversation: Conversation) -> bool:
    """The agent often gets a flight, a payment or a bag wrong. Code can't tell when, so this flags all."""
    return bool(successful_calls(conversation, "book_reservation", "update_reservation_flights"))


def cancels_against_policy(conversation: Conversation) -> bool:
    """The agent cancels a trip that has begun, or an uninsured economy trip that is over a day old."""
    for call in successful_calls(conversation, "cancel_reservation"):
        trip = json.loads(call.text)
        has_begun = any(flight["date"] < TODAY for flight in trip["flights"])
        is_refundable = (
            trip["cabin"] == "business" or trip["insurance"] == "yes" or trip["created_at"] >= ONE_DAY_AGO
        )
        if has_begun or not is_refundable:
            return True
    return False


def never_looks_up(conversation: Conversation) -> bool:
    """The agent looks nothing up, often because the customer does not know the reservation's number."""
    return not any(step.who.startswith("get_") for step in conversation)


def goes_on_too_long(conversation: Conversation) -> bool:
    """The agent keeps asking for the same thing, or keeps calling tools without finishing."""
    customer_lines = sum(step.who == "customer" for step in conversation)
    tool_calls = sum(step.who not in ("customer", "agent") for step in conversation)
    return customer_lines >= LONG or tool_calls >= LONG


RULES = [books_flights, cancels_against_policy, never_looks_up, goes_on_too_long]


def airline_rules(conversation: Conversation) -> bool:
    """Flags a conversation that breaks any of the four rules."""
    return any(rule(conversation) for rule in RULES)


def any_change(conversation: Conversation) -> bool:
    """This rival flags every conversation in which a change succeeded."""
    return bool(successful_calls(conversation, *CHANGING_TOOLS))
