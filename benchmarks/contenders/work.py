"""The work that every contender does: the same file, the same router and the same calls."""

import csv
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

RULES = {
    "billing": ["charge", "refund", "invoice"],
    "tech": ["error", "crash", "app"],
    "account": ["password"],
}
CONCURRENCY = 50
MODEL = "benchmark"
CASES = Path(sys.argv[1])
URL = sys.argv[2] if len(sys.argv) > 2 else None  # With no server, the system is the keyword router.


def route(text: str) -> str:
    return next(
        (team for team, words in RULES.items() if any(word in text.lower() for word in words)), "other"
    )


def rows() -> list[dict[str, str]]:
    with CASES.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def asker() -> Callable[[str], Awaitable[str]]:
    """The bare SDK."""
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=URL, api_key="none")

    async def ask(text: str) -> str:
        reply = await client.chat.completions.create(
            model=MODEL, messages=[{"role": "user", "content": text}]
        )
        return reply.choices[0].message.content or ""

    return ask
