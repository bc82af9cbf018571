"""Splits cases into dev and test, and finds cases that nearly repeat another case."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from looplab.cases.load import as_cases
from looplab.datatypes import Case, LooplabError, as_text, content_id, tidy

if TYPE_CHECKING:
    from pandas import DataFrame


def split_cases(
    cases: "Iterable[Case] | DataFrame",
    *,
    test: float = 0.5,
    seed: int | str = 0,
    by: str | Callable[[Case], Any] | None = None,
) -> tuple[list[Case], list[Case]]:
    """Splits cases at random into (dev, test): one set to improve on, and one to measure on at the end.

    `test` is the share to hold out. A case's side depends only on its id and the seed, so adding cases
    moves none. `by` is a `meta` column or a function of the case; cases with one value stay on one side.

    Example:
        >>> dev, test = split_cases([Case(f"ticket {n}") for n in range(100)], test=0.3)
        >>> len(dev), len(test)
        (73, 27)
    """
    if not 0 < test < 1:
        raise LooplabError(f"test is the share of cases to hold out, such as 0.3, not {test!r}.")
    sides: tuple[list[Case], list[Case]] = ([], [])
    for case in as_cases(cases):
        digest = hashlib.sha256(f"{seed}:{_group(case, by)}".encode("utf-8", "surrogatepass")).hexdigest()
        sides[int(digest[:8], 16) / 16**8 < test].append(case)
    return sides


def _group(case: Case, by: str | Callable[[Case], Any] | None) -> str:
    if by is None:
        # Repeats of one input are ID, ID-2 and so on, and must stay on one side.
        stem = case.id.partition("-")[0]
        return stem if stem != case.id and stem == content_id(case.input) else case.id
    if isinstance(by, str) and by not in case.meta:
        raise LooplabError(f"The case {case.id!r} has no column {by!r} to split by.")
    # A case with nothing in the column belongs to no group.
    return tidy(as_text(case.meta[by] if isinstance(by, str) else by(case))) or _group(case, None)


class NearCopy(NamedTuple):
    """A `case`, the other case that is most like it as `twin`, and their `similarity` from 0 to 1."""

    case: Case
    twin: Case
    similarity: float


def find_leaks(
    seen: "Sequence[Case] | DataFrame", held_out: "Iterable[Case] | DataFrame", *, threshold: float = 0.6
) -> list[NearCopy]:
    """Finds the held-out cases that nearly repeat a seen one, and lists the most alike first.

    Similarity is the share of three-letter pieces that two inputs have in common (Jaccard), ignoring
    letter case and punctuation. It finds retyped copies in any script, but not paraphrases.
    Inputs made from one template are all alike, so read the pairs before you drop any.

    Example:
        >>> [leak] = find_leaks([Case("I was charged twice")], [Case("i was charged twice!"), Case("Help")])
        >>> leak.case.input, leak.twin.input, leak.similarity
        ('i was charged twice!', 'I was charged twice', 1.0)
    """
    known = _KnownCases(threshold)
    for case in as_cases(seen):
        known.add(case)
    leaks = [leak for case in as_cases(held_out) if (leak := known.match(case))]
    return sorted(leaks, key=lambda leak: -leak.similarity)


def find_duplicates(cases: "Iterable[Case] | DataFrame", *, threshold: float = 0.6) -> list[NearCopy]:
    """Finds the cases that nearly repeat an earlier case of the same set, and lists the most alike first.

    Similarity is measured as in `find_leaks`. A `twin` is never itself listed as a duplicate, so you can
    drop every `case` and still keep one of each group. The expected values are not compared.

    Example:
        >>> [copy] = find_duplicates([Case("I was charged twice"), Case("Help"), Case("Was charged twice!")])
        >>> copy.case.input, copy.twin.input
        ('Was charged twice!', 'I was charged twice')
    """
    known, duplicates = _KnownCases(threshold), []
    for case in as_cases(cases):
        if duplicate := known.match(case):
            duplicates.append(duplicate)
        else:
            known.add(case)
    return sorted(duplicates, key=lambda duplicate: -duplicate.similarity)


class _KnownCases:
    """Cases indexed by their three-letter pieces, so that a new case meets only those that share a piece."""

    def __init__(self, threshold: float) -> None:
        if not 0 < threshold <= 1:
            raise LooplabError(f"threshold must be above 0 and at most 1, not {threshold!r}.")
        self._threshold = threshold
        self._cases: list[Case] = []
        self._sizes: list[int] = []
        self._places_with: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, case: Case) -> None:
        pieces = _pieces(case)
        for piece in pieces:
            self._places_with[piece].append(len(self._cases))
        self._cases.append(case)
        self._sizes.append(len(pieces))

    def match(self, case: Case) -> NearCopy | None:
        """Finds the known case that is most like this one, if it reaches the threshold. The earliest wins."""
        pieces, sizes = _pieces(case), self._sizes
        shared = Counter(chain.from_iterable(self._places_with.get(piece, ()) for piece in pieces))
        enough = self._threshold * len(pieces) - 1e-9
        alike = [(n / (len(pieces) + sizes[place] - n), -place) for place, n in shared.items() if n >= enough]
        similarity, place = max(alike, default=(0.0, 0))
        return NearCopy(case, self._cases[-place], similarity) if similarity >= self._threshold else None


def _pieces(case: Case) -> set[str]:
    """Every run of three characters in the input."""
    text = tidy(as_text(case.input))
    words = re.sub(r"(?<!\d)[^\w\s]|[^\w\s](?!\d)", "", text).split()  # 12+13 is not 12*13
    padded = f" {' '.join(words) or text} "
    return {padded[start : start + 3] for start in range(max(1, len(padded) - 2))}
