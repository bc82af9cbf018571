"""Times the frames and the captions to the voice, and has ffmpeg join them."""

import html
import math
import re
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from looplab import LooplabError
from video import voice
from video.frames import Moment, Stage
from video.storyboard import Beat, Line, Storyboard

FRAMES_A_SECOND = 20
LINE_SECONDS, RISE_SECONDS = 0.35, 0.8
AFTER_SENTENCE, AFTER_BEAT, AFTER_SCENE, AFTER_QUESTION = 0.25, 0.2, 0.5, 1.0
CAPTION_LETTERS = 84
MOST_BYTES = 2_500_000


@dataclass
class Timeline:
    sound: bytearray = field(default_factory=lambda: bytearray(voice.silence(AFTER_SCENE)))
    frames: list[tuple[float, Stage, Moment]] = field(default_factory=list)
    captions: list[tuple[float, float, str]] = field(default_factory=list)

    @property
    def now(self) -> float:
        return voice.seconds(self.sound)

    def add(self, stage: Stage, beat: Beat, shown: list[Line]) -> None:
        began, first = self.now, len(self.captions)
        for sentence in re.split(r'(?<=[.?!]) (?=[A-Z"\dv])|(?<=[.?!]") ', beat.words):
            start = self.now
            self.sound += voice.speak(sentence)
            self.captions += _captions(sentence, start, self.now)
            self.sound += voice.silence(AFTER_SENTENCE)
        self.sound += voice.silence(AFTER_QUESTION if beat.words.endswith("?") else AFTER_BEAT)
        moments = {began + after: one for after, one in _moments(stage, beat, shown, self.now - began)}
        words = (
            {start: text for start, _, text in self.captions[first:]} if stage.board.upright else {began: ""}
        )
        for time in sorted({*moments, *words}):
            moment, caption = (each[max(at for at in each if at <= time)] for each in (moments, words))
            assert isinstance(moment, Moment) and isinstance(caption, str)
            self.frames.append((time, stage, replace(moment, caption=caption)))


def _moments(stage: Stage, beat: Beat, shown: list[Line], seconds: float) -> Iterator[tuple[float, Moment]]:
    new = [line for line in beat.lines if line not in shown]
    if stage.scene.bars and any(line.kind == "output" for line in new):
        steps = round(RISE_SECONDS * FRAMES_A_SECOND)
        for step in range(steps + 1):
            yield step / FRAMES_A_SECOND, Moment([*shown, *new], beat.lines, 1 - (1 - step / steps) ** 2, new)
        return
    for count in range(len(new) or 1):
        pace = min(LINE_SECONDS, seconds / (2 * len(new) or 1))
        yield count * pace, Moment([*shown, *new[: count + 1]], beat.lines)


def _captions(sentence: str, start: float, end: float) -> Iterator[tuple[float, float, str]]:
    """A long sentence comes in parts, each for its share of the time."""
    parts = math.ceil(len(sentence) / CAPTION_LETTERS)
    pieces = textwrap.wrap(sentence, len(sentence) // parts + 12)
    pace = (end - start) / sum(map(len, pieces))
    for piece in pieces:
        yield start, (start := start + pace * len(piece)), piece


def make(board: Storyboard, target: Path) -> float:
    """Writes the video and its captions, and returns its length in seconds."""
    timeline = Timeline()
    for stage in [Stage(board, scene) for scene in board.scenes]:
        shown: list[Line] = []
        for beat in stage.scene.beats:
            timeline.add(stage, beat, shown)
            shown = [*shown, *beat.lines]
        timeline.sound += voice.silence(AFTER_SCENE)
    with tempfile.TemporaryDirectory() as scratch:
        video = _encode(timeline, board.fingerprint, Path(scratch))
    if len(video) > MOST_BYTES:
        raise LooplabError(f"{target} would be {len(video):,} bytes. Shorten its script.")
    target.write_bytes(video)
    cues = [
        f"{_clock(a)} --> {_clock(b)}\n{html.escape(text, quote=False)}" for a, b, text in timeline.captions
    ]
    target.with_suffix(".vtt").write_bytes(
        ("\n\n".join(["WEBVTT", f"NOTE {board.fingerprint}", *cues]) + "\n").encode()
    )
    return timeline.now


def _encode(timeline: Timeline, fingerprint: str, folder: Path) -> bytes:
    ends = [time for time, _, _ in timeline.frames[1:]] + [timeline.now]
    playlist = []
    for number, ((_, stage, moment), start, end) in enumerate(
        zip(timeline.frames, [0, *ends], ends, strict=False)
    ):
        stage.draw(moment).save(folder / f"{number}.bmp")
        playlist += [f"file {number}.bmp", f"duration {end - start:.4f}"]
    # The last duration counts only if another entry follows it.
    (folder / "frames.txt").write_text("\n".join([*playlist, playlist[-2]]))
    (folder / "voice.raw").write_bytes(timeline.sound)
    command = (
        "ffmpeg -loglevel error -f concat -i frames.txt "
        f"-f s16le -ar {voice.SAMPLES_A_SECOND} -ac 1 -i voice.raw "
        f"-vf format=yuv420p,fps={FRAMES_A_SECOND} -c:v libx264 -preset veryfast -crf 25 -g 300 "
        f"-af volume=0.8 -c:a aac -b:a 48k -t {timeline.now:.2f} -movflags +faststart -metadata"
    )
    subprocess.run([*command.split(), f"comment={fingerprint}", "video.mp4"], cwd=folder, check=True)
    return (folder / "video.mp4").read_bytes()


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes:02}:{milliseconds / 1000:06.3f}"
