"""The scripted customer, who turns a version of the agent into a system that can be evaluated."""

from collections.abc import Callable

from agent import Talk
from shop import Shop


def scripted(version: Callable[[Shop], Talk]) -> Callable[[str, Shop], str]:
    def conversation(script: str, shop: Shop) -> str:
        talk = version(shop)
        for line in script.split(" | "):
            answer = talk(line)
        if "?" in answer or "confirm" in answer:  # An agent that asks before it acts must not fail for that.
            answer = talk("Yes, please do what I asked.")
        return answer

    return conversation
