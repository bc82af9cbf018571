"""Sheets of a video's frames with their words, to look over before it is built."""

from pathlib import Path

from PIL import Image, ImageDraw

from video.storyboard import Storyboard
from video.text import WHITE, plain

SCALE, WORDS_HEIGHT, GAP = 0.625, 62, 8


def save(board: Storyboard, frames: list[Image.Image], folder: Path, name: str) -> list[Path]:
    """A pause is left out where the frame before it shows the same cell or prediction."""
    kept = [
        (beat, frame)
        for before, beat, frame in zip((None, *board.beats), board.beats, frames, strict=False)
        if not (beat.prompt and before and _same_part(before.shot, beat.shot))
    ]
    across, down = (4, 2) if board.upright else (2, 3)
    width, height = (round(SCALE * side) for side in frames[0].size)
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob(f"{name}-[0-9]*.png"):
        old.unlink()
    files: list[Path] = []
    for first in range(0, len(kept), across * down):
        page = kept[first : first + across * down]
        rows = -(-len(page) // across)
        sheet = Image.new("RGB", (across * (width + GAP), rows * (height + WORDS_HEIGHT)), "#333333")
        for place, (beat, frame) in enumerate(page):
            left, top = place % across * (width + GAP), place // across * (height + WORDS_HEIGHT)
            sheet.paste(frame.resize((width, height), Image.Resampling.HAMMING), (left, top))
            plain(beat.words, 14, width).draw(ImageDraw.Draw(sheet), left, top + height, WHITE)
        files.append(folder / f"{name}-{len(files) + 1}.png")
        sheet.save(files[-1], compress_level=1)
    return files


def _same_part(one: object, other: object) -> bool:
    return getattr(one, "code", one) == getattr(other, "code", other)
