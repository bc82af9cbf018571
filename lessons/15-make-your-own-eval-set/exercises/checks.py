"""Checks for lesson 15. Each tries the answer on many inputs, so any right answer passes."""

import random
from collections.abc import Callable
from itertools import product
from typing import Any

from looplab.course import agrees_with, exercise

Pair = tuple[str, str]
PASSAGES = [
    "Delivery costs 4 euros.",
    "Express delivery costs 7 euros\nand arrives the next day.",
    "The scales weigh up to 2 kg.  They run on three AAA batteries.",
]
TONES = ["calm", "angry", "casual"]
DIFFICULTIES = ["direct", "indirect", "very short", "hostile"]


def _is_quoted(quote: str, passage: str) -> bool:
    tidy_quote, tidy_passage = (" ".join(text.lower().split()) for text in (quote, passage))
    return tidy_quote != "" and tidy_quote in tidy_passage


@exercise
def checks_quotes(is_quoted: Callable[[str, str], Any]) -> str:
    """Tries true quotes in several styles, quotes with a changed or moved word, and empty quotes."""
    rng = random.Random(0)
    inputs = []
    for passage in PASSAGES:
        words = passage.split()
        for _ in range(10):
            start = rng.randrange(len(words) - 2)
            part = words[start : start + rng.randint(3, 6)]
            quote = " ".join(part)
            true_quotes = [quote, quote.upper(), "  ".join(part), "\n".join(part), f" {quote} "]
            false_quotes = [" ".join(reversed(part)), " ".join([part[0], "never", *part[1:]]), "", " "]
            inputs += [(text, passage) for text in true_quotes + false_quotes]
    agrees_with(_is_quoted, is_quoted, inputs)
    return "A true quote now survives a new line or a capital letter, and an empty quote proves nothing."


def _missing(tones: list[str], difficulties: list[str], covered: list[Pair]) -> list[Pair]:
    return [pair for pair in product(tones, difficulties) if pair not in covered]


def _same_pairs(given: Any, wanted: list[Pair]) -> bool:
    return isinstance(given, list | tuple | set) and sorted(map(tuple, given)) == sorted(wanted)


@exercise
def finds_missing_combinations(missing: Callable[[list[str], list[str], list[Pair]], Any]) -> str:
    """Tries eval sets that cover some, all or none of the combinations, and some of them twice."""
    rng = random.Random(0)
    inputs = []
    for size in (2, 3, 4):
        tones, difficulties = TONES[:size], DIFFICULTIES[:size]
        pairs = list(product(tones, difficulties))
        inputs += [(tones, difficulties, rng.choices(pairs, k=count)) for count in range(1, 12)]
        inputs += [(tones, difficulties, pairs), (tones, difficulties, [])]
    agrees_with(_missing, missing, inputs, _same_pairs)
    return "Run this after every cleaning step, and write new cases for the combinations that it lists."
