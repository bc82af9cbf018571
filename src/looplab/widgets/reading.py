"""What review() shows, which is a list of outputs to read, and what it exports."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from markupsafe import Markup

from looplab.datatypes import (
    Case,
    Log,
    LooplabError,
    Result,
    Span,
    as_text,
    column_key,
    is_blank,
    tidy,
    with_unique_ids,
)
from looplab.display.conversation import conversation
from looplab.display.files import json_if_nested, write_csv
from looplab.display.turns import conversation_before, turns_of
from looplab.redaction import hide_in_trace
from looplab.results import Run
from looplab.results.agreeing import Agreement
from looplab.scorers.judges.asking import has_copied_reference
from looplab.store.notes import Note
from looplab.widgets.notes import Notes, blank_note, note_in_a_line

EXPORTED_COLUMNS = ("id", "input", "output", "correct", "expected", "correction", "tags", "note", "reviewer")
Source = Run | Agreement | Iterable[Result | Case]


@dataclass(frozen=True)
class Item:
    """One output to read."""

    blank: Note
    reason: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)
    trace: Sequence[Span] = ()
    disagreement: Sequence[Note] = ()  # Two people's notes on it.

    @property
    def conversation(self) -> Any:
        """The input, with every later turn that came before the output."""
        return conversation_before(self.blank.output, self.blank.input, self.trace)

    @property
    def remarks(self) -> list[tuple[str, str]]:
        readers = [(note.by or "a reader", note_in_a_line(note)) for note in self.disagreement]
        return [("why", self.reason), *readers]

    def card(self) -> Markup:
        blank = self.blank
        case = Case(blank.input, blank.reference, id=blank.id, meta=self.meta)
        return conversation(case, blank.output, self.trace, self.remarks)

    def card_rows(self) -> list[tuple[str, Any]]:
        """The texts on the card, to search in. A system prompt is left out, since every case would match."""
        rows = [("expected", self.blank.reference), *self.remarks, *self.meta.items()]
        for turn in turns_of(self.blank.input, self.blank.output, self.trace):
            texts = [turn.content] if turn.kind == "message" else [turn.name, turn.content, turn.result]
            rows += [(turn.name, text) for text in (*texts, turn.error) if text is not None]
        return [(name, text) for name, text in rows if name != "system"]


def items_of(source: Source, output: str | None) -> list[Item]:
    if isinstance(source, Agreement):
        if not source.readers:
            raise LooplabError("review() shows an agreement only if it is between two people's notes.")
        return [_disagreement(pair) for pair in source.disagreements]
    given = list(source.failures if isinstance(source, Run) else source)
    results = [one for one in given if isinstance(one, Result)]
    if len(results) == len(given):
        return [replace(_item(one.case, one.output, one.reason), trace=one.trace) for one in results]
    cases = with_unique_ids(one for one in given if isinstance(one, Case))
    if len(cases) < len(given):
        raise LooplabError("review() takes a run, a list of its results, or a list of cases.")
    if output and not any(output in case.meta for case in cases):
        raise LooplabError(f"There is no column {output!r} among the cases' other columns.")
    column = output or "output"
    items = [_item(case, case.meta.get(column), "", column) for case in cases]
    if any(has_copied_reference(case.expected, case.meta) for case in cases):
        # The expected values are an earlier reader's answers, and must not be exported as references.
        return [replace(item, blank=replace(item.blank, reference=None)) for item in items]
    return items


def _item(case: Case, output: Any, reason: str, output_column: str = "") -> Item:
    meta = {name: value for name, value in case.meta.items() if column_key(name) != column_key(output_column)}
    log = case.log or Log()
    return Item(blank_note(case, output), reason or log.error or "", meta, hide_in_trace(log.trace))


def _disagreement(pair: tuple[Note, Note]) -> Item:
    note = pair[0]
    return Item(blank_note(Case(note.input, note.reference, id=note.id), note.output), disagreement=pair)


def sample_of(items: list[Item], size: int, notes: Notes) -> list[Item]:
    """Every item that has a note, and enough others to make up the size."""
    shuffled = sorted(items, key=lambda item: item.blank.key)  # By hash, so new rows don't reorder the old.
    noted = [item for item in shuffled if notes.on(item.blank)]
    unread = [item for item in shuffled if not notes.on(item.blank)]
    return noted + unread[: max(0, size - len(noted))]


def matches(query: str, values: Iterable[Any]) -> bool:
    """Whether every word of the query is somewhere in the values, in any letter case."""
    words = tidy(query).split()
    text = tidy("\n".join(map(as_text, values))) if words else ""
    return all(word in text for word in words)


def export(noted: Iterable[tuple[Item, Note]], notes_file: Path) -> tuple[Path, Path]:
    """Writes two new files beside the notes: labels to test a judge on, and cases to test a system on.

    They are separate because a reader's right answer gives their verdict away: for an output that passed,
    it is that output. A judge that was shown it as the reference would agree with any labels at all.
    """
    seen: Counter[str] = Counter()
    label_rows, case_rows = [], {}
    for item, note in noted:
        seen[note.id] += 1
        # With repeats, a case has several outputs. Each is a row of labels, and needs an id of its own.
        label_id = note.id if seen[note.id] == 1 else f"{note.id} ({seen[note.id]})"
        correct = {True: "yes", False: "no", None: ""}[note.passed]
        label = {"id": label_id, "input": item.conversation, "output": note.output, "correct": correct}
        reference, correction = item.blank.reference, _correction(item, note)
        label_rows.append(_row(item, note, **label, expected=reference, correction=correction))
        if note.id not in case_rows or not is_blank(correction):
            answers = (correction, reference, note.output if note.passed else None)
            right_answer = next((answer for answer in answers if not is_blank(answer)), None)
            # A reference belongs to the case as it was written. Any other answer is the last turn's.
            given = item.conversation if is_blank(reference) else note.input
            case_rows[note.id] = _row(item, note, id=note.id, input=given, expected=right_answer)
    for number in count(1):
        stem = notes_file.stem if number == 1 else f"{notes_file.stem}-{number}"
        labels, cases = notes_file.with_name(f"{stem}.csv"), notes_file.with_name(f"{stem}-cases.csv")
        if not labels.exists() and not cases.exists():
            break
    write_csv(labels, label_rows)
    write_csv(cases, list(case_rows.values()))
    return labels, cases


def _correction(item: Item, note: Note) -> Any:
    """The right answer, if the reader typed one."""
    not_corrections = [item.blank.reference, note.reference]  # As it is today, and as it was when noted.
    if note.passed is False:
        not_corrections.append(note.output)  # An output that failed can't be the right answer.
    if as_text(note.expected).strip() in (as_text(value).strip() for value in not_corrections):
        return None
    return note.expected


def _row(item: Item, note: Note, **cells: Any) -> dict[str, Any]:
    """These cells, then the note, then the case's other columns."""
    cells |= {"tags": ", ".join(note.tags), "note": note.note, "reviewer": note.by}
    cells |= {name: cell for name, cell in item.meta.items() if column_key(name) not in EXPORTED_COLUMNS}
    return {name: json_if_nested(value) for name, value in cells.items()}
