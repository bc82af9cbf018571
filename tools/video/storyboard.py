"""Turns a video's script into what is said and shown. The script holds no code and no output, only cues."""

import hashlib
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import notebooks

from looplab import LooplabError
from video.cues import Shot, printed, shot_for
from video.diagram import Diagram, read_diagram

Runner = Callable[[Path], str]  # From a script to what it prints.
FIGURE = re.compile(r"(?<![\w.])\d+(?:\.\d+)?%|\b\d[\d,]* of \d(?:[\d,]*\d)?")


@dataclass(frozen=True)
class Line:
    number: int
    kind: Literal["code", "output", "command"]
    text: str


@dataclass(frozen=True)
class Beat:
    """A few words, and what comes with them: a file's lines, the notebook's shots, or the diagram's boxes."""

    words: str
    lines: tuple[Line, ...] = ()
    shots: tuple[Shot, ...] = ()
    boxes: tuple[str, ...] = ()

    @property
    def asks_to_predict(self) -> bool:
        return any(shot.kind == "prose" and "**Predict.**" in shot.texts[0] for shot in self.shots)


@dataclass(frozen=True)
class Scene:
    heading: str
    shows: Literal["notebook", "diagram", "file", "run"]
    beats: tuple[Beat, ...]

    @property
    def lines(self) -> list[Line]:
        return sorted({line for beat in self.beats for line in beat.lines}, key=lambda line: line.number)


@dataclass(frozen=True)
class Storyboard:
    title: str
    upright: bool
    scenes: tuple[Scene, ...]
    diagram: Diagram

    @property
    def fingerprint(self) -> str:
        """Of all that is said and shown, but not of where in its file a line stands."""
        content = re.sub(r"(number|cell|line)=\d+", "", ascii(self))
        return f"storyboard {hashlib.sha256(content.encode()).hexdigest()[:16]}"


def video_of(script: Path) -> Path:
    return script.with_name("lesson.mp4" if script.parent.name == "video" else "short.mp4")


def read_storyboard(script: Path, run: Runner) -> Storyboard:
    written = tomllib.loads(script.read_text(encoding="utf-8"))
    folder = script.parent.parent
    cells = notebooks.read(folder).cells if notebooks.file_of(folder).exists() else []
    diagram = read_diagram(written.get("diagram", {}))
    scenes, at = [], 0
    for scene in written["scene"]:
        if "file" in scene or "run" in scene:
            scenes.append(_of_lines(scene, folder, run))
        elif scene.get("diagram"):
            beats = tuple(Beat(words, boxes=diagram.checked(names)) for words, *names in scene["say"])
            scenes.append(Scene(scene["heading"], "diagram", beats))
        else:
            scenes.append(_of_notebook(scene, cells, at, folder.name))
            at = [shot.cell for beat in scenes[-1].beats for shot in beat.shots][-1]
    measured = [line for cell in cells for line in printed(cell)]
    measured += [line.text for scene in scenes if scene.shows == "run" for line in scene.lines]
    said = [text for scene in scenes for text in (scene.heading, *(beat.words for beat in scene.beats))]
    if invented := set(FIGURE.findall("\n".join(said))) - set(FIGURE.findall("\n".join(measured))):
        raise LooplabError(f"{script} says {min(invented)}, which the lesson does not print.")
    return Storyboard(written["title"], written.get("upright", False), tuple(scenes), diagram)


def _of_notebook(written: dict[str, Any], cells: list[Any], at: int, lesson: str) -> Scene:
    beats = []
    for words, *cues in written["say"]:
        shots = []
        for cue in cues:
            if not (shot := shot_for(cue, cells, at)):
                raise LooplabError(f"The video of {lesson} shows {cue!r}, which is no longer there.")
            shots.append(shot)
            at = shot.cell
        beats.append(Beat(words, shots=tuple(shots)))
    return Scene(written["heading"], "notebook", tuple(beats))


def _of_lines(written: dict[str, Any], folder: Path, run: Runner) -> Scene:
    if "file" in written:
        text = (folder / written["file"]).read_text(encoding="utf-8")
        source = [Line(at, "code", line) for at, line in enumerate(filter(str.strip, text.splitlines()))]
    else:
        output = run((folder / written["run"]).resolve()).splitlines()
        source = [Line(0, "command", f"$ python {written['run'].replace('../', '')}")]
        source += [Line(at, "output", line) for at, line in enumerate(output, 1)]

    def find(piece: str, start: int) -> int:
        for line in source[start:]:
            if piece in line.text:
                return line.number
        raise LooplabError(f"The video of {folder.name} shows {piece!r}, which is no longer there.")

    beats, end = [], -1
    for words, *cues in written["say"]:
        lines: list[Line] = []
        for cue in cues:
            first, _, last = cue.removeprefix("> ").partition(" .. ")
            start = find(first, end + 1)
            end = find(last, start) if last else start
            lines += source[start : end + 1]
        beats.append(Beat(words, tuple(lines)))
    return Scene(written["heading"], "file" if "file" in written else "run", tuple(beats))
