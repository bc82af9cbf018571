"""The systems that the commands are timed on, and a script that runs one of them through `aevaluate`."""

import asyncio
import sys

KEYWORDS = {"billing": ["charge", "invoice"], "tech": ["error"], "account": ["password"]}


def route(text: str) -> str:
    return next((team for team, words in KEYWORDS.items() if any(word in text for word in words)), "other")


def broken(text: str) -> str:
    """The same router, with one case in five broken."""
    return "other" if "invoice" in text else route(text)


async def route_later(text: str) -> str:
    return route(text)


if __name__ == "__main__":
    from looplab import aevaluate, evaluate, load_cases

    way, cases = sys.argv[1], load_cases("cases.csv")
    run = asyncio.run(aevaluate(route_later, cases)) if way == "aevaluate" else evaluate(route_later, cases)
    print(run.passed)
