"""The table that every file format is read into, from lines of cells or from nested data."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

from looplab.cases.cells import data_in
from looplab.cases.columns import Columns, find_column, listed
from looplab.cases.limits import check_cells, check_value
from looplab.datatypes import LooplabError, column_key, is_chat

HEADER_SEARCH_ROWS = 30


class Line(NamedTuple):
    """The cells of one row of a CSV or a sheet. `place` says where a user would look for it: "row 7"."""

    place: str
    cells: list[str]


class Row(NamedTuple):
    """One row of a table, with its values by the name of their column."""

    place: str
    values: dict[str, Any]


@dataclass
class Table:
    """What a file holds, before its columns have roles. `notes` tell the user how it was read."""

    header: list[str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    separator: str = ","

    def column(self, name: str) -> list[Any]:
        return [row.values.get(name) for row in self.rows]

    def set_column(self, name: str, values: Iterable[Any]) -> None:
        if name not in self.header:
            self.header.append(name)
        for row, value in zip(self.rows, values, strict=True):
            row.values[name] = value

    def set_rows(self, records: Iterable[tuple[str, Any]]) -> None:
        """Replaces the rows and the header, and keeps the notes."""
        new = table_from_records(records)
        self.header, self.rows = new.header, new.rows


def table_from_lines(lines: Iterable[Line], wanted: Columns, too_many_advice: str) -> Table:
    """Finds the header, and makes a row of each line below it that is not blank."""
    lines = iter(lines)
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    start = find_header(top, wanted)
    header_line = top[start]
    names = [cell.strip() for cell in header_line.cells]
    while not names[-1]:
        names.pop()
    header = [name or f"column {number}" for number, name in enumerate(names, 1)]
    refuse_repeated_names(header, header_line.place)
    table, width = Table(header, []), len(header)
    if skipped := sum(1 for line in top[:start] if count_filled(line.cells)):
        table.notes.append(f"The header is {header_line.place}. Rows skipped above it: {skipped}.")

    for place, cells in chain(top[start + 1 :], lines):
        if len(cells) > width and count_filled(cells[width:]):
            raise LooplabError(
                f"{place} has {len(cells)} cells, too many for the header's {width}. {too_many_advice}"
            )
        if width > 1 and cells == header_line.cells:
            raise LooplabError(f"{place} repeats the header, as when two files are joined. Delete that row.")
        if "".join(cells).strip():
            table.rows.append(Row(place, dict(zip(header, cells, strict=False))))
    check_cells(width * (len(table.rows) + 1))  # Before the short rows are padded, which takes memory.
    for _, values in table.rows:
        if len(values) < width:
            values.update(dict.fromkeys(header[len(values) :], ""))
    return table


def count_filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(lines: Sequence[Line], wanted: Columns) -> int:
    """The index of the header, which may stand below a title.

    A ticket whose label is "question" must not be taken for the header, or the rows above it would be
    lost. So a row with a usual name counts only if the rows above it do not look like part of the table.
    """
    top = {at: line.cells for at, line in enumerate(lines[:HEADER_SEARCH_ROWS]) if count_filled(line.cells)}
    if not top:
        raise LooplabError("the file is empty.")
    widths = {at: count_filled(cells) for at, cells in top.items()}
    roles = {at: wanted.roles_named_in(cells) for at, cells in top.items()}
    candidates = [at for at in top if roles[at]]
    # A wider candidate that names both roles, or follows a blank row, shows that "Query" above is a title.
    strong = [at for at in candidates if widths[at] > 1 and (roles[at] == 2 or at - 1 not in top)]
    for at in candidates:
        if widths[at] == 1 and any(later > at for later in strong):
            continue
        above = [width for earlier, width in widths.items() if earlier < at]
        if not above or max(above) < widths[at]:
            return at
        # An export's details are pairs, such as "Exported, 5 May". One row may name groups of columns.
        if (roles[at] == 2 or wanted.input) and (max(above) <= 2 or len(above) == 1):
            return at
    # No row has a usual name. The error about that will list the first row that looks like a table's.
    return next(at for at, width in widths.items() if width >= min(2, max(widths.values())))


def refuse_repeated_names(names: Sequence[str], place: str) -> None:
    seen: set[str] = set()
    for name in names:
        if column_key(name) in seen:
            raise LooplabError(f"{place} has the column {name!r} twice. Rename one.")
        seen.add(column_key(name))


def table_from_records(records: Iterable[tuple[str, Any]], notes: Sequence[str] = ()) -> Table:
    """Makes a row of each object, which comes after its place. A bare text or chat is an input."""
    header: dict[str, str] = {}  # The first spelling of each column, by its key.
    columns: dict[str, str] = {}  # The column of each spelling that was met.
    rows = []
    for place, record in records:
        check_value(record, place)
        if isinstance(record, str) or is_chat(record):
            record = {"input": record}
        if not isinstance(record, dict):
            raise LooplabError(f'{place} is not an object such as {{"input": ..., "expected": ...}}.')
        for name in record:
            if name not in columns:
                columns[name] = header.setdefault(column_key(name), name.strip())
        values = {columns[name]: value for name, value in record.items()}
        if len(values) < len(record):
            refuse_repeated_names(list(record), place)
        rows.append(Row(place, values))
    return Table(list(header.values()), rows, list(notes))


def table_from_documents(documents: Sequence[tuple[str, Any]], wanted: Columns) -> Table:
    """Each JSON or YAML document is a case, unless the only one is a list of cases or holds such a list."""
    notes = []
    if len(documents) == 1:
        only = documents[0][1]
        if isinstance(only, dict) and (key := _key_of_the_cases(only, wanted)):
            notes.append(f"The cases are the list under {key!r}.")
            only = only[key]
        elif isinstance(only, dict) and _is_by_column(only):
            notes.append("It holds a list for each column. If it is one case, put it inside [ ].")
            columns = [cells.values() if isinstance(cells, dict) else cells for cells in only.values()]
            only = [dict(zip(only, cells, strict=True)) for cells in zip(*columns, strict=True)]
        if isinstance(only, list):
            documents = [(f"item {number}", item) for number, item in enumerate(only, 1)]
    return table_from_records(documents, notes)


def _key_of_the_cases(document: dict[str, Any], wanted: Columns) -> str | None:
    """The key under which an object holds its list of cases, or None if the object is itself a case."""
    if "vars" in document:  # It is one of promptfoo's tests, and its list holds assertions.
        return None
    keys = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict) and not is_chat(value)
        if key != "choices"  # An option has a text and a label too, but is not a case.
    ]
    has_own_input = wanted.roles_named_in(document.keys() - {"description"})  # That may describe the set.
    if has_own_input or any(name.partition(".")[0] in keys for name in wanted.named()):
        keys = [key for key in keys if wanted.roles_named_in(document[key][0]) == 2]
    keys = [key for key in keys if wanted.roles_named_in(document[key][0])] or keys
    if len(keys) > 1:
        raise LooplabError(f"it holds several lists: {listed(keys)}. Save the one with the cases by itself.")
    return keys[0] if keys else None


def _is_by_column(document: dict[str, Any]) -> bool:
    """True for lists of one length, as ragas takes, and for objects keyed by row number, as pandas writes."""
    columns = list(document.values())
    if all(isinstance(cells, dict) and all(map(str.isdigit, cells)) for cells in columns):
        return len(set(map(tuple, columns))) == 1
    if any(name in ("turns", "conversations") or is_chat(document[name]) for name in document):
        return False
    return all(isinstance(cells, list) for cells in columns) and len(set(map(len, columns))) == 1


def add_named_paths(table: Table, wanted: Columns) -> None:
    """Makes a column of each dotted path that the user named, such as outputs.response or turns.0."""
    for path in wanted.named():
        first, *steps = path.split(".")
        column = find_column(table.header, first)
        if not column or find_column(table.header, path):
            continue
        values = table.column(column)
        for step in steps:
            parents = [data_in(value) for value in values]
            values = [_child(parent, step) for parent in parents]
            if all(value is None for value in values):
                keys = {key: None for parent in parents if isinstance(parent, dict) for key in parent}
                there = f" The names there are {listed(list(keys))}." if keys else ""
                raise LooplabError(f"no row has {step!r} on the path {path!r}.{there}")
        table.set_column(path, values)


def _child(parent: Any, step: str) -> Any:
    if isinstance(parent, dict):
        return parent.get(step if step in parent else find_column(parent, step))
    if isinstance(parent, list) and re.fullmatch(r"-?\d{1,9}", step):
        return parent[int(step)] if -len(parent) <= int(step) < len(parent) else None
    return None
