"""Three scorers, here put under test. Each says whether an answer gives the reference's fact."""

import re
import string
from collections import Counter


def normalise(text: str) -> str:
    text = "".join(character for character in text.lower() if character not in string.punctuation)
    return " ".join(re.sub(r"\b(a|an|the)\b", " ", text).split())


def f1(answer: str, reference: str) -> float:
    ours, theirs = normalise(answer).split(), normalise(reference).split()
    shared = (Counter(ours) & Counter(theirs)).total()
    return 2 * shared / (len(ours) + len(theirs)) if shared else 0.0


def exact(answer: str, reference: str) -> bool:
    return normalise(answer) == normalise(reference)


def overlap(answer: str, reference: str) -> bool:
    return f1(answer, reference) >= 0.5


def contains(answer: str, reference: str) -> bool:
    return normalise(reference) in normalise(answer)


VERSIONS = {"v1": exact, "v2": overlap, "v3": contains}
