"""Reads one sheet of an .xlsx workbook, with each cell as the text that was typed."""

import datetime
import io
import re
import warnings
import zipfile
from typing import Any

from looplab.cases.columns import Columns, find_column, how_to_name, listed
from looplab.cases.limits import check_cells, check_size, check_value
from looplab.cases.table import HEADER_SEARCH_ROWS, Line, Table, count_filled, find_header, table_from_lines
from looplab.datatypes import LooplabError, describe_error

MOST_ROWS = 1_048_576
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})""")
# What a number format only prints, or pads with: "text", \x, _x, *x and [Red].
_NOT_FOR_THE_NUMBER = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


def read_workbook(data: bytes, wanted: Columns, sheet: str | None) -> Table:
    """Reads the sheet that `sheet` names, or else the only one that has an input column."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))  # It never unpacks more than the size declared.
        check_size(sum(part.file_size for part in archive.infolist()), "unpacked, it is")
        (values, paths), (formulas, _) = _sheets(data, computed=True), _sheets(data, computed=False)
    except LooplabError:
        raise
    except Exception as error:  # openpyxl lets zip, XML and key errors through as they come.
        raise LooplabError(f"it is not a readable .xlsx workbook ({describe_error(error)}).") from None
    sheets = {
        name: [Line(f"row {number}", [_as_typed(cell) for cell in row]) for number, row in enumerate(rows, 1)]
        for name, rows in values.items()
    }
    chosen = _choose_sheet(sheets, wanted, sheet)
    for computed_row, written_row in zip(values[chosen], formulas[chosen], strict=True):
        for computed, written in zip(computed_row, written_row, strict=True):
            # A formula that gave empty text is typed "str"; one never computed has no type of its own.
            if written.data_type == "f" and computed.value is None and computed.data_type != "str":
                raise LooplabError(
                    f"cell {written.coordinate} is a formula with no saved value. "
                    "Open the file in a spreadsheet program and save it."
                )
    for line in sheets[chosen]:
        check_value(line.cells, line.place)
    _fill_merged(sheets[chosen], archive.read(paths[chosen]), find_header(sheets[chosen], wanted))
    table = table_from_lines(sheets[chosen], wanted, "Give every column that is in use a name.")
    if errors := [cell for row in values[chosen] for cell in row if cell.data_type == "e"]:
        first = f"{errors[0].coordinate}, {errors[0].value}"
        table.notes.append(f"Cells with an error, read as blank: {len(errors)}. The first is {first}.")
    if len(sheets) > 1:
        table.notes.append(f"Read the sheet {chosen!r}, of {listed(list(sheets))}.")
    return table


def _sheets(data: bytes, *, computed: bool) -> tuple[dict[str, list[tuple[Any, ...]]], dict[str, str]]:
    """Each sheet's cells, and where in the archive each sheet is."""
    import openpyxl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles and drop-downs, which are not read.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
        sheets: dict[str, list[tuple[Any, ...]]] = {}
        cells = 0
        for sheet in book.worksheets:
            # Some programs write a wrong size, which would cut rows off.
            sheet.reset_dimensions()
            rows = sheets[sheet.title] = []
            for row in sheet.iter_rows():  # A gap is filled with empty cells, so a small file can hold many.
                cells += len(row)
                check_cells(cells)
                rows.append(row)
                if len(rows) > MOST_ROWS:
                    raise LooplabError(f"{sheet.title!r} has over {MOST_ROWS:,} rows, Excel's limit.")
    return sheets, {sheet.title: sheet._worksheet_path for sheet in book.worksheets}  # type: ignore[attr-defined]


def _fill_merged(lines: list[Line], sheet_xml: bytes, header: int) -> None:
    """Copies a cell that is merged over several rows into each of them. The file has it only in the first.

    The XML is searched directly, since openpyxl would build every merged cell, and there may be billions.
    """
    from openpyxl.utils import column_index_from_string

    in_use = [bool(count_filled(line.cells)) for line in lines]
    count = 0
    for letters, first, last in _MERGED.findall(sheet_xml):
        column, top = column_index_from_string(letters.decode()) - 1, int(first) - 1
        if not header < top < len(lines) or column >= len(lines[top].cells):
            continue
        for row in range(top + 1, min(int(last), len(lines))):
            missing = max(0, column + 1 - len(lines[row].cells))
            count += 1 + missing
            check_cells(count)
            if in_use[row]:
                lines[row].cells.extend([""] * missing)
                lines[row].cells[column] = lines[top].cells[column]


def _choose_sheet(sheets: dict[str, list[Line]], wanted: Columns, asked: str | None) -> str:
    if asked is not None:
        if found := find_column(sheets, asked):
            return found
        raise LooplabError(f"there is no sheet {asked!r}. The sheets are {listed(list(sheets))}.")
    used = [name for name, lines in sheets.items() if any(count_filled(line.cells) for line in lines)]
    tops = {name: sheets[name][:HEADER_SEARCH_ROWS] for name in used}
    likely = [name for name in used if any(wanted.roles_named_in(line.cells) for line in tops[name])] or used
    if not likely:
        raise LooplabError("the workbook is empty.")
    if len(likely) > 1:
        raise LooplabError(
            f"the cases could be on any of the sheets {listed(likely)}. Choose with {how_to_name('sheet')}."
        )
    return likely[0]


def _as_typed(cell: Any) -> str:
    """The cell as text, with the zeros and the percent sign that its style shows."""
    value = cell.value
    if value is None or cell.data_type == "e":  # #N/A and #REF! stand for a value that is missing.
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value).replace("_x000D_", "").replace("\r\n", "\n")
    style = cell.number_format or ""
    if "%" in _NOT_FOR_THE_NUMBER.sub("", style):
        return f"{value * 100:.15g}%"
    if re.search(r'\\%|"\s*%\s*"', style):  # An escaped or quoted sign is shown, and scales nothing.
        return f"{value:.15g}%"
    style = re.sub(r"_.|\[[^\]]*\]", "", style).partition(";")[0]
    # A style such as 000 or 0.00 is how a sheet keeps 007 and 4.50. It never rounds a value here.
    padding = re.fullmatch(r"(0+)(?:\.(0+))?", style)
    decimals = len(padding[2] or "") if padding else 0
    if padding and round(value, decimals) == value:
        return f"{value:0{len(style) + (value < 0)}.{decimals}f}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"
