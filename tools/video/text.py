"""The colours and fonts of the videos, and text that is wrapped to a width."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib
from PIL import ImageDraw, ImageFont

PAGE, WHITE, EDGE = "#F1F4F7", "#FFFFFF", "#D3DBE3"
INK, GREY, BLUE, NIGHT = "#17212B", "#566675", "#0B63A0", "#16222F"
AMBER, PALE_AMBER = "#FFB733", "#FFF1CC"
SANS, BOLD, MONO = "Sans", "Sans-Bold", "SansMono"
LEADING = 1.36
Word = tuple[str, str]  # Its letters with the space after them, and the name of its font.


@cache
def font(name: str, size: int) -> ImageFont.FreeTypeFont:
    file = Path(matplotlib.get_data_path(), "fonts/ttf", f"DejaVu{name}.ttf")
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)


@cache
def length(text: str, name: str, size: int) -> float:
    return font(name, size).getlength(text)


def line_height(size: int) -> int:
    return round(size * LEADING)


@dataclass(frozen=True)
class Wrapped:
    lines: list[list[Word]]
    size: int

    @property
    def height(self) -> int:
        return len(self.lines) * line_height(self.size)

    @property
    def width(self) -> float:
        return max(map(self._width_of, self.lines), default=0)

    def _width_of(self, line: list[Word]) -> float:
        return sum(length(letters, name, self.size) for letters, name in line)

    def draw(
        self, pen: ImageDraw.ImageDraw, x: float, y: float, colour: str = INK, *, centred: bool = False
    ) -> None:
        for number, line in enumerate(self.lines):
            left = x - centred * self._width_of(line) / 2
            base = y + line_height(self.size) * number + 1.03 * self.size
            for letters, name in line:
                pen.text((left, base), letters, BLUE if name == MONO else colour, font(name, self.size), "ls")
                left += length(letters, name, self.size)


def plain(text: str, size: int, width: float, name: str = SANS) -> Wrapped:
    """The text as it is, so that the marks in a model's reply are not taken for Markdown."""
    return _wrap(list(_words(text, name)), size, width)


def markdown(text: str, size: int, width: float) -> Wrapped:
    """The text with its **bold** and `code` in their own fonts, and its links as plain words."""
    text = re.sub(r"<!--.*?-->", "", re.sub(r"</?code>", "`", text))
    words: list[Word] = []
    for piece in re.split(r"(`[^`]+`|\*\*.+?\*\*)", re.sub(r"\[([^]]+)\]\([^) ]+\)", r"\1", text)):
        if piece.startswith("`"):
            words += _words(piece.strip("`"), MONO)
        else:
            unmarked = html.unescape(re.sub(r"\*+(\S(?:.*?\S)??)\*+", r"\1", piece).replace("`", ""))
            words += _words(unmarked, BOLD if piece.startswith("**") else SANS)
    return _wrap(words, size, width)


def _words(text: str, name: str) -> Iterator[Word]:
    return ((letters, name) for letters in re.findall(r"\n|[^ \n]+ *| +", text))


def _wrap(words: list[Word], size: int, width: float) -> Wrapped:
    lines: list[list[Word]] = [[]] if words else []
    used = 0.0
    for letters, name in words:
        after_a_space = bool(used) and lines[-1][-1][0].endswith(" ")
        if letters == "\n" or (after_a_space and used + length(letters, name, size) > width):
            lines.append([])
            used = 0
        if letters != "\n":
            lines[-1].append((letters, name))
            used += length(letters, name, size)
    return Wrapped(lines, size)
