"""Draws a video's frames. Text that does not fit at 30 pixels is refused: a phone could not show it."""

import base64
import io
import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from looplab import LooplabError
from video.storyboard import Line, Scene, Storyboard

BACK, LIT, PANEL, WHITE, MUTED = "#101820", "#24405A", "#1B2733", "#F2F5F7", "#9FB0BF"
SKY, ORANGE, GREEN, PINK = "#6CC3F5", "#FFB733", "#7FDDB5", "#F0A6CF"
SYNTAX = {
    Comment: MUTED,
    String: GREEN,
    Number: ORANGE,
    Keyword: PINK,
    Operator.Word: PINK,
    Name.Function: SKY,
}
TEXT_SIZES = (30, 32, 34, 37, 40)
MARGIN, GAP = 40, 18
CAPTION_ROOM = 104
RATE = re.compile(r"(\d+)%")


@cache
def font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"DejaVu{name}.ttf"), size)


@dataclass(frozen=True)
class Moment:
    shown: Collection[Line]
    lit: Collection[Line]
    risen: float = 1  # How far the bars of the new lines have come.
    new: Collection[Line] = ()
    caption: str = ""


@dataclass(frozen=True)
class Placed:
    line: Line
    top: int
    rows: list[tuple[int, int, int]]  # The indent, and the start and end in the line's text.
    after_a_cut: bool


