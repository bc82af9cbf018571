"""Loads cases: reads a file or a DataFrame into a table, gives its columns roles, and makes a case a row."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar, cast

from looplab.cases.chats import group_turns, read_chats
from looplab.cases.columns import ASSERTIONS, Columns, find_column, how_to_name, listed, resolve, runners_up
from looplab.cases.files import read_table
from looplab.cases.layouts import convert_layout
from looplab.cases.table import Table, add_named_paths
from looplab.datatypes import Case, LooplabError, Meta, as_text, plain_form, with_unique_ids

if TYPE_CHECKING:
    from pandas import DataFrame

Given = TypeVar("Given")
SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}


class NoExpectedColumn(str):
    """The note that a file has no expected column. A caller that needs no such column can leave it out."""


class CaseFile(list[Case]):
    """A list of cases that remembers how its file was read.

    `columns` says which column got which role, `notes` say what was skipped or chosen, and `places`
    says where each case stands in the file, such as "row 7".

    Example:
        cases = load_cases("tickets.csv")
        print(cases.columns.input, cases.places[0], *cases.notes)
    """

    def __init__(
        self, cases: Iterable[Case], path: Path, columns: Columns, notes: list[str], places: list[str]
    ) -> None:
        super().__init__(cases)
        self.path = path
        self.columns = columns
        self.notes = notes
        self._places = json.dumps(places)  # They are seldom read, and one text takes a fifth of the memory.

    @cached_property
    def places(self) -> list[str]:
        return list(json.loads(self._places))


def load_cases(
    path: "str | os.PathLike[str] | DataFrame",
    *,
    input: str | None = None,
    expected: str | None = None,
    id: str | None = None,
    conversation: str | None = None,
    output: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> CaseFile:
    """Reads a CSV, TSV, JSON, JSON Lines, YAML, Parquet or .xlsx file, or a DataFrame, into a list of cases.

    Columns with usual names, such as "question" and "answer", are found for you. `input`, `expected`
    and `id` name any others, and "" says that the file has no such column. `conversation` names the
    column that groups an export with one row for each turn. `output` names a column of stored answers.
    Any of these may be a path into a column, such as "outputs.response". Every column that is not the
    input, the expected value or the id goes to `case.meta`. The list's `notes` say how it was read.

    Example:
        >>> import pandas as pd
        >>> [case] = load_cases(pd.DataFrame({"text": ["Charged twice"], "team": ["billing"]}))  # Or a path.
        >>> case.input, case.expected
        ('Charged twice', 'billing')
    """
    if not _is_frame(path) and not isinstance(path, str | os.PathLike):
        raise LooplabError(f"load_cases reads a path or a pandas DataFrame, not a {type(path).__name__}.")
    file = Path("DataFrame") if _is_frame(path) else Path(cast(str, path)).expanduser()
    wanted = Columns(input, expected, id, conversation, output)
    try:
        if _is_frame(path):
            from looplab.cases.frames import read_frame

            return cases_in(read_frame(path), wanted, file)
        return cases_in(read_table(file, wanted, sheet, encoding), wanted, file)
    except OSError as error:
        raise LooplabError(f"{file}: {error.strerror or error}.") from None
    except LooplabError as error:
        raise LooplabError(f"{file}: {error}") from None


def as_cases(given: "Given | DataFrame", output: str | None = None) -> Given | CaseFile:
    """A DataFrame as cases, and anything else as it is."""
    return load_cases(given, output=output) if _is_frame(given) else cast(Given, given)


def _is_frame(given: object) -> "TypeGuard[DataFrame]":
    """Whoever has a DataFrame has imported pandas, so this never needs to."""
    return isinstance(given, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def cases_in(table: Table, wanted: Columns, file: Path) -> CaseFile:
    """Makes the cases of a table. `wanted` holds the columns that the user named."""
    if not table.rows:
        raise LooplabError("it has no cases.")
    add_named_paths(table, wanted)
    if not wanted.conversation:
        wanted = convert_layout(table, wanted)
        wanted = read_chats(table, wanted)
    columns = resolve(wanted, table.header)
    if columns.conversation:
        table, columns = group_turns(table, columns)
    places = [row.place for row in table.rows]
    cases = _take_cases(table, columns)
    notes = [*runners_up(wanted, columns, table.header), *_doubts(cases, places, table.header, columns)]
    return CaseFile(cases, file, columns, table.notes + notes, places)


def _take_cases(table: Table, columns: Columns) -> list[Case]:
    """Takes each row out of the table as it makes its case, so that a large file is not held twice."""
    assert columns.input
    used = {columns.input, columns.expected, columns.id}
    has_meta = not used.issuperset(table.header)
    id_places: dict[str, str] = {}
    labels: dict[str, str] = {}  # Many cases have one label, and can share its text in memory.
    cases = []
    table.rows.reverse()
    while table.rows:
        place, values = table.rows.pop()
        id_ = as_text(values.get(columns.id)).strip() if columns.id else ""
        if id_ in id_places:
            raise LooplabError(
                f"{place} has the id {id_!r}, and so does {id_places[id_]}. Change one. "
                f'If {columns.id!r} is not a case\'s id, pass id="" in Python or --id= on the command line.'
            )
        if id_:
            id_places[id_] = place
        given = values.get(columns.input)
        if given is None:
            raise LooplabError(f"{place} has no {columns.input!r}.")
        expected = values.get(columns.expected) if columns.expected else None
        if isinstance(expected, str):
            expected = labels.setdefault(expected, expected) if expected.strip() else None
        cases.append(Case(given, expected, id=id_, meta=_meta(values, used) if has_meta else Meta()))
    if all(isinstance(case.input, str) and not case.input.strip() for case in cases):
        raise LooplabError(f"the input column, {columns.input!r}, is empty in every row.")
    return with_unique_ids(cases)


def _meta(values: dict[str, Any], used: set[str | None]) -> Meta:
    others = {name: cell for name, cell in values.items() if name not in used}
    meta = Meta(others)
    nested = others.get("meta")
    if isinstance(nested, dict) and not any(name in meta for name in nested.keys() - {"meta"}):
        del meta["meta"]  # save_cases and `looplab cases --json` write the other columns inside this one.
        meta.update(nested)
    return meta


def _doubts(cases: list[Case], places: list[str], header: list[str], columns: Columns) -> Iterator[str]:
    """Notes on a column that may be missing, and on cells that are blank or hold something hard to see."""
    if not columns.conversation and find_column(header, "role", "speaker"):
        yield f"If each row is one turn of a chat, group them with {how_to_name('conversation')}."
    if not columns.expected and ASSERTIONS not in header:
        advice = f"If there is one, name it with {how_to_name('expected')}."
        yield NoExpectedColumn(f"No expected column was found among {listed(header)}. {advice}")

    texts = {at: case.input for at, case in enumerate(cases) if isinstance(case.input, str)}
    expected = [case.expected for case in cases] if columns.expected and ASSERTIONS not in header else []
    errors = [at for at, value in enumerate(expected) if type(value) is str and value in SPREADSHEET_ERRORS]
    problems = {
        "no input value": [at for at, text in texts.items() if not text.strip()],
        "no expected value": [at for at, value in enumerate(expected) if value is None],
        "a spreadsheet's error, such as #N/A, as the expected value": errors,
    }
    for problem, found in problems.items():
        if len(found) == 1:
            yield f"1 case has {problem}; it is {places[found[0]]}."
        elif found:
            yield f"{len(found)} cases have {problem}; the first is {places[found[0]]}."
    for at, text in texts.items():
        if not text.isascii() and plain_form(text) != text:
            problem = "holds a no-break space or an accent apart from its letter"
            yield f"The input in {places[at]} {problem}. Inputs reach the system as written."
            break
