"""How far a scorer's verdicts agree with labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from looplab.datatypes import LooplabError, as_text, as_verdict
from looplab.display.report import Report, Reported
from looplab.display.words import counted, decimals_for, percent
from looplab.results.run import Run
from looplab.stats.estimates import estimate
from looplab.store.notes import Note


@dataclass(frozen=True)
class Readers:
    """Two people's notes, paired by the output that they are about."""

    names: tuple[str, str]
    pairs: Sequence[tuple[Note, Note]]  # For each output that has a verdict from both.
    left_out: int  # Outputs that have a verdict from only one.

    @classmethod
    def of(cls, first: Sequence[Note], second: Sequence[Note]) -> "Readers":
        names = _name(first, "the first reader"), _name(second, "the second reader")
        one, other = (
            {note.key: note for note in notes if note.passed is not None} for notes in (first, second)
        )
        pairs = [(one[key], other[key]) for key in one if key in other]
        if not pairs:
            raise LooplabError(f"No output has a verdict from both {names[0]} and {names[1]}.")
        return cls(names, pairs, len(one.keys() ^ other.keys()))


def _name(notes: Sequence[Note], otherwise: str) -> str:
    names = sorted({note.by for note in notes})
    if len(names) > 1:
        raise LooplabError(
            f"These notes are by several people, {names}. Take one's with load_notes(path, by={names[-1]!r})."
        )
    return names[0] if names and names[0] else otherwise


@dataclass(frozen=True, repr=False)
class Agreement(Reported):
    """How well verdicts match labels, as `agreement` returns it.

    A missing verdict counts against every rate. A rate with nothing to measure is None.
    """

    true_passes: int
    false_passes: int
    true_fails: int
    false_fails: int
    missing_on_good: int
    missing_on_bad: int
    interval: tuple[float, float]  # The 95% confidence interval of the accuracy.
    readers: Readers | None = None  # If these are two people's notes.

    @property
    def disagreements(self) -> list[tuple[Note, Note]]:
        """The pairs of notes in which two people gave different verdicts."""
        pairs = self.readers.pairs if self.readers else ()
        return [(one, other) for one, other in pairs if one.passed != other.passed]

    @property
    def good(self) -> int:
        return self.true_passes + self.false_fails + self.missing_on_good

    @property
    def bad(self) -> int:
        return self.true_fails + self.false_passes + self.missing_on_bad

    @property
    def total(self) -> int:
        return self.good + self.bad

    @property
    def accuracy(self) -> float:
        """The share of all verdicts that match their label."""
        return (self.true_passes + self.true_fails) / self.total

    @property
    def true_positive_rate(self) -> float | None:
        """The share of good answers that got a pass."""
        return self.true_passes / self.good if self.good else None

    @property
    def true_negative_rate(self) -> float | None:
        """The share of bad answers that got a fail."""
        return self.true_fails / self.bad if self.bad else None

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 0 is the agreement that guessing at the same rates would get, and 1 is perfect."""
        passes, fails = self.true_passes + self.false_passes, self.true_fails + self.false_fails
        by_luck = (passes * self.good + fails * self.bad) / self.total**2
        return None if by_luck == 1 else (self.accuracy - by_luck) / (1 - by_luck)

    def report(self) -> Report:
        def shown(rate: float | None) -> str:
            return "not measurable" if rate is None else percent(rate, decimals_for(self.total))

        low, high = map(shown, self.interval)
        notes = [
            f"Passes {self.true_passes:,} of {self.good:,} good answers: "
            f"true-positive rate {shown(self.true_positive_rate)}",
            f"Fails {self.true_fails:,} of {self.bad:,} bad answers: "
            f"true-negative rate {shown(self.true_negative_rate)}",
            f"Cohen's kappa {'not measurable' if self.kappa is None else format(self.kappa, '.2f')}",
        ]
        if self.readers:
            one, other = self.readers.names
            notes[:2] = [
                f"Both pass {self.true_passes:,}, and both fail {self.true_fails:,}. "
                f"Only {one} passes {self.false_passes:,}, and only {other} {self.false_fails:,}."
            ]
            if self.readers.left_out:
                notes.append(f"Left out: {counted(self.readers.left_out, 'output')} with one verdict.")
            rate = f"{shown(self.accuracy)} of {counted(self.total, 'output')}"
            return Report(
                f"{one} and {other} agree on {rate} (95% confidence interval {low} to {high})", notes
            )
        if missing := self.missing_on_good + self.missing_on_bad:
            notes.append(f"{counted(missing, 'answer')} got no verdict, which counts as disagreeing.")
        return Report(
            f"Agrees with the labels on {shown(self.accuracy)} (95% confidence interval {low} to {high})",
            notes,
        )


def agreement(verdicts: Iterable[Any] | Run, labels: Iterable[Any] | str) -> Agreement:
    """Measures how well verdicts match labels. Each is a bool, a Score, or a word such as "yes" or "fail".

    Given a run and the name of a `meta` column, it compares each case's verdict with that column.
    Given two people's notes, it pairs them by the output that they are about.

    Example:
        >>> from looplab import agreement
        >>> found = agreement([True, True, True, False], ["yes", "yes", "no", "no"])
        >>> found.accuracy, found.true_positive_rate, found.true_negative_rate
        (0.75, 1.0, 0.5)
    """
    groups = None
    if not isinstance(verdicts, Run) and not isinstance(labels, str):
        verdicts, labels = list(verdicts), list(labels)
        if any(isinstance(one, Note) for one in (*verdicts, *labels)):
            return _between_readers(verdicts, labels)
    if isinstance(verdicts, Run):
        groups = list(verdicts.groups.values())
        verdicts, labels = _from_run(verdicts, labels)
    elif isinstance(labels, str):
        raise LooplabError("A column's name goes with a run. With a list of verdicts, give a list of labels.")
    given = [None if verdict is None else as_verdict(verdict) for verdict in verdicts]
    truths = [as_verdict(label) for label in labels]
    if not truths or len(given) != len(truths):
        raise LooplabError(f"Need one label for each verdict, not {len(truths)} for {len(given)}.")
    counts = Counter(zip(given, truths, strict=True))
    agreed = [verdict == truth for verdict, truth in zip(given, truths, strict=True)]
    return Agreement(
        true_passes=counts[True, True],
        false_passes=counts[True, False],
        true_fails=counts[False, False],
        false_fails=counts[False, True],
        missing_on_good=counts[None, True],
        missing_on_bad=counts[None, False],
        interval=estimate(agreed, groups or range(len(agreed))).interval,
    )


def _between_readers(first: list[Any], second: list[Any]) -> Agreement:
    if not all(isinstance(one, Note) for one in (*first, *second)):
        raise LooplabError("Notes go with another person's notes. To test a scorer on them, export them.")
    readers = Readers.of(first, second)
    found = agreement([one.passed for one, _ in readers.pairs], [other.passed for _, other in readers.pairs])
    return replace(found, readers=readers)


def _from_run(run: Run, labels: Iterable[Any] | str) -> tuple[list[bool | None], Iterable[Any]]:
    verdicts: list[bool | None] = []
    for tries in run.tries.values():
        has_verdict = len(tries) == run.repeats and not any(one.error for one in tries)
        verdicts.append(all(one.passed for one in tries) if has_verdict else None)
    if not isinstance(labels, str):
        return verdicts, labels
    for case in run.cases:
        if not as_text(case.meta.get(labels)).strip():
            raise LooplabError(f"The case {case.id!r} has no label in {labels!r}. Label it, or leave it out.")
    return verdicts, [case.meta[labels] for case in run.cases]
