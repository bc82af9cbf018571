"""Finds the passages of some documents that best answer a query."""

import codecs
import os
import threading
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from looplab.datatypes import LooplabError, RunStopped, as_text, content_id, missing_extra
from looplab.datatypes.description import DIGEST
from looplab.models import Model
from looplab.systems.documents import Source, checksums
from looplab.systems.terms import is_mostly_latin, terms
from looplab.tracing.spans import OpenSpan

if TYPE_CHECKING:
    from looplab.systems.index import Index

CANDIDATES = 50
# Processors round an embedding's last digits differently. Scores this close tie, and go in document order.
SCORE_DECIMALS = 4
_opening = threading.Lock()


@dataclass(frozen=True)
class Passage:
    text: str
    source: str
    score: float

    def __str__(self) -> str:
        return self.text


@dataclass(eq=False)
class Retriever:
    """Searches a text, Markdown or PDF file, a folder of them, or a dict from names to texts.

    Making one does no work. Its first search opens the index, and builds it if the documents have changed.
    A passage's score is `keyword_share` of BM25, scaled so that the best is 1, and the rest of meaning.
    `encoding` is that of the text files that are not UTF-8.
    """

    source: Source = field(repr=False)
    _: KW_ONLY
    chunk_size: int = 1000
    overlap: int | None = None
    k: int = 4
    keyword_share: float = 0.2
    embedder: Model = field(default_factory=lambda: Model("local"))
    store: str = "memory"
    encoding: str | None = None
    _index: "Index | None" = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.source, str | os.PathLike | Mapping):
            raise LooplabError("Give a Retriever one file, one folder, or a dict from names to texts.")
        if not isinstance(self.embedder, Model):
            self.embedder = Model(self.embedder)
        for name in ("chunk_size", "k"):
            _check_count(name, getattr(self, name))
        if self.overlap is None:
            self.overlap = self.chunk_size // 10
        if not isinstance(self.overlap, int) or not 0 <= self.overlap < self.chunk_size:
            raise LooplabError("overlap must be a whole number of characters, from 0 to below chunk_size.")
        if not 0 <= self.keyword_share <= 1:
            raise LooplabError("keyword_share runs from 0 to 1.")
        if self.store not in ("memory", "chroma"):
            raise LooplabError(f"store must be 'memory' or 'chroma', not {self.store!r}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise LooplabError(f"There is no encoding {self.encoding!r}. Try cp1251 or shift_jis.") from None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_index": None}  # A worker opens the index from its own disk.

    def __call__(self, query: Any) -> list[Passage]:
        return self.search(query)

    def search(self, query: Any, k: int | None = None) -> list[Passage]:
        """The best k passages, the best first. A blank query finds none."""
        k = self.k if k is None else k
        _check_count("k", k)
        text = as_text(query).strip()
        with OpenSpan("retrieval", "search", {"query": text, "k": k}) as span:
            index = self._opened()
            ranked = self._ranked(index, text, k) if text else []
            span.result = found = [Passage(*index.chunks[at], score) for score, at in ranked]
        return found

    def _made_of(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self).items() if name not in ("source", "_index")}
        return options | {"documents": DIGEST + content_id(checksums(self.source))}

    def _ranked(self, index: "Index", query: str, k: int) -> list[tuple[float, int]]:
        import numpy

        from looplab.systems.index import unit_vectors

        wording = index.bm25.get_scores_from_ids(index.bm25.get_tokens_ids(terms([query])[0]))
        wording /= wording.max() or 1
        places = numpy.argsort(-wording.round(SCORE_DECIMALS), kind="stable")[: k + CANDIDATES].tolist()
        scores = wording[places]
        # MiniLM was trained on English. In another script its similarities are mostly noise.
        understood = self.embedder.provider != "local" or is_mostly_latin(query)
        if index.nearest and self.keyword_share < 1 and understood:
            places, meaning = index.nearest(unit_vectors(self.embedder.embed([query]))[0], places)
            scores = self.keyword_share * wording[places] + (1 - self.keyword_share) * meaning.astype(float)
        scores = scores.round(SCORE_DECIMALS)
        return [(float(scores[at]), places[at]) for at in numpy.lexsort((places, -scores))[:k]]

    def _opened(self) -> "Index":
        embedder = self.embedder if self.keyword_share < 1 else None
        with _opening:
            if self._index is None or (embedder and not self._index.nearest):
                if not all(map(find_spec, ("bm25s", "pypdf", "semantic_text_splitter", "snowballstemmer"))):
                    raise RunStopped(str(missing_extra("Retrieval", "retrieval")))
                from looplab.systems.index import open_index

                try:
                    self._index = open_index(
                        self.source, self.encoding, self.chunk_size, self.overlap or 0, embedder, self.store
                    )
                except RunStopped:
                    raise
                except LooplabError as error:  # Every later case would meet it too.
                    raise RunStopped(str(error)) from None
            return self._index


def _check_count(name: str, value: Any) -> None:
    if not isinstance(value, int) or value < 1:
        raise LooplabError(f"{name} must be a whole number, 1 or more.")
