"""Draws the frames that show a file or a script's output, and the strip along the top of every frame."""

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
FAINT = "#4A5967"
SYNTAX = {
    Comment: MUTED,
    String: GREEN,
    Number: ORANGE,
    Keyword: PINK,
    Operator.Word: PINK,
    Name.Function: SKY,
}
TEXT_SIZES = (24, 26, 28, 30, 32, 34, 37, 40, 44)
MARGIN, GAP = 40, 18
STRIP, CAPTION_ROOM = 56, 90
RATE = re.compile(r"(\d+)%")


@cache
def font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"DejaVu{name}.ttf"), size)


@dataclass(frozen=True)
class Moment:
    shown: Collection[Line]
    lit: Collection[Line]
    risen: float = 1  # How far the bars of the lit lines have come.


@dataclass(frozen=True)
class Placed:
    line: Line
    top: int
    rows: list[tuple[int, int, int]]  # The indent, and the start and end in the line's text.
    after_a_cut: bool


class Stage:
    """One scene's layout, worked out once, so that no line moves when the next comes in."""

    def __init__(self, board: Storyboard, scene: Scene) -> None:
        self.board, self.scene, self._is_run = board, scene, scene.shows == "run"
        self.width, self.height = (720, 1280) if board.upright else (1280, 720)
        self.top, self.bottom = (250, 1000) if board.upright else (STRIP + 30, self.height - CAPTION_ROOM)
        self.right = 760 if self._is_run and not board.upright else self.width - MARGIN
        # The largest that fits. Only an upright frame is too narrow for whole lines.
        for size in [30] if board.upright else reversed(TEXT_SIZES):
            self._lay_out(size)
            if self._foot <= self.bottom and (board.upright or self._rows == len(self.placed)):
                return
        raise LooplabError(f"{board.title}: {scene.heading!r} does not fit a frame.")

    def _lay_out(self, size: int) -> None:
        self.face, self.row = font("SansMono", size), round(1.3 * size)
        if not self.board.upright:  # Spread out, to fill the frame.
            self.row = max(self.row, (self.bottom - self.top) // len(self.scene.lines) - GAP * self._is_run)
        self.letter = self.face.getlength("m")
        self.placed: list[Placed] = []
        top, before = self.top, None
        for line in self.scene.lines:
            skipped = bool(before and before.kind == line.kind and line.number > before.number + 1)
            top += GAP if before and (skipped or before.kind != line.kind or self._is_run) else 0
            rows = list(_wrapped(line, int((self.right - MARGIN) / self.letter)))
            self.placed.append(Placed(line, top, rows, skipped))
            top, before = top + self.row * len(rows), line
        self._foot, self._rows = top, sum(len(placed.rows) for placed in self.placed)

    def draw(self, moment: Moment) -> Image.Image:
        image = Image.new("RGB", (self.width, self.height), BACK)
        pen = ImageDraw.Draw(image)
        for placed in self.placed:
            if placed.line in moment.shown:
                self._line(pen, placed, lit=placed.line in moment.lit)
            elif placed.line.kind == "code" and not self.board.upright:  # Faint, until the voice gets there.
                self._line(pen, placed, lit=False, faint=True)
        if self._is_run:
            self._bars(pen, moment)
        return image

    def _line(self, pen: ImageDraw.ImageDraw, placed: Placed, *, lit: bool, faint: bool = False) -> None:
        line, face = placed.line, self.face
        edge, bottom = MARGIN - 20, placed.top + self.row * len(placed.rows) - 1
        if lit or line.kind == "output":
            pen.rectangle((edge, placed.top, self.right + 20, bottom), LIT if lit else PANEL)
        if lit:
            pen.rectangle((edge, placed.top, edge + 6, bottom), ORANGE)
        if placed.after_a_cut:
            pen.text((MARGIN, placed.top - GAP / 2), "· · ·", MUTED, font("Sans-Bold", 24), "lm")
        colours = [FAINT] * len(line.text) if faint else _colours(line)
        for row, (indent, start, end) in enumerate(placed.rows):
            left, base = MARGIN + indent * self.letter, placed.top + self.row * (row + 0.5) + 0.35 * face.size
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
                now, middle = rate * (moment.risen if line in moment.lit else 1), left + step * (place + 0.5)
                peak = foot - (foot - top) * now / 100
                colour = ORANGE if line in moment.lit else SKY
                pen.rectangle((middle - 0.36 * step, peak - 2, middle + 0.36 * step, foot), colour)
                pen.text((middle, peak - 14), f"{now:.0f}%", WHITE, font("Sans-Bold", 38), "ms")
                name = line.text.split()[0] if " pass rate " in line.text else ""
                pen.text((middle, foot + 36), name, WHITE, font("Sans", 30 if len(name) < 7 else 24), "ms")


def framed(picture: Image.Image, board: Storyboard, scene: Scene, pause: int = 0) -> Image.Image:
    """A whole frame, under its chapter's heading. `pause` is the seconds that are left to predict in."""
    image = picture.copy()
    if board.upright:
        pen = ImageDraw.Draw(image)
        pen.text((MARGIN, 100), board.title, SKY, font("Sans", 30), "ls")
        pen.text((MARGIN, 170), scene.heading, WHITE, font("Sans-Bold", 38), "ls")
        return image
    if picture.height < 720:
        image = Image.new("RGB", (1280, 720), "white")
        image.paste(picture, (0, STRIP))
    pen, large, small = ImageDraw.Draw(image), font("Sans-Bold", 30), font("Sans", 24)
    chapter = f"{board.title}   {board.scenes.index(scene) + 1}/{len(board.scenes)}"
    left, right = ("Pause the video, and predict", "● " * pause) if pause else (scene.heading, chapter)
    if large.getlength(left) + small.getlength(right) > image.width - 70:
        raise LooplabError(f"The heading {left!r} is too long.")
    pen.rectangle((0, 0, image.width, STRIP - 1), ORANGE if pause else PANEL)
    pen.text((24, STRIP / 2), left, BACK if pause else WHITE, large, "lm")
    pen.text((image.width - 24, STRIP / 2), right, BACK if pause else SKY, small, "rm")
    return image


def captioned(frame: Image.Image, caption: str) -> Image.Image:
    """Feeds start with the sound off, and take no caption file."""
    image, words = frame.copy(), textwrap.fill(caption, 32)
    place = (image.width / 2, 1040)
    ImageDraw.Draw(image).text(place, words, WHITE, font("Sans", 36), "ma", spacing=10, align="center")
    return image


def _wrapped(line: Line, columns: int) -> Iterator[tuple[int, int, int]]:
    text = line.text
    hanging = min(len(text) - len(text.lstrip()) + (4 if line.kind == "code" else 2), columns // 3)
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
