"""Turns a video's script into what is said and shown. The script holds no code and no output, only cues."""

import hashlib
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from looplab import LooplabError
from video import cues, sources
from video.diagram import Diagram, read_diagram
from video.parts import Part
from video.shots import Boxes, Chart, Listing, Prediction, Prose, Shot, Title

FIGURE = re.compile(r"(?<![\w.])\d+(?:\.\d+)?%|\bp [=<] 0\.\d+|\b\d[\d,]* of \d(?:[\d,]*\d)?")
SCENE_KEYS = {"heading", "say", "diagram", "file", "lines", "run"}
LAST_SCENE = "Your turn"
PREDICT, RUN, RUN_DOWN = "Pause, and predict", "Run this cell", "Run every cell down to this one"


@dataclass(frozen=True)
class Beat:
    """One frame. It stays while its words are said, or else while the viewer does what `prompt` asks."""

    chapter: str
    heading: str
    shot: Shot
    words: str = ""
    prompt: str = ""


@dataclass(frozen=True)
class Storyboard:
    title: str
    upright: bool
    beats: tuple[Beat, ...]
    diagram: Diagram

    @property
    def fingerprint(self) -> str:
        """It covers all that is said and shown, and nothing else of the lesson."""
        content = ascii(self) + self.diagram.fingerprint
        return f"storyboard {hashlib.sha256(content.encode()).hexdigest()[:16]}"


def video_of(script: Path) -> Path:
    return script.with_name("lesson.mp4" if script.parent.name == "video" else "short.mp4")


def read_script(script: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(script.read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as problem:
        raise LooplabError(f"{script.name} is not valid TOML: {problem}") from None


def read_storyboard(script: Path) -> Storyboard:
    written, folder = read_script(script), script.parent.parent
    diagram, notebook = read_diagram(written), sources.notebook_parts(folder)
    walk = Walk(notebook)
    beats: list[Beat] = []
    for scene in written["scene"]:
        if unknown := scene.keys() - SCENE_KEYS or {"heading", "say"} - scene.keys():
            raise LooplabError(f"A scene has an unknown key, or lacks a needed one: {min(unknown)!r}.")
        if not all(isinstance(line, list) and line for line in scene["say"]):
            raise LooplabError(f'Each line of {scene["heading"]!r} must be a list: ["The words.", "a cue"].')
        if scene.get("diagram"):
            beats += _of_diagram(scene, diagram)
        elif "file" in scene or "run" in scene:
            beats += Walk(sources.scene_parts(scene, folder)).through(scene)
        else:
            beats += walk.through(scene)
    board = Storyboard(written["title"], written.get("upright", False), tuple(beats), diagram)
    shown = [text for beat in beats for text in _texts_of(beat.shot)]
    printed = [text for part in notebook for text in part.outputs]
    _check_figures(board, "\n".join([*printed, *shown]))
    diagram.check_example("\n".join([*shown, *sources.quotable(folder, notebook)]))
    _check_shape(board, {part.section for part in notebook})
    return board


class Walk:
    """Goes down a notebook as a viewer does, and stops wherever the viewer has a cell to run."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts, self._at, self._run_up_to = parts, 0, -1

    def through(self, scene: dict[str, Any]) -> Iterator[Beat]:
        chapter, shot = scene["heading"], None
        for words, *its_cues in scene["say"]:
            if its_cues:
                at, found = cues.find(its_cues, self._parts, self._at)
                if shot and at != self._at:
                    yield from self._stop_to_run(chapter)
                self._at, shot = at, found
                if isinstance(shot, Chart) or (isinstance(shot, Listing) and shot.has_run):
                    yield from self._stop_to_run(chapter)
            if shot is None and self._at:
                raise LooplabError(f"The first line of {chapter!r} needs a cue.")
            if shot is None:
                yield Beat(
                    chapter, "", Title("Open the notebook, and run each cell with Shift+Enter."), words
                )
                continue
            beat = Beat(chapter, self._parts[self._at].section, shot, words)
            yield beat
            if isinstance(shot, Prediction) and its_cues:
                yield replace(beat, words="", prompt=PREDICT)
        if shot:
            yield from self._stop_to_run(chapter)

    def _stop_to_run(self, chapter: str) -> Iterator[Beat]:
        part = self._parts[self._at]
        if part.is_to_run and self._run_up_to < self._at:
            passed_over = any(one.is_to_run for one in self._parts[self._run_up_to + 1 : self._at])
            self._run_up_to = self._at
            yield Beat(chapter, part.section, part.content, prompt=RUN_DOWN if passed_over else RUN)


def _of_diagram(scene: dict[str, Any], diagram: Diagram) -> Iterator[Beat]:
    shown: tuple[str, ...] = ()
    for words, *names in scene["say"]:
        shown = tuple(dict.fromkeys([*shown, *diagram.checked(names)]))
        yield Beat(scene["heading"], scene["heading"], Boxes(shown, tuple(names)), words)
    if missing := set(diagram.names) - set(shown):
        raise LooplabError(f"The scene {scene['heading']!r} never shows the box {min(missing)!r}.")


def _texts_of(shot: Shot) -> list[str]:
    if isinstance(shot, Listing):
        return [*shot.code, *(row.text for row in shot.output)]
    if isinstance(shot, Prediction):
        return [shot.question, *shot.choices]
    return list(shot.lines) if isinstance(shot, Prose) else []


def _check_figures(board: Storyboard, evidence: str) -> None:
    said = [*board.diagram.texts, *(text for beat in board.beats for text in (beat.chapter, beat.words))]
    if invented := set(FIGURE.findall("\n".join(said))) - set(FIGURE.findall(evidence)):
        raise LooplabError(f"The script says {min(invented)}, which the lesson does not print.")


def _check_shape(board: Storyboard, sections: set[str]) -> None:
    if not any(isinstance(beat.shot, Boxes) for beat in board.beats):
        raise LooplabError("The script needs a scene with diagram = true.")
    last = board.beats[-1]
    if not board.upright and (last.chapter != LAST_SCENE or LAST_SCENE in sections - {last.heading}):
        raise LooplabError(f"The last scene must be called {LAST_SCENE!r}, and end in that section.")
