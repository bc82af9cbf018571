"""Gets the pictures for each beat of a storyboard: from the notebook, the diagram, or a file."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from video.frames import Moment, Stage
from video.lab import open_lab
from video.storyboard import Line, Scene, Storyboard

STEP_SECONDS, RISE_STEPS = 0.3, 8


@dataclass(frozen=True)
class Take:
    pictures: list[Image.Image]
    pace: float = STEP_SECONDS  # From one picture to the next.


def shoot(board: Storyboard, lesson: Path) -> list[list[list[Take]]]:
    """For each scene, and each of its beats, the takes that go with the words."""
    takes, lab = [], None
    with ExitStack() as closing:
        for scene in board.scenes:
            if scene.shows == "notebook":
                lab = lab or closing.enter_context(open_lab(lesson))
                takes.append([[Take(lab.film(shot)) for shot in beat.shots] for beat in scene.beats])
            else:
                takes.append(list((_of_diagram if scene.shows == "diagram" else _of_lines)(board, scene)))
    return takes


def _of_diagram(board: Storyboard, scene: Scene) -> Iterator[list[Take]]:
    shown: list[str] = []
    for beat in scene.beats:
        yield [
            Take([board.diagram.draw([*shown, *beat.boxes[: at + 1]], [box])])
            for at, box in enumerate(beat.boxes)
        ]
        shown += beat.boxes


def _of_lines(board: Storyboard, scene: Scene) -> Iterator[list[Take]]:
    stage = Stage(board, scene)
    shown: list[Line] = []
    for beat in scene.beats:
        new = list(beat.lines)
        if new and new[-1].kind == "output":
            heights = [1 - (1 - step / RISE_STEPS) ** 2 for step in range(RISE_STEPS + 1)]
            yield [Take([stage.draw(Moment(shown + new, new, risen)) for risen in heights], 0.1)]
        else:
            yield [Take([stage.draw(Moment(shown + new[: at + 1], new)) for at in range(len(new))])]
        shown += new
