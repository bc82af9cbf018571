"""Scorers that give part marks for shared words."""

import re
import string
import unicodedata
from collections import Counter
from dataclasses import dataclass

from looplab.records import DEFAULT_THRESHOLD, Attempt, tidy
from looplab.scorers.base import Scorer
from looplab.scorers.text import expected_text, output_text

_ARTICLES = re.compile(r"\b(a|an|the)\b")
# Chinese and Japanese have no spaces, so each character counts as a word.
_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")


def normalise(text: str) -> str:
    """SQuAD's normalisation: lower case, with no punctuation, articles or extra space.

    Unlike SQuAD's own script, it also drops punctuation beyond ASCII, such as curly quotes.
    """
    letters = (
        character
        for character in tidy(text)
        if character not in string.punctuation and not unicodedata.category(character).startswith("P")
    )
    return " ".join(_ARTICLES.sub(" ", "".join(letters)).split())


def _tokens(attempt: Attempt) -> tuple[list[str], list[str]]:
    output, expected = output_text(attempt), expected_text(attempt)
    if not normalise(expected):  # The answer "A", or "%", would be nothing, and so equal to no answer.
        return tidy(output).split(), tidy(expected).split()
    return _TOKEN.findall(normalise(output)), _TOKEN.findall(normalise(expected))


@dataclass(frozen=True, kw_only=True)
class TokenF1(Scorer):
    """Twice the shared words, over the words of both texts."""

    name: str = "token_f1"
    threshold: float = DEFAULT_THRESHOLD

    def score(self, attempt: Attempt) -> float:
        output, expected = _tokens(attempt)
        return 2 * (Counter(output) & Counter(expected)).total() / (len(output) + len(expected))


@dataclass(frozen=True, kw_only=True)
class Similarity(Scorer):
    """The distinct words that both texts have, over those that either has (Jaccard)."""

    name: str = "similarity"
    threshold: float = DEFAULT_THRESHOLD

    def score(self, attempt: Attempt) -> float:
        output, expected = map(set, _tokens(attempt))
        return len(output & expected) / len(output | expected)


token_f1 = TokenF1()
similarity = Similarity()
