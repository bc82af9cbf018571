"""A lesson's idea as boxes and arrows, with one real example that passes through the boxes."""

import hashlib
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from PIL import Image, ImageDraw

from looplab import LooplabError
from video.text import AMBER, BOLD, EDGE, GREY, INK, WHITE, Wrapped, markdown, plain

ACROSS, DOWN = 56, 44  # The room for an arrow between two boxes.
PAD, BORDER, LARGEST, SMALLEST = 12, 6, 26, 18
SMOOTH = 2  # Shapes are drawn this much larger and then reduced, which smooths their edges.
# Each look's fill and edge.
LOOKS = {"plain": ("#E9EEF2", "#8795A1"), "key": ("#DCEEFA", "#0072B2"), "bad": ("#FDE9D7", "#D55E00")}
Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    name: str
    column: float
    row: float
    title: str
    note: str = ""
    look: str = "plain"


@dataclass(frozen=True)
class Diagram:
    boxes: tuple[Box, ...]
    arrows: tuple[tuple[str, str], ...]
    example: dict[str, str] = field(repr=False)  # What the example is at each box, by the box's name.

    @property
    def fingerprint(self) -> str:
        content = ascii(self) + "".join(map(ascii, self.example.items()))
        return f"diagram {hashlib.sha256(content.encode()).hexdigest()[:16]}"

    @property
    def names(self) -> list[str]:
        return [box.name for box in self.boxes]

    @property
    def texts(self) -> list[str]:
        return [*(f"{box.title}\n{box.note}" for box in self.boxes), *self.example.values()]

    def checked(self, names: Collection[str]) -> tuple[str, ...]:
        if unknown := set(names) - set(self.names):
            raise LooplabError(f"The diagram has no box called {min(unknown)!r}.")
        return tuple(names)

    def check_example(self, evidence: str) -> None:
        """Each box must quote the lesson between backticks. An ellipsis stands for left-out words."""
        evidence = " ".join(evidence.split())
        for name in self.names:
            if not (quotes := re.findall(r"`([^`]+)`", self.example.get(name, ""))):
                raise LooplabError(
                    f"[example] needs a line for {name!r} that quotes the lesson in backticks."
                )
            for piece in (" ".join(piece.split()) for quote in quotes for piece in quote.split("…")):
                if piece not in evidence:
                    raise LooplabError(f"The example quotes {piece!r}, which is not in the lesson.")

    def draw(
        self, size: tuple[int, int], back: str, shown: Collection[str], lit: Collection[str] = ()
    ) -> Image.Image:
        """The boxes that are not shown yet are empty outlines."""
        across = (size[0] - 2 * BORDER + ACROSS) / (max(box.column for box in self.boxes) + 1)
        down = (size[1] - 2 * BORDER + DOWN) / (max(box.row for box in self.boxes) + 1)
        width = across - ACROSS
        texts = self._texts(width, down - DOWN)
        height = min(down - DOWN, max(map(_height, texts.values())) + 4 * PAD)
        middles = {
            box.name: (BORDER + box.column * across + width / 2, BORDER + (box.row + 0.5) * down - DOWN / 2)
            for box in self.boxes
        }
        example_height = max(example.height for *_, example in texts.values())
        panel = example_height + PAD if example_height else 0
        shapes = Image.new("RGB", (SMOOTH * size[0], SMOOTH * size[1]), back)
        pen = ImageDraw.Draw(shapes)
        for box in self.boxes:
            x, y = middles[box.name]
            left, top, right, foot = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            fill, edge = LOOKS[box.look] if box.name in shown else (back, EDGE)
            if box.name in lit:
                _rounded(pen, (left - BORDER, top - BORDER, right + BORDER, foot + BORDER), 19, AMBER, AMBER)
            _rounded(pen, (left, top, right, foot), 14, fill, edge)
            if panel and box.name in shown:
                _rounded(pen, (left + 8, foot - 8 - panel, right - 8, foot - 8), 8, WHITE, WHITE)
        for start, end in self.arrows:
            if start in shown and end in shown:
                aside = 14 * ((end, start) in self.arrows)  # Two arrows between two boxes run side by side.
                _arrow(pen, middles[start], middles[end], (width / 2 + 7, height / 2 + 7), aside)
        image = shapes.reduce(SMOOTH)
        pen = ImageDraw.Draw(image)
        for name in shown:
            (x, y), (title, note, example) = middles[name], texts[name]
            top = y - (panel + 8 * bool(panel) + title.height + note.height) / 2
            title.draw(pen, x, top, INK, centred=True)
            note.draw(pen, x, top + title.height, INK, centred=True)
            example.draw(pen, x, y + height / 2 - 8 - (panel + example.height) / 2, INK, centred=True)
        return image

    def _texts(self, width: float, height: float) -> dict[str, list[Wrapped]]:
        """Each box's title, note and example, at the largest size that suits all the boxes."""
        inside = width - 2 * PAD
        for size in range(LARGEST, SMALLEST - 1, -1):
            texts = {
                box.name: [
                    plain(box.title, size + 4, inside, BOLD),
                    plain(box.note, size - 1, inside),
                    markdown(self.example.get(box.name, ""), size, inside - PAD),
                ]
                for box in self.boxes
            }
            longest = max(example.height for *_, example in texts.values())
            too_full = [
                name
                for name, (title, note, example) in texts.items()
                if title.height + note.height + longest + 3 * PAD > height
                or max(title.width, note.width, example.width) > inside
            ]
            if not too_full:
                return texts
        raise LooplabError(f"The text of {too_full[0]!r}, or the longest example, does not fit its box.")


def _height(texts: list[Wrapped]) -> int:
    return sum(text.height for text in texts) + 2 * PAD


def _rounded(pen: ImageDraw.ImageDraw, corners: tuple[float, ...], radius: int, fill: str, edge: str) -> None:
    pen.rounded_rectangle([SMOOTH * value for value in corners], SMOOTH * radius, fill, edge, SMOOTH * 2)


def _arrow(pen: ImageDraw.ImageDraw, start: Point, end: Point, half_box: Point, aside: float) -> None:
    distance = math.dist(start, end)
    dx, dy = (end[0] - start[0]) / distance, (end[1] - start[1]) / distance
    to_edge = min(half / abs(step) for half, step in zip(half_box, (dx, dy), strict=True) if step)

    def point(along: float, off: float = 0) -> Point:
        off += aside
        return SMOOTH * (start[0] + along * dx - off * dy), SMOOTH * (start[1] + along * dy + off * dx)

    tip = distance - to_edge
    pen.line([point(to_edge), point(tip - 14)], GREY, SMOOTH * 4)
    pen.polygon([point(tip), point(tip - 17, 10), point(tip - 17, -10)], GREY)


def read_diagram(script: dict[str, Any]) -> Diagram:
    written = script.get("diagram", {})
    boxes = tuple(Box(name, *parts) for name, parts in written.items() if name != "arrows")
    if odd := [box for box in boxes if box.look not in LOOKS]:
        raise LooplabError(f"The look of {odd[0].name!r} must be one of: {', '.join(LOOKS)}.")
    arrows = tuple(pair for path in written.get("arrows", ()) for pair in pairwise(path.split(" > ")))
    diagram = Diagram(boxes, arrows, script.get("example", {}))
    diagram.checked([*diagram.example, *(name for pair in arrows for name in pair)])
    return diagram
