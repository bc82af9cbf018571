"""Draws a cell and its output as large as they fit. Code is never cut or wrapped."""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from PIL import Image, ImageDraw
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from looplab import LooplabError
from video.shots import Listing, Row
from video.text import (
    AMBER,
    BOLD,
    EDGE,
    GREY,
    INK,
    MONO,
    NIGHT,
    PAGE,
    PALE_AMBER,
    SANS,
    WHITE,
    Wrapped,
    font,
    length,
    line_height,
    plain,
)

LARGEST, COMFORTABLE = 32, 21
PAD, GAP, COLUMN_GAP, ROW_PAD = 18, 12, 26, 3
LIT_CODE, CODE_INK = "#2E4A66", "#F2F5F7"
SYNTAX = {
    Comment: "#A9B8C6",
    String: "#8FE3BE",
    Number: "#FFC766",
    Keyword: "#F5AED6",
    Operator.Word: "#F5AED6",
    Name.Function: "#85CEF8",
    Name.Builtin: "#85CEF8",
}


@dataclass(frozen=True)
class Room:
    """The space that a frame has for its content, and the smallest text that can be read in it."""

    width: int
    height: int
    smallest: int

    @property
    def inside(self) -> int:
        return self.width - 2 * PAD

    def letters(self, size: int) -> int:
        return int(self.inside / length("m", MONO, size))

    def size_for(self, letters: int, at_most: int) -> int:
        return next(size for size in range(at_most, 0, -1) if letters <= self.letters(size))


@dataclass(frozen=True)
class Placed:
    """A row of output that is ready to draw: each of its texts, and how far from the left it starts."""

    row: Row
    texts: list[tuple[float, Wrapped]]

    @property
    def height(self) -> int:
        tallest = max(max(text.height, line_height(text.size)) for _, text in self.texts)
        return tallest + 2 * ROW_PAD * (self.row.kind != "printed")


def draw(listing: Listing, room: Room) -> Image.Image:
    """The output comes under its code where both fit at a comfortable size, and otherwise in its place."""
    widest = max(map(len, listing.code), default=0)
    if widest > room.letters(room.smallest):
        raise LooplabError(
            f"A line of code has {widest} characters, and {room.letters(room.smallest)} fit at a readable "
            f"size: {max(listing.code, key=len).strip()}"
        )
    for size in range(LARGEST, COMFORTABLE - 1, -1) if listing.code and listing.output else ():
        code_size, placed = room.size_for(widest, size), _place(listing.output, size, room)
        code_height = _code_height(listing, code_size)
        if placed and (height := code_height + GAP + _height(placed)) <= room.height:
            both = Image.new("RGB", (room.width, height), PAGE)
            both.paste(_code(listing, code_size, room))
            if listing.has_run:
                both.paste(_output(placed, listing.lit, room), (0, code_height + GAP))
            return both
    if listing.has_run:
        return _output_alone(listing, room)
    for size in range(room.size_for(widest, LARGEST), room.smallest - 1, -1):
        if _code_height(listing, size) <= room.height:
            return _code(listing, size, room)
    most = (room.height - 2 * PAD) // line_height(room.smallest)
    raise LooplabError(
        f"The cell has {len(listing.code)} lines, and {most} fit at a readable size. Show another cell."
    )


def _code_height(listing: Listing, size: int) -> int:
    return len(listing.code) * line_height(size) + 2 * PAD


def card(
    room: Room, height: int, fill: str = WHITE, edge: str = EDGE
) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (room.width, height), PAGE)
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, room.width - 1, height - 1), 10, fill, edge)
    return image, pen


def mark(pen: ImageDraw.ImageDraw, top: float, height: float, width: int, fill: str = PALE_AMBER) -> None:
    """Marks the lines that are being spoken of."""
    pen.rectangle((1, top, width - 2, top + height - 1), fill)
    pen.rectangle((0, top, 6, top + height - 1), AMBER)


def _code(listing: Listing, size: int, room: Room) -> Image.Image:
    image, pen = card(room, _code_height(listing, size), NIGHT, NIGHT)
    step, line, column = line_height(size), 0, 0
    for lit in () if listing.has_run else listing.lit:
        mark(pen, PAD + lit * step, step, room.width, LIT_CODE)
    for token, text in get_lexer_by_name(listing.language, stripnl=False).get_tokens("\n".join(listing.code)):
        colour = next((colour for kind, colour in SYNTAX.items() if token in kind), CODE_INK)
        for number, piece in enumerate(text.split("\n")):
            line, column = (line + 1, 0) if number else (line, column)
            at = (PAD + column * length("m", MONO, size), PAD + line * step + 1.03 * size)
            pen.text(at, piece, colour, font(MONO, size), "ls")
            column += len(piece)
    return image


def _height(placed: Sequence[Placed]) -> int:
    return sum(one.height for one in placed) + 2 * PAD


