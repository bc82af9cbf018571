"""The customers who talk to the agent: one that follows a script, and one that a model plays."""

from collections.abc import Callable

from agent import MODEL, Talk, v3
from shop import Shop

from looplab import traced
from looplab.systems import Agent

ROLE = """You are a customer, writing to a shop's support chat. {brief}
Write one short message at a time. When you have what you came for, or have been refused, write only BYE."""
MOST_TURNS = 3


def scripted(version: Callable[[Shop], Talk]) -> Callable[[str, Shop], str]:
    """Makes a system that reads a task's lines to this version of the agent, and returns its last reply."""

    def conversation(script: str, shop: Shop) -> str:
        talk = version(shop)
        for line in script.split(" | "):
            reply = talk(line)
        if "?" in reply or "confirm" in reply:  # An agent that asks before it acts must not fail for that.
            reply = talk("Yes, please do what I asked.")
        return reply

    return conversation


def simulated(brief: str, shop: Shop) -> str:
    """Lets a model play the customer in this brief, in a conversation with v3. Returns v3's last reply."""
    talk = v3(shop)
    customer_chat = Agent(ROLE.format(brief=brief), name="customer", model=MODEL).conversation()

    @traced(kind="customer")  # This keeps the customer's tokens out of the agent's cost.
    def customer(heard: str) -> str:
        return customer_chat(heard)

    reply = "Hello, how can I help?"
    for _ in range(MOST_TURNS):
        line = customer(reply)
        if "BYE" in line.upper():
            break
        reply = talk(line)
    return reply
