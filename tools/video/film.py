"""Times the frames and the captions to the voice, and has ffmpeg join them."""

import html
import math
import re
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from PIL import Image

from looplab import LooplabError
from video import voice
from video.frames import captioned, framed
from video.storyboard import Beat, Scene, Storyboard
from video.takes import Take

FRAMES_A_SECOND = 10
AFTER_SENTENCE, AFTER_BEAT, AFTER_SCENE, PREDICTING = 0.3, 0.4, 0.5, 3
CAPTION_LETTERS = 84
MOST_BYTES = 4_000_000
Timed = tuple[float, float, str]


@dataclass
class Timeline:
    board: Storyboard
    sound: bytearray = field(default_factory=lambda: bytearray(voice.silence(AFTER_SCENE)))
    frames: dict[float, Image.Image] = field(default_factory=dict)  # By the second at which each comes.
    captions: list[Timed] = field(default_factory=list)
    chapters: list[Timed] = field(default_factory=list)

    @property
    def now(self) -> float:
        return voice.seconds(self.sound)

    def add_scene(self, scene: Scene, takes: list[list[Take]]) -> None:
        for beat, its_takes in zip(scene.beats, takes, strict=True):
            self._add_beat(scene, beat, its_takes)
        self.sound += voice.silence(AFTER_SCENE)
        self.chapters.append((self.chapters[-1][1] if self.chapters else 0, self.now, scene.heading))

    def _add_beat(self, scene: Scene, beat: Beat, takes: list[Take]) -> None:
        began = time = self.now
        for sentence in re.split(r'(?<=[.?!]) (?=[A-Z"\dv])|(?<=[.?!]") ', beat.words):
            start = self.now
            self.sound += voice.speak(sentence)
            self.captions += _captions(sentence, start, self.now)
            self.sound += voice.silence(AFTER_SENTENCE)
        for number, take in enumerate(takes):  # Each has an equal share of the words.
            time = max(time, began + (self.now - began) * number / len(takes))
            for picture in take.pictures:
                self.frames[time] = framed(picture, self.board, scene)
                time += take.pace
        self.sound += voice.silence(max(0, time + 1 - self.now) + AFTER_BEAT)
        for left in range(PREDICTING * beat.asks_to_predict, 0, -1):
            self.frames[self.now] = framed(takes[-1].pictures[-1], self.board, scene, left)
            self.sound += voice.silence(1)

    def burn_in_captions(self) -> None:
        plain, words = dict(self.frames), {start: text for start, _, text in self.captions}
        for time in {*plain, *words}:
            frame, caption = (max(at for at in each if at <= time) for each in (plain, words))
            self.frames[time] = captioned(plain[frame], words[caption])


def _captions(sentence: str, start: float, end: float) -> Iterator[Timed]:
    """A long sentence comes in parts, each for its share of the time."""
    parts = math.ceil(len(sentence) / CAPTION_LETTERS)
    pieces = textwrap.wrap(sentence, len(sentence) // parts + 12)
    pace = (end - start) / sum(map(len, pieces))
    for piece in pieces:
        yield start, (start := start + pace * len(piece)), piece


def make(board: Storyboard, takes: list[list[list[Take]]], target: Path) -> float:
    """Writes the video, its captions and its chapters, and returns its length in seconds."""
    timeline = Timeline(board)
    for scene, its_takes in zip(board.scenes, takes, strict=True):
        timeline.add_scene(scene, its_takes)
    if board.upright:
        timeline.burn_in_captions()
    with tempfile.TemporaryDirectory() as scratch:
        video = _encode(timeline, Path(scratch))
    if len(video) > MOST_BYTES:
        raise LooplabError(f"{target} would be {len(video):,} bytes. Shorten its script.")
    target.write_bytes(video)
    target.with_suffix(".vtt").write_bytes(_vtt(timeline.captions, board))
    if not board.upright:  # Browsers do not read the chapters inside a video.
        target.with_name("chapters.vtt").write_bytes(_vtt(timeline.chapters, board))
    return timeline.now


def _vtt(texts: list[Timed], board: Storyboard) -> bytes:
    cues = [
        f"{_clock(start)} --> {_clock(end)}\n{html.escape(text, quote=False)}" for start, end, text in texts
    ]
    return ("\n\n".join(["WEBVTT", f"NOTE {board.fingerprint}", *cues]) + "\n").encode()


def _encode(timeline: Timeline, folder: Path) -> bytes:
    times = sorted(timeline.frames)
    playlist = []
    for number, (start, end) in enumerate(pairwise([0, *times[1:], timeline.now])):
        timeline.frames[times[number]].save(folder / f"{number}.bmp")
        playlist += [f"file {number}.bmp", f"duration {end - start:.4f}"]
    # The last duration counts only if another entry follows it.
    (folder / "frames.txt").write_text("\n".join([*playlist, playlist[-2]]))
    (folder / "voice.raw").write_bytes(timeline.sound)
    about = [";FFMETADATA1", f"comment={timeline.board.fingerprint}"]
    for start, end, heading in timeline.chapters:
        about += ["[CHAPTER]", "TIMEBASE=1/1000", f"START={start * 1000:.0f}", f"END={end * 1000:.0f}"]
        about.append("title=" + re.sub(r"([=;#\\])", r"\\\1", heading))
    (folder / "about.txt").write_text("\n".join(about) + "\n", encoding="utf-8")
    command = (
        "ffmpeg -loglevel error -f concat -i frames.txt "
        f"-f s16le -ar {voice.SAMPLES_A_SECOND} -ac 1 -i voice.raw -i about.txt -map_metadata 2 "
        f"-vf format=yuv420p,fps={FRAMES_A_SECOND} -c:v libx264 -preset veryfast -crf 27 -g 300 "
        f"-af volume=0.8 -c:a aac -b:a 48k -t {timeline.now:.2f} -movflags +faststart video.mp4"
    )
    subprocess.run(command.split(), cwd=folder, check=True)
    return (folder / "video.mp4").read_bytes()


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes:02}:{milliseconds / 1000:06.3f}"
