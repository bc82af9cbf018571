"""Finds the facts of a text: the words and numbers that it states, and does not deny."""

import re

# A denial starts with one of these words, and ends at the next comma, semicolon or full stop.
DENIAL = r"(\bnot|n't|\bnever|rather than)\b[^,;.]*"
NUMBER_OR_WORD = r"\d+(?:\.\d+)?\w*|\w+"
ARTICLES = {"a", "an", "the"}
STEM_LENGTH = 6
MOST_FACTS_IN_A_PHRASE = 8  # A reference with more facts than this is treated as a paragraph.


def stem(word: str) -> str:
    """Returns the start of a word, so that "colombia" and "colombian" are equal. A number stays whole."""
    if word.isalpha():
        return word.removesuffix("s")[:STEM_LENGTH]
    return word


def stated_facts(text: str) -> set[str]:
    """Returns the stems and numbers of a lower-case text, without its articles and what it denies."""
    stated = re.sub(DENIAL, "", text)
    stems = {stem(word) for word in re.findall(NUMBER_OR_WORD, stated)}
    return stems - ARTICLES


def needed_facts(reference: str) -> set[str]:
    """Returns the facts that an answer must state. For a paragraph, these are its amounts, if any."""
    facts = stated_facts(reference)
    amounts = {fact for fact in facts if re.match(r"\d", fact)}
    if len(facts) > MOST_FACTS_IN_A_PHRASE and amounts:
        return amounts
    return facts