class Stage:
    """One scene's layout, worked out once, so that no line moves when the next comes in."""

    def __init__(self, board: Storyboard, scene: Scene) -> None:
        self.board, self.scene = board, scene
        self.width, self.height = (720, 1280) if board.upright else (1280, 720)
        self.top, self.bottom = (250, 1000) if board.upright else (92, self.height - CAPTION_ROOM)
        self.right = 760 if scene.bars and not board.upright else self.width - MARGIN
        self._lay_out(TEXT_SIZES[0])
        if (over := self._foot - self.bottom) > 0:
            raise LooplabError(f"{board.title}: {scene.heading!r} is {over / self.row:.1f} rows too long.")
        most_rows = self._rows + 1
        for size in reversed(TEXT_SIZES):  # The largest that fits, and wraps hardly any more lines.
            self._lay_out(size)
            if self._foot <= self.bottom and self._rows <= most_rows:
                break

    def _lay_out(self, size: int) -> None:
        self.face, self.row = font("SansMono", size), round(1.3 * size)
        self.letter = self.face.getlength("m")
        self.placed: list[Placed] = []
        top, before = self.top, None
        for line in self.scene.lines:
            skipped = bool(before and before.kind == line.kind and line.number > before.number + 1)
            top += GAP if before and (skipped or before.kind != line.kind or self.scene.bars) else 0
            rows = list(_wrapped(line, int((self.right - MARGIN) / self.letter)))
            self.placed.append(Placed(line, top, rows, skipped))
            top, before = top + self.row * len(rows), line
        self._foot, self._rows = top, sum(len(placed.rows) for placed in self.placed)

    def draw(self, moment: Moment) -> Image.Image:
        image = Image.new("RGB", (self.width, self.height), BACK)
        pen = ImageDraw.Draw(image)
        self._heading(pen)
        if self.scene.picture:
            self._chart(image)
        for placed in self.placed:
            if placed.line in moment.shown:
                self._line(pen, placed, lit=placed.line in moment.lit)
        if self.scene.bars:
            self._bars(pen, moment)
        if self.board.upright:  # Feeds start with the sound off, and take no caption file.
            words = textwrap.fill(moment.caption, 32)
            pen.text((self.width / 2, 1040), words, WHITE, font("Sans", 36), "ma", spacing=10, align="center")
        return image

    def _heading(self, pen: ImageDraw.ImageDraw) -> None:
        heading, large, small = self.scene.heading, font("Sans-Bold", 38), font("Sans", 24)
        if self.board.upright:
            pen.text((MARGIN, 100), self.board.title, SKY, font("Sans", 30), "ls")
            pen.text((MARGIN, 170), heading, WHITE, large, "ls")
        else:
            pen.text((MARGIN, 60), heading, WHITE, large, "ls")
            pen.text((self.width - MARGIN, 60), self.board.title, SKY, small, "rs")
        beside = 0 if self.board.upright else small.getlength(self.board.title) + MARGIN
        if large.getlength(heading) + beside > self.width - 2 * MARGIN:
            raise LooplabError(f"The heading {heading!r} is too long.")

    def _chart(self, image: Image.Image) -> None:
        chart = Image.open(io.BytesIO(base64.b64decode(self.scene.picture))).convert("RGB")
        scale = min((self.width - 2 * MARGIN) / chart.width, (self.bottom - self.top + 28) / chart.height)
        chart = chart.resize(
            (round(chart.width * scale), round(chart.height * scale)), Image.Resampling.LANCZOS
        )
        image.paste(chart, ((self.width - chart.width) // 2, self.top - 10))

    def _line(self, pen: ImageDraw.ImageDraw, placed: Placed, *, lit: bool) -> None:
        line, face = placed.line, self.face
        edge, bottom = MARGIN - 20, placed.top + self.row * len(placed.rows) - 1
        if lit or line.kind == "output":
            pen.rectangle((edge, placed.top, self.right + 20, bottom), LIT if lit else PANEL)
        if lit:
            pen.rectangle((edge, placed.top, edge + 6, bottom), ORANGE)
        if placed.after_a_cut:
            pen.text((MARGIN, placed.top - GAP / 2), "· · ·", MUTED, font("Sans-Bold", 24), "lm")
        colours = _colours(line)
        for row, (indent, start, end) in enumerate(placed.rows):
            left, base = MARGIN + indent * self.letter, placed.top + self.row * row + face.size
            if row and line.kind == "code":  # Or the rest of a line would look like a new block.
                pen.text((left - 1.5 * self.letter, base), "↪", MUTED, face, "ls")
            for place in range(start, end):
                at = (left + (place - start) * self.letter, base)
                pen.text(at, line.text[place], colours[place], face, "ls")

    def _bars(self, pen: ImageDraw.ImageDraw, moment: Moment) -> None:
        rated = [(line, int(found[1])) for line in self.scene.lines if (found := RATE.search(line.text))]
        left = MARGIN if self.board.upright else self.right + 50
        top = (self.placed[-1].top + 2 * self.row if self.board.upright else self.top) + 50
        foot, step = self.bottom - 44, (self.width - MARGIN - left) / len(rated)
        pen.line((left, foot, self.width - MARGIN, foot), MUTED, 2)
        for place, (line, rate) in enumerate(rated):
            if line in moment.shown:
                now, middle = rate * (moment.risen if line in moment.new else 1), left + step * (place + 0.5)
                peak = foot - (foot - top) * now / 100
                colour = ORANGE if line in moment.lit else SKY
                pen.rectangle((middle - 0.36 * step, peak - 2, middle + 0.36 * step, foot), colour)
                pen.text((middle, peak - 14), f"{now:.0f}%", WHITE, font("Sans-Bold", 38), "ms")
                name = line.text.split()[0] if " pass rate " in line.text else ""
                pen.text((middle, foot + 36), name, WHITE, font("Sans", 30 if len(name) < 7 else 24), "ms")


def _wrapped(line: Line, columns: int) -> Iterator[tuple[int, int, int]]:
    text = line.text
    hanging = min(len(text) - len(text.lstrip()) + {"code": 4, "prose": 0}.get(line.kind, 2), columns // 3)
    indent = start = 0
    while len(text) - start > (room := columns - indent):
        marks = (text.rfind(mark, start + room // 3, start + room + (mark == " ")) for mark in " (}")
        end = next((mark + 1 for mark in marks if mark > 0), start + room)
        yield indent, start, end
        indent, start = hanging, end
    yield indent, start, len(text)


@cache
def _colours(line: Line) -> list[str]:
    """One for each letter."""
    if line.kind != "code":
        return [{"output": "#FFE3A8", "command": SKY}.get(line.kind, WHITE)] * len(line.text)
    return [
        next((colour for kind, colour in SYNTAX.items() if token in kind), WHITE)
        for _, token, text in PythonLexer().get_tokens_unprocessed(line.text + "\n")
        for _ in text
    ]
