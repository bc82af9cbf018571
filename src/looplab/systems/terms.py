"""Cuts text into the terms that BM25 counts."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese are written with no spaces between words.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
# Python's \w leaves out the vowel signs of Indian scripts, which would cut each word to bits.
_RUN = re.compile(rf"([{_UNSPACED}]+)|((?:(?![{_UNSPACED}])[^\W_]|[\u0900-\u0963\u0970-\u0dff])+)")
_CODE_PART = re.compile(r"\d+|\D+")


def terms(texts: Iterable[str]) -> list[list[str]]:
    """English word stems; the parts of a code too, so that kw200 finds KW-200; else character pairs."""
    from snowballstemmer import stemmer

    stem = cache(stemmer("english").stemWord)

    def of(text: str) -> list[str]:
        found = []
        for unspaced, word in _RUN.findall(unicodedata.normalize("NFKC", text).casefold()):
            if unspaced:
                found += [unspaced[start : start + 2] for start in range(max(1, len(unspaced) - 1))]
            else:
                parts = _CODE_PART.findall(word)
                found += [word, *parts] if len(parts) > 1 else [stem(word)]
        return found

    return [of(text) for text in texts]


def is_mostly_latin(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)
