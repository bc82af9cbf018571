"""Checks the evidence in your own questions, so that a mistake in a row is never counted as a search miss."""

import re
import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from looplab import Case, LooplabError, scorers
from looplab.cases import CaseFile
from looplab.course import as_text, with_folders
from looplab.systems import Passage, Retriever
from looplab.systems.documents import read_documents, text_of

FILE_NAME = re.compile(r"\w\.[a-z]{2,4}$", re.IGNORECASE)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n")
LEAST_SIMILARITY = 0.4  # From 0 to 1. A sentence that is less like the evidence is not suggested.
LONGEST_SUGGESTION = 200  # In characters.


def findable_cases(rows: CaseFile, folder: Path) -> list[Case]:
    """Makes a case of each row whose evidence is in a document, and prints what is wrong with the others."""
    documents = whole_documents(folder)
    cases = []
    for row, place in zip(rows, rows.places, strict=True):
        try:
            # A row may list several pieces of evidence, with | between them. All of them must be found.
            pieces = [piece.strip() for piece in as_text(row.meta["evidence"]).split("|")]
            evidence = [checked(piece, documents, folder) for piece in pieces]
        except LooplabError as problem:
            print(f"Left out {place}. {problem}")
            continue
        cases.append(Case(row.input, "|".join(evidence)))
    print(f"Rows whose evidence is in the documents: {len(cases)} of {len(rows)}. Only these are scored.")
    return cases


def whole_documents(folder: Path) -> list[Passage]:
    """Reads each document as a Retriever does, and keeps it in one piece."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # my_documents has already said which files it left out.
        contents = read_documents(folder, None)
    return [Passage(text_of(name, content), name, score=0) for name, content in contents.items()]


def checked(evidence: str, documents: Sequence[Passage], folder: Path) -> str:
    """Returns the evidence as the scorer needs it. Raises an error if no search could ever find it."""
    if not evidence:
        raise LooplabError("Its evidence has a | with nothing on one side.")
    if len(evidence) > Retriever.chunk_size:
        raise LooplabError("Its evidence is longer than a chunk. Copy only the few words with the answer.")
    evidence = str(with_folders(evidence, folder))
    if scorers.recall.grade(documents, evidence).value == 1:
        return evidence
    if FILE_NAME.search(evidence):
        advice = "If it names a file, save that file as .txt, .md or .pdf."
    elif sentence := closest_sentence(evidence, documents):
        advice = f"Copy the words exactly, with any marks such as **. The closest text is {sentence!r}."
    else:
        advice = "Copy the words exactly, from a .txt, .md or .pdf file."
    raise LooplabError(f"The evidence {evidence!r} is in no document that was read. {advice}")


def closest_sentence(evidence: str, documents: Sequence[Passage]) -> str | None:
    """Returns the start of the documents' sentence that looks most like the evidence, if any is like it."""
    sentences = []
    for document in documents:
        sentences += SENTENCE_END.split(document.text)
    closest = get_close_matches(evidence, sentences, n=1, cutoff=LEAST_SIMILARITY)
    return closest[0][:LONGEST_SUGGESTION] if closest else None
