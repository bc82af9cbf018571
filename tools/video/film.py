"""Has ffmpeg join the frames and the voice, and writes the captions and the chapters."""

import html
import re
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

from PIL import Image

from looplab import LooplabError
from video import voice
from video.frames import captioned
from video.storyboard import Storyboard
from video.timeline import FRAMES_A_SECOND, Timed, Timeline

MOST_BYTES = 5_000_000


def make(board: Storyboard, frames: list[Image.Image], timeline: Timeline, target: Path) -> None:
    stills = dict(zip(timeline.starts, frames, strict=True))
    if board.upright:
        stills |= {
            start: captioned(stills[max(at for at in timeline.starts if at <= start)], text)
            for start, _, text in timeline.captions
        }
    with tempfile.TemporaryDirectory() as scratch:
        video = _encode(stills, timeline, board.fingerprint, Path(scratch))
    if len(video) > MOST_BYTES:
        raise LooplabError(f"The video would be {len(video):,} bytes, and may be {MOST_BYTES:,}. Shorten it.")
    target.write_bytes(video)
    target.with_suffix(".vtt").write_bytes(_vtt(timeline.captions, board))
    if not board.upright:  # Browsers do not read the chapters inside a video.
        target.with_name("chapters.vtt").write_bytes(_vtt(timeline.chapters, board))


def _vtt(texts: list[Timed], board: Storyboard) -> bytes:
    cues = [
        f"{_clock(start)} --> {_clock(end)}\n{html.escape(text, quote=False)}" for start, end, text in texts
    ]
    return ("\n\n".join(["WEBVTT", f"NOTE {board.fingerprint}", *cues]) + "\n").encode()


def _encode(stills: dict[float, Image.Image], timeline: Timeline, fingerprint: str, folder: Path) -> bytes:
    playlist = []
    for number, (start, end) in enumerate(pairwise([*sorted(stills), timeline.now])):
        stills[start].save(folder / f"{number}.bmp")
        playlist += [f"file {number}.bmp", f"duration {end - start:.4f}"]
    # The last duration counts only if another entry follows it.
    (folder / "frames.txt").write_text("\n".join([*playlist, playlist[-2]]))
    (folder / "voice.raw").write_bytes(timeline.sound)
    about = [";FFMETADATA1", f"comment={fingerprint}"]
    for start, end, heading in timeline.chapters:
        about += ["[CHAPTER]", "TIMEBASE=1/1000", f"START={start * 1000:.0f}", f"END={end * 1000:.0f}"]
        about.append("title=" + re.sub(r"([=;#\\])", r"\\\1", heading))
    (folder / "about.txt").write_text("\n".join(about) + "\n", encoding="utf-8")
    # A frame that repeats the last one costs almost no bytes, so whole pictures are 30 seconds apart.
    command = (
        "ffmpeg -loglevel error -f concat -i frames.txt "
        f"-f s16le -ar {voice.SAMPLES_A_SECOND} -ac 1 -i voice.raw -i about.txt -map_metadata 2 "
        f"-vf scale=out_color_matrix=bt709,format=yuv420p,fps={FRAMES_A_SECOND} -colorspace bt709 "
        f"-c:v libx264 -preset veryfast -qp 26 -bf 0 -g {30 * FRAMES_A_SECOND} -threads 1 "
        f"-af volume=0.8 -c:a aac -aac_coder fast -b:a 48k -t {timeline.now:.2f} "
        "-movflags +faststart video.mp4"
    )
    subprocess.run(command.split(), cwd=folder, check=True)
    return (folder / "video.mp4").read_bytes()


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes:02}:{milliseconds / 1000:06.3f}"
