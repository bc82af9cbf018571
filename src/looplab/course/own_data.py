"""Finds the learner's own cases and documents, for the last part of each lesson."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from looplab.cases import CaseFile, load_cases
from looplab.cases.files import SUFFIXES
from looplab.cases.load import NoExpectedColumn
from looplab.datatypes import Case, LooplabError, as_text, as_verdict, is_blank
from looplab.display.words import counted, one_line, visible
from looplab.results import Run
from looplab.systems.documents import SUFFIXES as DOCUMENT_SUFFIXES
from looplab.systems.documents import read_documents

MY = Path("..", "..", "my")  # From a lesson's folder.
ROWS_NAMED = 5


class MyCases(CaseFile):
    is_sample = False


def my_cases(sample: str, name: str = "cases", *, needs: Sequence[str] = (), **columns: Any) -> MyCases:
    """The cases in the course's my/ folder or, until there is such a file, the lesson's sample.

    It keeps the rows that have something in each column that the lesson `needs`, and names the others.
    """
    file = _find(name)
    if file is None:
        print(f"There is no my/{Path(name).stem}.csv or .xlsx yet, so this part uses {sample}.")
        if others := [path.name for path in _files() if path.suffix.lower() in (".csv", ".xlsx")]:
            print(f"To use my/{visible(others[0])}, add name={others[0]!r} to my_cases(...).")
    shown = f"my/{visible(file.name)}" if file else sample
    try:
        cases = load_cases(file, **columns) if file else load_cases(sample)
    except LooplabError as problem:
        raise LooplabError(str(problem).replace(str(file or sample), shown, 1)) from None
    kept, left_out = _with_columns(cases, needs, shown)
    notes = cases.notes
    if "expected" not in needs:
        # A learner who followed this note's advice would give away a column that the lesson does need.
        notes = [note for note in notes if not isinstance(note, NoExpectedColumn)]
    if file:
        print(f"Read {counted(len(cases), 'case')} from {shown}.")
        for line in (*notes, *left_out):
            print(visible(line))
    found = MyCases(kept.values(), cases.path, cases.columns, notes, [cases.places[at] for at in kept])
    found.is_sample = file is None
    return found


def my_documents(cases: MyCases, sample: str) -> Path | None:
    """The documents that go with these cases: my/docs/ for the learner's own, and never the sample's."""
    folder = next((path for path in _entries() if path.name.lower() == "docs" and path.is_dir()), None)
    if cases.is_sample:
        if folder:
            print("my/docs/ is not used until there are questions about it in my/cases.csv.")
        return Path(sample)
    if folder is None:
        print("There is no my/docs/ folder yet. Put the documents that answer your questions there.")
        return None
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        documents = read_documents(folder, None)
    print(f"Read {counted(len(documents), 'document')} from my/docs/.")
    for warning in warned:
        print(visible(str(warning.message)))
    return folder


def with_folders(evidence: Any, documents: Path) -> Any:
    """A document's name as a Retriever gives it: team/it.md for it.md. Any other text stays as it is."""
    name = as_text(evidence).strip().replace("\\", "/").lower()
    if not name.endswith(DOCUMENT_SUFFIXES) or "|" in name:
        return evidence
    paths = sorted(path.relative_to(documents).as_posix() for path in documents.rglob("*"))
    whole = [path for path in paths if path.lower() == name]
    found = whole or [path for path in paths if path.lower().endswith(f"/{name}")]
    if len(found) != 1:
        problem = f"could be {' or '.join(found)}. Write its folder too" if found else "is not in my/docs/"
        raise LooplabError(f"The evidence {evidence!r} {problem}.")
    return found[0]


def stop_on_errors(run: Run) -> Run:
    """Returns the run, unless a case raised an error. A crash in your code must not look like a low score."""
    crashed = [result for result in run.results if result.error]
    if crashed:
        first = crashed[0]
        raise LooplabError(
            f"There is no score, because {len(crashed)} of {counted(len(run.results), 'case')} raised an "
            f"error. For the input {one_line(first.input, 120)!r}, the error is: {first.error}"
        )
    return run


def _entries() -> list[Path]:
    return sorted(MY.glob("[!.~]*"))


def _files() -> list[Path]:
    return [path for path in _entries() if path.is_file()]


def _find(name: str) -> Path | None:
    """The file in my/ with this name. Failing that, the newest that differs only in capitals or ending."""
    if Path(name).suffix and (MY / name).is_file():
        return MY / name
    stem = Path(name).stem.lower()
    alike = [path for path in _files() if path.name.lower().partition(".")[0].strip() == stem]
    readable = [path for path in alike if path.suffix.lower() in SUFFIXES]
    if not readable:
        if alike:
            raise LooplabError(f"Can't read my/{alike[0].name}. Save it as my/{stem}.csv or my/{stem}.xlsx.")
        return None
    newest, *older = sorted(readable, key=lambda path: path.stat().st_mtime, reverse=True)
    for path in older:
        print(f"my/{visible(path.name)} is not used, since my/{visible(newest.name)} is newer.")
    return newest


def _with_columns(cases: CaseFile, needs: Sequence[str], file: str) -> tuple[dict[int, Case], list[str]]:
    """The usable cases by their position, and sentences that say which cases were left out."""
    kept, left_out = dict(enumerate(cases)), []
    for column in needs:
        exists = cases.columns.expected if column == "expected" else any(column in one.meta for one in cases)
        if not exists:
            return {}, [f"This part needs a column called {column!r}, and {file} has none."]
        # An empty output is an answer too.
        blank = [at for at, case in kept.items() if column != "output" and is_blank(_cell(case, column))]
        if blank:
            rows = ", ".join(cases.places[at] for at in blank[:ROWS_NAMED])
            if len(blank) > ROWS_NAMED:
                rows += ", ..."
            left_out.append(f"Left out {counted(len(blank), 'case')} with no {column!r}: {rows}.")
        for at in blank:
            del kept[at]
    if "correct" in needs:
        for at, case in kept.items():
            _check_label(case.meta["correct"], f"{file}, {cases.places[at]}")
    return kept, left_out


def _cell(case: Case, column: str) -> Any:
    return case.expected if column == "expected" else case.meta.get(column)


def _check_label(label: Any, place: str) -> None:
    try:
        as_verdict(label)
    except LooplabError:
        raise LooplabError(
            f"{place}: 'correct' is {label!r:.40}. Write yes or no, or leave it empty."
        ) from None
