"""Times the frames, the captions and the chapters to the voice."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from video import voice
from video.storyboard import PREDICT, RUN, RUN_DOWN, Beat, Storyboard

FRAMES_A_SECOND = 4
BEFORE_WORDS, AFTER_SENTENCE, AFTER_BEAT = 0.25, 0.35, 0.3
PAUSES = {PREDICT: 5, RUN: 2.5, RUN_DOWN: 4}
CAPTION_LETTERS = 62  # A browser puts this many on one line, which stays below the frame's content.
Timed = tuple[float, float, str]


@dataclass
class Timeline:
    sound: bytearray = field(default_factory=bytearray)
    starts: list[float] = field(default_factory=list)  # The second at which each beat begins.
    captions: list[Timed] = field(default_factory=list)
    chapters: list[Timed] = field(default_factory=list)

    @property
    def now(self) -> float:
        return voice.seconds(self.sound)

    def add(self, beat: Beat, speak: Callable[[str], bytes]) -> None:
        began = self.now
        self.starts.append(began)
        self.sound += voice.silence(PAUSES[beat.prompt] if beat.prompt else BEFORE_WORDS)
        for sentence in filter(None, re.split(r'(?<=[.?!]) (?=[A-Z"\dv])|(?<=[.?!]") ', beat.words)):
            start = self.now
            self.sound += speak(sentence) + voice.silence(AFTER_SENTENCE)
            self.captions += _captions(sentence, start, self.now)
        # A beat ends where a frame does, so that the next picture comes exactly with its words.
        end = math.ceil((self.now + AFTER_BEAT * bool(beat.words)) * FRAMES_A_SECOND - 0.01) / FRAMES_A_SECOND
        self.sound += voice.silence(max(0, end - self.now))
        if self.chapters and self.chapters[-1][2] == beat.chapter:
            began = self.chapters.pop()[0]
        self.chapters.append((began, self.now, beat.chapter))


def timed(board: Storyboard, speak: Callable[[str], bytes]) -> Timeline:
    timeline = Timeline()
    for beat in board.beats:
        timeline.add(beat, speak)
    return timeline


def _captions(sentence: str, start: float, end: float) -> Iterator[Timed]:
    """A long sentence comes in parts of about equal length, each for its share of the time."""
    parts = len(textwrap.wrap(sentence, CAPTION_LETTERS, break_on_hyphens=False))
    widths = range(len(sentence) // parts, CAPTION_LETTERS + 1)
    wrappings = (textwrap.wrap(sentence, width, break_on_hyphens=False) for width in widths)
    pieces = next(pieces for pieces in wrappings if len(pieces) <= parts)
    pace = (end - start) / sum(map(len, pieces))
    for piece in pieces:
        yield start, (start := start + pace * len(piece)), piece
