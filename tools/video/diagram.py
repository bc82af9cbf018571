"""A lesson's idea as boxes and arrows, drawn whole for the notebook and box by box for the video."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from PIL import Image

from looplab import LooplabError

WIDTH, HEIGHT, MARGIN = 1280, 590, 24
ARROW_ROOM, TALLEST_BOX = 64, 190
INK, ARROW = "#17212B", "#5B6B7A"
# Each look's fill and edge.
LOOKS = {
    "plain": ("#EEF2F5", "#8795A1"),
    "key": ("#DCEEFA", "#0072B2"),
    "bad": ("#FDE9D7", "#D55E00"),
}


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

    @property
    def fingerprint(self) -> str:
        return f"diagram {hashlib.sha256(ascii(self).encode()).hexdigest()[:16]}"

    @property
    def names(self) -> list[str]:
        return [box.name for box in self.boxes]

    def checked(self, names: Collection[str]) -> tuple[str, ...]:
        if unknown := set(names) - set(self.names):
            raise LooplabError(f"The diagram has no box called {min(unknown)!r}.")
        return tuple(names)

    def draw(self, shown: Collection[str], lit: Collection[str] = ()) -> Image.Image:
        figure = Figure(figsize=(WIDTH / 72, HEIGHT / 72), dpi=72, facecolor="white")  # A point is a pixel.
        canvas: Any = FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(HEIGHT, 0))
        axes.set_axis_off()
        across = (WIDTH - 2 * MARGIN + ARROW_ROOM) / (max(box.column for box in self.boxes) + 1)
        down = (HEIGHT - 2 * MARGIN + ARROW_ROOM) / (max(box.row for box in self.boxes) + 1)
        width, height = across - ARROW_ROOM, min(down - ARROW_ROOM, TALLEST_BOX)
        drawn = {}
        for box in (box for box in self.boxes if box.name in shown):
            x = MARGIN + box.column * across + width / 2
            y = MARGIN + box.row * down + (down - ARROW_ROOM) / 2
            fill, edge = LOOKS[box.look]
            corner, thick = (x - width / 2, y - height / 2), 7 if box.name in lit else 2.5
            patch = FancyBboxPatch(
                corner, width, height, "round,pad=0,rounding_size=16", fc=fill, ec=edge, lw=thick
            )
            drawn[box.name] = (x, y), axes.add_patch(patch)
            top = y - 20 - 17.5 * len(box.note.splitlines())
            for text, at, size, weight in (
                (box.title, top + 2, 34, "bold"),
                (box.note, top + 46, 28, "normal"),
            ):
                written = axes.text(x, at, text, size=size, weight=weight, color=INK, ha="center", va="top")
                if written.get_window_extent().width > width - 12 or y - top > height / 2:
                    raise LooplabError(f"{text!r} does not fit its box in the diagram.")
        for start, end in self.arrows:
            if start in drawn and end in drawn:
                (tail, leaves), (head, meets) = drawn[start], drawn[end]
                ends: dict[str, Any] = {"patchA": leaves, "patchB": meets, "shrinkA": 8, "shrinkB": 8}
                axes.add_patch(
                    FancyArrowPatch(
                        tail, head, arrowstyle="-|>", mutation_scale=36, lw=4, color=ARROW, **ends
                    )
                )
        canvas.draw()
        return Image.frombytes("RGBA", (WIDTH, HEIGHT), bytes(canvas.buffer_rgba())).convert("RGB")


def read_diagram(written: dict[str, Any]) -> Diagram:
    boxes = tuple(Box(name, *parts) for name, parts in written.items() if name != "arrows")
    arrows = tuple(pair for path in written.get("arrows", ()) for pair in pairwise(path.split(" > ")))
    diagram = Diagram(boxes, arrows)
    diagram.checked([name for pair in arrows for name in pair])
    return diagram
