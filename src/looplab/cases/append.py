"""Adds one case to the end of a CSV, in that file's own columns, separator, encoding and line ends."""

import csv
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from looplab.cases.columns import Columns, listed, resolve
from looplab.cases.csv_files import read_csv
from looplab.cases.files import decode
from looplab.cases.load import cases_in
from looplab.cases.table import Table
from looplab.datatypes import LooplabError, canonical, column_key, inert

SUFFIXES = (".csv", ".tsv")


def append_case(
    path: Path, input: str, expected: str, others: Mapping[str, str], options: Mapping[str, str] | None = None
) -> None:
    """Adds a row, and changes no byte that is there. `others` are written where it has such a column.

    `options` are those that `load_cases` needs to read the file.
    """
    if path.suffix.lower() not in SUFFIXES:
        raise LooplabError(f"{path.name}: cases can be added only to a .csv or .tsv file.")
    if not input.strip():
        raise LooplabError("The input is empty, so there is no case to add.")
    try:
        old = path.read_bytes() if path.exists() else b""
        rows = [["input", "expected", *others], [input, expected, *others.values()]]
        added = _addition(old, input, expected, others, options or {}) if old else csv_bytes(rows, path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            end = file.tell()
            if file.write(added) < len(added):
                file.truncate(end)
                raise LooplabError("the disk is full, so nothing was added.")
    except OSError as error:
        raise LooplabError(
            f"{path.name}: {error.strerror}. If a spreadsheet has it open, close it."
        ) from None
    except LooplabError as error:
        raise LooplabError(f"{path.name}: {error}") from None


def csv_bytes(rows: list[list[Any]], path: Path) -> bytes:
    """A whole CSV or TSV file, in which no cell runs as a formula."""
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    # Excel reads UTF-8 only after a byte-order mark.
    return "".join(_line(row, separator) + "\r\n" for row in rows).encode("utf-8-sig", "backslashreplace")


def _addition(
    old: bytes, input: str, expected: str, others: Mapping[str, str], options: Mapping[str, str]
) -> bytes:
    """The bytes to add to the file, once it is certain that they will be read back as they were meant."""
    if options.get("conversation"):
        raise LooplabError(
            "it has a row for each turn, so one row can't hold a case. Add it to another file."
        )
    wanted = Columns(options.get("input"), options.get("expected"), options.get("id"))
    text, encoding = decode(old, options.get("encoding"))
    table = read_csv(text, wanted)
    found = re.search(r"\r\n|\r|\n", text)
    line_end = found[0] if found else "\n"
    line = _line(_cells(table, wanted, input, expected, others), table.separator)
    added = ("" if text.endswith(("\r", "\n")) else line_end) + line + line_end
    longer = read_csv(text + added, wanted)
    if longer.rows[:-1] != table.rows:
        raise LooplabError("this row would change how the others are read, so it was not added.")
    case = cases_in(longer, wanted, Path())[-1]
    for written, read in ((input, case.input), (expected, case.expected or "")):
        if isinstance(read, str) and read.split() != written.split():
            raise LooplabError("another tool's layout would misread this case. Add it to another file.")
    try:
        # Some encodings start with a byte-order mark, which belongs only at the start of the file.
        encoded = added.encode(encoding).removeprefix("".encode(encoding))
    except UnicodeEncodeError as error:
        letter = added[error.start]
        raise LooplabError(f"it is in {encoding}, which lacks {letter!a}. Save it as CSV UTF-8.") from None
    if decode(old + encoded, encoding)[0] != text + added:
        raise LooplabError(f"a row in {encoding} would be misread after the others. Save it as CSV UTF-8.")
    return encoded


def _cells(table: Table, wanted: Columns, input: str, expected: str, others: Mapping[str, str]) -> list[str]:
    columns = resolve(wanted, table.header)
    assert columns.input
    if expected and not columns.expected:
        raise LooplabError(f"it has no column for the expected value, only {listed(table.header)}. Add one.")
    for row in table.rows:
        if canonical(row.values[columns.input]).splitlines() == canonical(input).splitlines():
            raise LooplabError(f"{row.place} already has this input.")
    given = {**others, columns.input: input, columns.expected or "": expected}
    by_key = {column_key(name): value for name, value in given.items()}
    return [by_key.get(column_key(name), "") for name in table.header]


def _line(cells: list[Any], separator: str) -> str:
    # A chat is written as JSON, so that it is read back as a chat.
    cells = [json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell for cell in cells]
    line = io.StringIO()
    writer = csv.writer(line, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="")
    writer.writerow(map(inert, cells))
    return line.getvalue()
