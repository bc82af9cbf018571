"""The search stage: two ways to cut articles into chunks, and the rankers that score the chunks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from math import log
from pathlib import Path

import numpy
from numpy.typing import NDArray

from looplab import embed

# A ranker takes a question and the chunks, and gives each chunk a score. A higher score is a better match.
Ranker = Callable[[str, Sequence[str]], list[float]]
# A search takes a question, and returns a few chunks, the best first.
Search = Callable[[str], list[str]]

HELP_CENTRE = Path(__file__).resolve().parents[3] / "data/help-centre"
ARTICLE_FILES = sorted(HELP_CENTRE.glob("*.md"), key=lambda path: path.name)
ARTICLES = [path.read_text(encoding="utf-8") for path in ARTICLE_FILES]

CHUNK_SIZE = 250  # In characters.
SEPARATORS = ("\n\n", ". ", " ")  # The end of a paragraph, of a sentence, and of a word.
KEYWORD_SHARE = 0.2  # The part of a hybrid score that comes from BM25.
# Computers differ in an embedding's last digits. With rounded scores, all of them give the same order.
SCORE_DECIMALS = 4

# BM25's two settings, at their usual values. Texts about BM25 call them k1 and b.
REPEAT_WEIGHT = 1.5  # The higher it is, the more a word counts when a chunk repeats it.
LENGTH_WEIGHT = 0.75  # The higher it is, the more a long chunk's score is lowered.


def fixed_chunks(size: int = CHUNK_SIZE) -> list[str]:
    """Cuts every article after each `size` characters, even in the middle of a word."""
    chunks = []
    for article in ARTICLES:
        for start in range(0, len(article), size):
            chunks.append(article[start : start + size])
    return chunks


def recursive_chunks(size: int = CHUNK_SIZE) -> list[str]:
    """Cuts every article at the ends of paragraphs or sentences, and puts its title before each chunk."""
    chunks = []
    for article in ARTICLES:
        heading, body = article.split("\n\n", 1)
        title = heading.removeprefix("# ")
        for piece in split(body, size):
            chunks.append(f"{title}: {on_one_line(piece)}")
    return chunks


def split(text: str, size: int, separators: Sequence[str] = SEPARATORS) -> list[str]:
    """Cuts a text at the first separator. A part that is still too long is cut at the next separator."""
    if len(text) <= size or not separators:
        return [text]
    after_separator = f"(?<={re.escape(separators[0])})"
    chunks = [""]
    for part in re.split(after_separator, text):
        for piece in split(part, size, separators[1:]):
            # Small pieces are joined again, for as long as they fit in one chunk.
            if len(chunks[-1]) + len(piece) > size:
                chunks.append("")
            chunks[-1] += piece
    return [chunk for chunk in chunks if chunk.strip()]


def sentences(chunk: str) -> list[str]:
    """Cuts a recursive chunk into sentences, and puts the article's title before each of them."""
    title, body = chunk.split(": ", 1)
    after_full_stop = r"(?<=\.) "
    return [f"{title}: {sentence}" for sentence in re.split(after_full_stop, body)]


def on_one_line(text: str) -> str:
    """Replaces each line break, and each run of spaces, with one space."""
    return " ".join(text.split())


def words(text: str) -> list[str]:
    """Returns the words of a text, in lower case."""
    return re.findall(r"\w+", text.lower())


@cache
def word_counts(text: str) -> Counter[str]:
    """Counts how often a text holds each word."""
    return Counter(words(text))


@cache
def embedding(text: str) -> NDArray[numpy.float32]:
    """Returns the embedding of one text, and remembers it for the next search."""
    vector: NDArray[numpy.float32] = embed([text])[0]
    return vector


def similarity(question: str, text: str) -> float:
    """Says how close two texts are in meaning: near 1 if they mean the same, and near 0 if unrelated."""
    return float(embedding(question) @ embedding(text))


def shared_words(question: str, chunks: Sequence[str]) -> list[float]:
    """Scores each chunk by how many different words it shares with the question."""
    asked = set(words(question))
    return [len(asked.intersection(word_counts(chunk))) for chunk in chunks]


def bm25(question: str, chunks: Sequence[str]) -> list[float]:
    """Scores each chunk by its shared words. A rare word counts more, and a long chunk counts less."""
    all_counts = [word_counts(chunk) for chunk in chunks]
    lengths = [counts.total() for counts in all_counts]
    average_length = sum(lengths) / len(lengths)
    scores = [0.0] * len(chunks)
    for word in words(question):
        with_word = [position for position, counts in enumerate(all_counts) if word in counts]
        without_word = len(chunks) - len(with_word)
        rarity = log(1 + (without_word + 0.5) / (len(with_word) + 0.5))
        for position in with_word:
            repeats = all_counts[position][word]
            length_penalty = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths[position] / average_length
            scores[position] += rarity * repeats / (repeats + REPEAT_WEIGHT * length_penalty)
    return scores


def by_meaning(question: str, chunks: Sequence[str]) -> list[float]:
    """Scores each chunk by how close its embedding is to the question's embedding."""
    return [similarity(question, chunk) for chunk in chunks]


def hybrid(question: str, chunks: Sequence[str]) -> list[float]:
    """Mixes two scores for each chunk: BM25, scaled so that the best chunk has 1, and meaning."""
    keyword_scores = bm25(question, chunks)
    best = max(keyword_scores) or 1  # If no chunk shares a word, do not divide by zero.
    scores = []
    for keywords, meaning in zip(keyword_scores, by_meaning(question, chunks), strict=True):
        scores.append(KEYWORD_SHARE * keywords / best + (1 - KEYWORD_SHARE) * meaning)
    return scores


def by_best_sentence(question: str, chunks: Sequence[str]) -> list[float]:
    """Scores each chunk by its meaning as a whole, plus the meaning of its sentence that fits best."""
    scores = []
    for chunk in chunks:
        best_sentence = max(by_meaning(question, sentences(chunk)))
        scores.append(similarity(question, chunk) + best_sentence)
    return scores


def best_first(chunks: Sequence[str], scores: Sequence[float]) -> list[str]:
    """Sorts the chunks by their scores, the highest first. Chunks with equal scores keep their order."""
    pairs = list(zip(chunks, scores, strict=True))
    pairs.sort(key=lambda pair: round(pair[1], SCORE_DECIMALS), reverse=True)
    return [chunk for chunk, _ in pairs]


def make_search(chunks: Sequence[str], ranker: Ranker, k: int) -> Search:
    """Makes a search that returns the `k` chunks to which the ranker gives the highest scores."""

    def search(question: str) -> list[str]:
        return best_first(chunks, ranker(question, chunks))[:k]

    return search
