"""Builds the videos that are out of date.

It needs ffmpeg and chromium on PATH, and: pip install piper-tts playwright

tools/videos.py                   all that are out of date
tools/videos.py 01 short --again  these, whether they are or not
tools/videos.py 01 --sheets DIR   also save a sheet of each video's frames, to look over
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

import notebooks
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from video import film
from video.diagram import Diagram, read_diagram
from video.frames import framed
from video.storyboard import Storyboard, read_storyboard, video_of
from video.takes import Take, shoot

from looplab import LooplabError


def scripts() -> dict[str, Path]:
    of_lessons = {lesson.name[:2]: lesson / "video/script.toml" for lesson in notebooks.lessons()}
    return {**of_lessons, "short": notebooks.ROOT / "short/script.toml"}


def run(script: Path) -> str:
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, **notebooks.no_live_model(), "LOOPLAB_HOME": home, "TQDM_DISABLE": "1"}
        return subprocess.check_output([sys.executable, script], cwd=home, env=environment, encoding="utf-8")


def is_current(video: Path, board: Storyboard) -> bool:
    files = (video, video.with_suffix(".vtt"))
    return all(file.exists() and board.fingerprint.encode() in file.read_bytes() for file in files)


def stale_mark(script: Path) -> Path:
    """An empty file which says that the video is known to be behind its lesson. Building removes it."""
    return script.with_name("stale")


def awaits_its_video(lesson: Path) -> bool:
    """Whether the lesson's video is marked stale and has never been built. Its script may have no scenes."""
    script = lesson / "video/script.toml"
    return stale_mark(script).exists() and not video_of(script).exists()


def save_diagram(diagram: Diagram, target: Path) -> None:
    about = PngInfo()
    about.add_text("Comment", diagram.fingerprint)
    diagram.draw(diagram.names).quantize(128).save(target, pnginfo=about, optimize=True)


def save_sheet(board: Storyboard, takes: list[list[list[Take]]], target: Path) -> None:
    """The last picture of each take, and of each scene that only builds up."""
    stills = []
    for scene, beats in zip(board.scenes, takes, strict=True):
        pictures = [take.pictures[-1] for beat in beats for take in beat]
        kept = pictures if scene.shows == "notebook" else pictures[-1:]
        stills += [framed(picture, board, scene).reduce(2) for picture in kept]
    (width, height), across = stills[0].size, 4
    sheet = Image.new("RGB", (across * (width + 4), -(-len(stills) // across) * (height + 4)), "grey")
    for place, still in enumerate(stills):
        sheet.paste(still, (place % across * (width + 4), place // across * (height + 4)))
    target.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(target)


def build(name: str, *, again: bool = False, sheets: Path | None = None) -> None:
    script = scripts()[name]
    written = tomllib.loads(script.read_text(encoding="utf-8"))
    if "scene" not in written:
        save_diagram(read_diagram(written["diagram"]), script.parent.parent / "idea.png")
        print(f"{name}: its script has no scenes, so only idea.png was drawn")
        return
    board, video, lesson = read_storyboard(script, run), video_of(script), script.parent.parent
    if again or not is_current(video, board):
        if board.diagram.boxes:
            save_diagram(board.diagram, lesson / "idea.png")
        takes = shoot(board, lesson)
        if sheets:
            save_sheet(board, takes, sheets / f"{name}.png")
        seconds = film.make(board, takes, video)
        print(f"{name}: {seconds:.0f} s, {video.stat().st_size / 1e6:.2f} MB", flush=True)
    stale_mark(script).unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a lesson's number, or short")
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--sheets", metavar="DIR", type=Path)
    options = parser.parse_args()
    if unknown := set(options.names) - scripts().keys():
        parser.error(f"there is no video {min(unknown)!r}")
    if not (all(map(shutil.which, ("ffmpeg", "chromium"))) and all(map(find_spec, ("piper", "playwright")))):
        parser.error("building needs ffmpeg and chromium on PATH, and: pip install piper-tts playwright")
    for name in options.names or scripts():
        build(name, again=options.again, sheets=options.sheets)


if __name__ == "__main__":
    try:
        main()
    except LooplabError as problem:
        sys.exit(str(problem))
