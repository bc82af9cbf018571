"""The simplest rival to the help desk, which uses no language model."""

import re


def words_in(text: str) -> set[str]:
    """Returns the words of a text, in small letters. A name such as KW-210 is one word."""
    return set(re.findall(r"[\w-]+", text.lower()))


def best_sentence(question: str, article: str) -> str:
    """Returns the sentence of the article that shares the most words with the question."""
    pieces = re.split(r"(?<=\.)\s+|\n+", article)
    sentences = [piece for piece in pieces if not piece.startswith("#")]  # A title starts with #.
    return max(sentences, key=lambda sentence: len(words_in(sentence) & words_in(question)))
