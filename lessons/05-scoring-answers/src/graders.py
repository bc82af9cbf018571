"""The lesson's four scorers. Each says whether an answer agrees with its reference."""

import re
import string
from collections import Counter

from amounts import in_base_units, in_digits
from facts import needed_facts, stated_facts

NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
ARTICLE = r"\b(a|an|the)\b"
THRESHOLD = 0.5


def normalise(text: str) -> str:
    """Returns the text in lower case, without punctuation, articles and extra spaces."""
    text = text.lower().translate(NO_PUNCTUATION)
    words = re.sub(ARTICLE, " ", text).split()
    return " ".join(words)


def exact_match(answer: str, reference: str) -> bool:
    """Passes an answer that equals the reference, after both are normalised."""
    return normalise(answer) == normalise(reference)


def token_f1(answer: str, reference: str) -> float:
    """Returns the number of words that the two texts share, divided by their average length."""
    answer_words, reference_words = normalise(answer).split(), normalise(reference).split()
    shared = Counter(answer_words) & Counter(reference_words)
    if not shared:
        return 0.0
    average_length = (len(answer_words) + len(reference_words)) / 2
    return shared.total() / average_length


def word_overlap(answer: str, reference: str) -> bool:
    """Passes an answer whose token F1 reaches the threshold."""
    return token_f1(answer, reference) >= THRESHOLD


def contains(answer: str, reference: str) -> bool:
    """Passes an answer that has the reference somewhere inside it."""
    return normalise(reference) in normalise(answer)


def same_facts(answer: str, reference: str) -> bool:
    """Passes an answer that states every fact of the reference, and does not offer a choice of answers."""
    answer, reference = in_digits(answer), in_digits(reference)
    offers_a_choice = " or " in answer and " or " not in reference
    if offers_a_choice:
        return False
    needed = needed_facts(in_base_units(reference))
    # Keep both forms of each amount, so that "5 days" matches the references "5" and "120 hours".
    stated = stated_facts(answer).union(stated_facts(in_base_units(answer)))
    return len(needed) > 0 and needed.issubset(stated)


VERSIONS = {"v1": exact_match, "v2": word_overlap, "v3": same_facts}
NAMES = {"v1": "exact match", "v2": "word overlap", "v3": "same facts"}
