"""An index on disk, in a folder that is named after the documents' content."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import bm25s
import numpy
from semantic_text_splitter import TextSplitter

from looplab.datatypes import LooplabError, ModelError, RunStopped, content_id
from looplab.folders import cache_folder
from looplab.models import Model
from looplab.models.embeddings import embed_once
from looplab.systems import vectors
from looplab.systems.documents import Source, read_documents, text_of, title_of
from looplab.systems.terms import terms

RECIPE_VERSION = 1  # Raise it when the same documents would give another index.
HOSTED_BATCH = 100  # As many as Model.embed sends in one request, so that a refusal loses only that.
_MADE_WITH = ("bm25s", "pypdf", "semantic-text-splitter", "snowballstemmer")


@dataclass(frozen=True)
class Index:
    chunks: list[tuple[str, str]]  # the text, and its document's name
    bm25: Any
    nearest: vectors.Nearest | None  # None in an index of keywords alone


def open_index(
    source: Source, encoding: str | None, chunk_size: int, overlap: int, embedder: Model | None, store: str
) -> Index:
    documents = read_documents(source, encoding)
    content = _digest(documents)
    place = content if isinstance(source, Mapping) else str(Path(source).expanduser().resolve())
    recipe = content_id([place, chunk_size, overlap, embedder._definition() if embedder else None])
    folder = cache_folder() / "indexes" / recipe / content
    try:
        if not folder.exists():
            _build(folder, documents, TextSplitter(chunk_size, overlap), embedder)
        chunks = [(text, name) for text, name in json.loads((folder / "chunks.json").read_bytes())]
        nearest = vectors.STORES[store](folder) if embedder else None
        return Index(chunks, bm25s.BM25.load(folder, show_progress=False), nearest)
    except LooplabError:
        raise
    except (OSError, ValueError, EOFError) as error:
        raise LooplabError(
            f"Can't use the index {folder}: {error}. Delete it, or set LOOPLAB_CACHE to another folder."
        ) from None


def unit_vectors(rows: vectors.Vectors) -> vectors.Vectors:
    units: vectors.Vectors = rows / numpy.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
    return units


def _embed_chunks(embedder: Model, texts: list[str]) -> vectors.Vectors:
    if embedder.provider == "local":  # It keeps its own vectors.
        return embedder.embed(texts)
    # Kept by text, so that neither a refused batch nor an edit to one document pays for the rest again.
    kept = cache_folder() / "indexes" / "vectors.sqlite"
    try:
        return embed_once(texts, embedder.embed, content_id(embedder._definition()), HOSTED_BATCH, kept)
    except ModelError as error:
        raise RunStopped(f"Could not embed the documents: {error}. Finished batches are kept.") from None


def _digest(documents: Mapping[str, bytes | str]) -> str:
    checksums = [
        [name, hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else ascii(content)]
        for name, content in documents.items()
    ]
    return content_id([RECIPE_VERSION, list(map(version, _MADE_WITH)), checksums])


def _build(
    folder: Path, documents: Mapping[str, bytes | str], splitter: TextSplitter, embedder: Model | None
) -> None:
    chunks, searched = [], []
    for name, content in documents.items():
        text = text_of(name, content)
        title = title_of(name, text)
        for chunk in splitter.chunks(text):
            chunks.append((chunk, name))
            # "It holds 1.5 litres" is found only if the chunk says what "it" is.
            searched.append(chunk if title in chunk else f"{title}\n{chunk}")
    words = terms(searched)
    if not any(words):
        raise LooplabError("The documents hold no words to search.")
    bm25 = bm25s.BM25(dtype="float64")
    bm25.index(words, show_progress=False)
    rows = unit_vectors(_embed_chunks(embedder, searched)) if embedder else None

    # Built aside and then renamed, so that no other process ever opens half an index.
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent.parent) as scratch:
        draft = Path(scratch, "index")
        bm25.save(draft, show_progress=False)
        if rows is not None:
            numpy.save(draft / vectors.FILE_NAME, rows)
        (draft / "chunks.json").write_text(json.dumps(chunks), encoding="ascii")
        with suppress(OSError):  # Another process got there first.
            draft.rename(folder)
    for outdated in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
