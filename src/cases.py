"""Reads data/cases.csv, as a spreadsheet saves it, into CASES: a list of (text, team)."""

import csv
import re
import sys
import unicodedata
from pathlib import Path

FILE = Path(__file__).resolve().parent.parent / "data" / "cases.csv"


def read_cases(path: Path) -> list[tuple[str, str]]:
    # An accent saved in an older encoding becomes a placeholder, which no keyword needs.
    content = unicodedata.normalize("NFKC", path.read_text(encoding="utf-8-sig", errors="replace"))
    found = re.search(r'(?im)^.*\b(?:text|team)[" ]*([,;\t])(?:.*[,;\t])?[" ]*(?:text|team)\b', content)
    if not found:
        raise ValueError("no header with the columns text and team. Save it as CSV UTF-8.")
    lines = content[found.start() :].splitlines(keepends=True)
    rows = csv.reader(lines, delimiter=found[1], skipinitialspace=True, strict=True)
    header = [name.strip().lower() for name in next(rows)]
    cases = []
    for row in rows:
        ticket = {name: cell.strip() for name, cell in zip(header, row, strict=False)}
        if ticket.get("text") and ticket.get("team") and not "".join(row[len(header) :]).strip():
            cases.append((ticket["text"], ticket["team"].lower()))
        elif "".join(row).strip():
            line = content.count("\n", 0, found.start()) + rows.line_num
            raise ValueError(
                f"line {line} needs one text and one team. Put quotes round a text with a comma."
            )
    if not cases:
        raise ValueError("no tickets below the header.")
    return cases


try:
    CASES = read_cases(FILE)
except csv.Error as problem:
    sys.exit(f"Can't read {FILE.name}: a quote is not closed, or is out of place ({problem}).")
except (OSError, ValueError) as problem:
    sys.exit(f"Can't read {FILE.name}: {problem}")
