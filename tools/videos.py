"""Builds the videos that are out of date. Building needs ffmpeg on PATH, and: pip install piper-tts

tools/videos.py                   all that are out of date
tools/videos.py 01 short --again  these, whether they are or not
tools/videos.py 01 --check DIR    build nothing: check the script, draw idea.png, and save its frames in DIR
"""

import argparse
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import notebooks
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo
from video import film, frames, sheets, sources, voice
from video.diagram import Diagram, read_diagram
from video.storyboard import Storyboard, read_script, read_storyboard, video_of
from video.timeline import timed

from looplab import LooplabError


def scripts() -> dict[str, Path]:
    of_lessons = {lesson.name[:2]: lesson / "video/script.toml" for lesson in notebooks.lessons()}
    of_projects = {
        f"project-{project.name[0]}": project / "video/script.toml" for project in notebooks.projects()
    }
    written = {name: script for name, script in of_projects.items() if script.exists()}
    return {**of_lessons, **written, "short": notebooks.ROOT / "short/script.toml"}


def seconds_allowed(name: str) -> tuple[int, int]:
    return (28, 60) if name == "short" else (180, 360)


def is_current(video: Path, board: Storyboard) -> bool:
    files = (video, video.with_suffix(".vtt"))
    return all(file.exists() and board.fingerprint.encode() in file.read_bytes() for file in files)


def stale_mark(script: Path) -> Path:
    """An empty file which says that the video is known to be behind its lesson. Building removes it."""
    return script.with_name("stale")


def awaits_its_video(lesson: Path) -> bool:
    """Whether the lesson's video is marked stale and has never been built."""
    script = lesson / "video/script.toml"
    return stale_mark(script).exists() and not video_of(script).exists()


def is_draft(script: Path) -> bool:
    """Whether the script still lacks its scenes or its example. Only a diagram is drawn from a draft."""
    return not {"scene", "example"} <= read_script(script).keys()


def save_diagram(diagram: Diagram, target: Path) -> None:
    about, room = PngInfo(), frames.WIDE.room
    about.add_text("Comment", diagram.fingerprint)
    image = ImageOps.expand(diagram.draw((room.width, room.height), "white", diagram.names), 12, "white")
    image.save(target, pnginfo=about, optimize=True)


def draw_draft(script: Path) -> str:
    diagram, folder = read_diagram(read_script(script)), script.parent.parent
    if not diagram.boxes:
        raise LooplabError("The script needs a [diagram].")
    if diagram.example:
        diagram.check_example("\n".join(sources.quotable(folder, sources.notebook_parts(folder))))
    save_diagram(diagram, folder / "idea.png")
    return "only idea.png was drawn, since the script lacks scenes or an [example]"


def draw(script: Path, board: Storyboard) -> list[Image.Image]:
    """Saves idea.png, and returns the frame of each beat."""
    if not board.upright:
        save_diagram(board.diagram, script.parent.parent / "idea.png")
    return [frames.draw(board, beat) for beat in board.beats]


def checked_length(name: str, seconds: float) -> str:
    shortest, longest = seconds_allowed(name)
    if not shortest <= seconds <= longest:
        raise LooplabError(f"The video takes {seconds:.0f} s, and must take {shortest} to {longest} s.")
    return f"{seconds:.0f} s"


def check(name: str, folder: Path) -> str:
    script = scripts()[name]
    board = read_storyboard(script)
    print(*sheets.save(board, draw(script, board), folder, name), sep="\n")
    words = sum(len(beat.words.split()) for beat in board.beats)
    return f"{words} words, about {checked_length(name, timed(board, voice.estimate).now)}"


def build(name: str, *, again: bool = False) -> str:
    script = scripts()[name]
    board, video, report = read_storyboard(script), video_of(script), "up to date"
    if again or not is_current(video, board):
        if not (shutil.which("ffmpeg") and find_spec("piper")):
            raise LooplabError("Building needs ffmpeg on PATH, and: pip install piper-tts")
        pictures, timeline = draw(script, board), timed(board, voice.speak)
        length = checked_length(name, timeline.now)
        film.make(board, pictures, timeline, video)
        report = f"{length}, {video.stat().st_size / 1e6:.2f} MB"
    stale_mark(script).unlink(missing_ok=True)
    return report


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a lesson's number, project-1 or short")
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--check", metavar="DIR", type=Path)
    options, refused = parser.parse_args(arguments), False
    if unknown := set(options.names) - scripts().keys():
        parser.error(f"there is no video {min(unknown)!r}")
    for name in options.names or scripts():
        try:
            if is_draft(scripts()[name]):
                report = draw_draft(scripts()[name])
            else:
                report = check(name, options.check) if options.check else build(name, again=options.again)
            print(f"{name}: {report}", flush=True)
        except LooplabError as problem:
            print(f"{name}: {problem}", file=sys.stderr)
            refused = True
    return int(refused)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