def _output_alone(listing: Listing, room: Room) -> Image.Image:
    placed: list[Placed] = []
    for size in range(LARGEST, room.smallest - 1, -1):
        placed = _place(listing.output, size, room)
        if placed and _height(placed) <= room.height:
            return _output(placed, listing.lit, room)
        if placed and size <= COMFORTABLE:
            return _excerpt(placed, listing.lit, room)
    raise LooplabError("The output has a table that is too wide to read.")


def _excerpt(placed: list[Placed], lit: Sequence[int], room: Room) -> Image.Image:
    """The rows of a long output that are around the marked ones, and a note of how many are left out."""
    headers = [at for at in range(lit[0]) if placed[at].row.kind == "header"]
    needed = {*range(lit[0], lit[-1] + 1), *(headers[-1:] if placed[lit[0]].row.kind == "data" else ())}
    kept, note_height = list(range(len(placed))), line_height(room.smallest) + 4
    spare = [*range(len(placed) - 1, lit[-1], -1), *(at for at in range(lit[0]) if at not in needed)]
    while _height([placed[at] for at in kept]) + note_height > room.height:
        if not spare:
            raise LooplabError("The marked output is too long to read in one frame. Mark fewer lines.")
        kept.remove(spare.pop(0))
    rows = _output([placed[at] for at in kept], [kept.index(at) for at in lit], room)
    image = Image.new("RGB", (room.width, rows.height + note_height), PAGE)
    image.paste(rows)
    note = f"The notebook shows {len(placed) - len(kept)} more of this output's lines."
    plain(note, room.smallest, room.width).draw(ImageDraw.Draw(image), PAD, rows.height + 4, GREY)
    return image


def _output(placed: Sequence[Placed], lit: Collection[int], room: Room) -> Image.Image:
    image, pen = card(room, _height(placed))
    top = PAD
    for at, one in enumerate(placed):
        if at in lit:
            mark(pen, top, one.height, room.width)
        if one.row.kind in ("header", "data"):
            foot = top + one.height - 1
            pen.line((PAD, foot, room.width - PAD, foot), GREY if one.row.kind == "header" else EDGE)
        for left, text in one.texts:
            if one.row.kind == "printed":
                for number, [(letters, _)] in enumerate(text.lines):
                    base = top + number * line_height(text.size) + 1.03 * text.size
                    pen.text((PAD, base), letters, INK, font(MONO, text.size), "ls")
            else:
                text.draw(pen, PAD + left, top + ROW_PAD)
        top += one.height
    return image


def _place(rows: Sequence[Row], size: int, room: Room) -> list[Placed]:
    """Lays the rows out. The list is empty if they are too wide at this size."""
    # Printed lines keep their columns. Only one that could never fit is wrapped, as JupyterLab wraps it.
    widths = [len(row.text) for row in rows if row.kind == "printed"]
    mono = room.size_for(max((n for n in widths if n <= room.letters(room.smallest)), default=0), size)
    placed: list[Placed] = []
    for in_table, group in groupby(rows, lambda row: row.kind in ("header", "data")):
        if in_table:
            for table in _tables(list(group)):
                placed += _place_table(table, size, room)
            continue
        for row in group:
            if row.kind == "printed":
                lines = textwrap.wrap(row.text, room.letters(mono), subsequent_indent="  ")
                placed.append(Placed(row, [(0, Wrapped([[(line, MONO)] for line in lines], mono))]))
            else:
                placed.append(Placed(row, [(0, plain(row.text, size, room.inside))]))
    fits = all(left + text.width <= room.inside + 1 for one in placed for left, text in one.texts)
    return placed if fits else []


def _tables(rows: list[Row]) -> Iterator[list[Row]]:
    starts = [at for at in range(1, len(rows)) if (rows[at - 1].kind, rows[at].kind) == ("data", "header")]
    for start, end in zip([0, *starts], [*starts, len(rows)], strict=True):
        yield rows[start:end]


def _place_table(rows: list[Row], size: int, room: Room) -> Iterator[Placed]:
    def wrap(row: Row, text: str, width: float) -> Wrapped:
        return plain(text, size, width, BOLD if row.kind == "header" else SANS)

    columns = max(len(row.texts) for row in rows)
    # In a pandas table with several indexes, a row leaves out the first cells if they repeat.
    padded = [("",) * (columns - len(row.texts)) + row.texts for row in rows]

    def widths_within(cap: float) -> list[float]:
        """A column is never narrower than its longest word, so a table may still be too wide at this size."""
        return [
            max(wrap(row, texts[column], cap).width for row, texts in zip(rows, padded, strict=True))
            for column in range(columns)
        ]

    cap, available = room.inside, room.inside - COLUMN_GAP * (columns - 1)
    while sum(widths := widths_within(cap)) > available and cap > 0:  # The widest columns wrap.
        cap -= 16
    for row, texts in zip(rows, padded, strict=True):
        left, cells = 0.0, []
        for text, width in zip(texts, widths, strict=True):
            cells.append((left, wrap(row, text, cap)))
            left += width + COLUMN_GAP
        yield Placed(row, cells)
