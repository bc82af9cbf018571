"""Retriever: finds the passages of some documents that best answer a query."""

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
from looplab.tracing.spans import OpenSpan

if TYPE_CHECKING:
    from looplab.systems.index import Index

_opening = threading.Lock()


@dataclass(frozen=True)
class Passage:
    """One piece of a document that a Retriever found: its text, its document's name, and its score.

    Example:
        >>> from looplab.systems import Passage
        >>> passage = Passage("Express delivery costs 7 euros.", source="delivery.md", score=0.83)
        >>> f"{passage.source} says: {passage}"
        'delivery.md says: Express delivery costs 7 euros.'
    """

    text: str
    source: str
    score: float

    def __str__(self) -> str:
        return self.text


@dataclass(eq=False)
class Retriever:
    """Searches a text, Markdown or PDF file, a folder of them, or a dict from names to texts.

    Making one does no work. Its first search opens the index, and builds it if the documents have changed.
    A passage's score mixes two searches: by keywords (BM25), which has the weight `keyword_share`, and by
    meaning (embeddings), which has the rest. `encoding` is for the text files that are not UTF-8.

    Example:
        retriever = Retriever("data/help-centre")
        for passage in retriever.search("Which filter fits the KW-210?", k=2):
            print(passage.source, passage.text)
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
        """Finds the best `k` passages, and lists the best first. A blank query finds none."""
        k = self.k if k is None else k
        _check_count("k", k)
        text = as_text(query).strip()
        with OpenSpan("retrieval", "search", {"query": text, "k": k}) as span:
            index = self._open_index(self.embedder if self.keyword_share < 1 else None)
            ranked = index.rank(text, k, self.keyword_share, self.embedder) if text else []
            span.result = found = [Passage(*index.chunks[at], score) for score, at in ranked]
        return found

    def chunks(self) -> list[Passage]:
        """Lists every passage that a search can find, in document order, with a score of 0.

        It embeds nothing, so it needs no model and costs nothing.
        """
        return [Passage(text, source, 0.0) for text, source in self._open_index(None).chunks]

    def _made_of(self) -> dict[str, Any]:
        options = {name: value for name, value in vars(self).items() if name not in ("source", "_index")}
        return options | {"documents": DIGEST + content_id(checksums(self.source))}

    def _open_index(self, embedder: Model | None) -> "Index":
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
                except LooplabError as error:  # Every later case would have the same error.
                    raise RunStopped(str(error)) from None
            return self._index


def _check_count(name: str, value: Any) -> None:
    if not isinstance(value, int) or value < 1:
        raise LooplabError(f"{name} must be a whole number, 1 or more.")
