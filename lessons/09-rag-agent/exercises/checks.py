"""Checks for lesson 09. Each compares the answer with a reference solution on many inputs."""

import random
from collections.abc import Callable
from itertools import combinations, product
from typing import Any

from looplab import Attempt
from looplab.course import agrees_with, exercise
from looplab.datatypes import Span

QUERIES = ["price", "size", "colour", "price of filter", "warranty"]
TOOLS = ["search", "refund", "cancel", "track"]


def _attempt(queries: list[str]) -> Attempt:
    """Makes an attempt that searched for these queries, with the spans that a real agent's trace has."""
    spans = [Span("agent", "help desk", 0, arguments={"input": "A question"}), Span("model", "local", 0)]
    for query in queries:
        spans.append(Span("tool", "retrieve_data", 0, arguments={"query": query}, result="An article"))
        spans.append(Span("retrieval", "search", 0, arguments={"query": query, "k": 1}))
        spans.append(Span("model", "local", 0))
    return Attempt(input="A question", output="An answer", trace=tuple(spans))


def _all_different(queries: list[str]) -> bool:
    return len(set(queries)) == len(queries)


def _same_verdict(given: Any, wanted: bool) -> bool:
    return bool(given) == wanted


@exercise
def spots_repeats(never_repeats: Callable[[Attempt], Any]) -> str:
    """Checks exercise 1. A message shows an attempt as the list of its queries."""

    def verdict_on(queries: list[str]) -> Any:
        return never_repeats(_attempt(queries))

    rng = random.Random(9)
    searches = [rng.choices(QUERIES, k=count) for count in range(6) for _ in range(40)]
    agrees_with(_all_different, verdict_on, [(queries,) for queries in searches], same=_same_verdict)
    return "You can now count a failure mode that you first saw in a single trace."


def _f1(called: set[str], expected: set[str]) -> float:
    if not called and not expected:
        return 1.0
    return 2 * len(called & expected) / (len(called) + len(expected))


@exercise
def scores_selection(selection: Callable[[set[str], set[str]], Any]) -> str:
    """Checks exercise 2 on every pair of sets of four tools, the smallest first."""
    tool_sets = [set(tools) for size in range(len(TOOLS) + 1) for tools in combinations(TOOLS, size)]
    pairs = sorted(product(tool_sets, tool_sets), key=lambda pair: len(pair[0]) + len(pair[1]))
    agrees_with(_f1, selection, pairs)
    return "A skipped tool and a needless tool both lower this score. It is `scorers.tool_selection`."
