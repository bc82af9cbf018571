"""The videos' files, and the rules that keep a video true to its lesson."""

import html
import re
import struct
import tomllib

import notebooks
import pytest
import videos
from support import ROOT
from video.diagram import read_diagram
from video.frames import Stage
from video.storyboard import read_storyboard, video_of

from looplab import LooplabError


def fields(data, box, offset, layout):
    return struct.unpack_from(layout, data, data.index(box) + len(box) + offset)


@pytest.mark.parametrize("name", videos.scripts())
def test_format_length_size_and_captions(name):
    video = video_of(videos.scripts()[name])
    if name != "short" and videos.awaits_its_video(video.parent.parent):
        pytest.skip("it is marked stale, and has not been built")
    data = video.read_bytes()
    header = data[data.index(b"moov") : data.index(b"mdat")]  # It comes first, so playing starts at once.
    ticks_a_second, ticks = fields(header, b"mvhd", 12, ">II")
    size, shortest, longest = ((720, 1280), 28, 45) if name == "short" else ((1280, 720), 120, 240)
    assert shortest <= (seconds := ticks / ticks_a_second) <= longest
    assert fields(header, b"avc1", 24, ">HH") == size
    assert b"mp4a" in header
    assert len(data) <= 4_000_000
    captions = video.with_suffix(".vtt").read_text(encoding="utf-8")
    times = [
        60 * int(minute) + float(second) for minute, second in re.findall(r"(\d\d):(\d\d\.\d+)", captions)
    ]
    assert times == sorted(times) and seconds - 3 < times[-1] < seconds
    if name != "short":
        chapters = re.findall(r"--> .*\n(.*)", video.with_name("chapters.vtt").read_text(encoding="utf-8"))
        inside = header[header.index(b"chpl") :]
        assert len(chapters) >= 5 and all(html.unescape(one).encode() in inside for one in chapters)


@pytest.mark.parametrize("lesson", notebooks.lessons(), ids=lambda lesson: lesson.name)
def test_one_diagram_is_in_the_video_the_notebook_and_the_readme(lesson):
    script = tomllib.loads((lesson / "video/script.toml").read_text(encoding="utf-8"))
    diagram = read_diagram(script["diagram"])
    if not videos.awaits_its_video(lesson):
        [scene] = [scene for scene in script["scene"] if scene.get("diagram")]
        assert sorted(box for _, *boxes in scene["say"] for box in boxes) == sorted(diagram.names)
    assert diagram.fingerprint.encode() in (lesson / "idea.png").read_bytes()
    for page in (lesson / "README.md", notebooks.file_of(lesson)):
        assert "](idea.png)" in page.read_text(encoding="utf-8")


def test_the_short_shows_todays_code():
    script = videos.scripts()["short"]
    assert videos.stale_mark(script).exists() or videos.is_current(
        video_of(script), read_storyboard(script, videos.run)
    ), "run tools/videos.py, or mark it stale"


def test_building_a_video_clears_its_stale_mark(tmp_path, monkeypatch):
    script, built = notebooks.copy_course(tmp_path) / "lessons/01-the-loop/video/script.toml", []
    video_of(script).write_bytes(b"an older video")
    videos.stale_mark(script).touch()
    monkeypatch.setattr(videos, "scripts", lambda: {"01": script})
    monkeypatch.setattr(videos, "shoot", lambda board, lesson: [])
    monkeypatch.setattr(videos.film, "make", lambda board, takes, video: built.append(video) or 90)
    videos.build("01", again=False)
    assert built == [video_of(script)] and not videos.stale_mark(script).exists()


def test_a_script_with_no_scenes_gives_only_its_diagram(tmp_path, monkeypatch):
    script = tmp_path / "video/script.toml"
    script.parent.mkdir()
    script.write_text('title = "New"\n[diagram]\nrun = [0, 0, "Run"]\n', encoding="utf-8")
    assert not videos.awaits_its_video(tmp_path)
    videos.stale_mark(script).touch()
    monkeypatch.setattr(videos, "scripts", lambda: {"99": script})
    videos.build("99")
    assert (tmp_path / "idea.png").exists() and videos.awaits_its_video(tmp_path)


@pytest.fixture
def edited(tmp_path):
    lesson = notebooks.copy_course(tmp_path) / "lessons/01-the-loop"

    def storyboard(file="README.md", old="", new="", rate=100):
        text = (lesson / file).read_text(encoding="utf-8")
        assert old in text
        (lesson / file).write_text(text.replace(old, new), encoding="utf-8")
        printed = f"v1 pass rate 60%\nv2 pass rate 80%\nv3 pass rate {rate}%"
        return read_storyboard(lesson / "video/script.toml", lambda _: printed)

    return storyboard


def test_only_a_change_to_what_is_shown_puts_a_video_out_of_date(edited):
    before = edited().fingerprint
    assert edited("01-the-loop.ipynb", "The loop", "A loop").fingerprint == before
    assert edited(rate=90).fingerprint != before
    assert (
        edited("01-the-loop.ipynb", "What will it score now", "What will it score now, then").fingerprint
        != before
    )
    assert not videos.is_current(ROOT / "lessons/01-the-loop/video/lesson.mp4", edited(rate=90))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Only 37%", "Only 97%", "97%, which the lesson does not print"),
        ("def score ..", "def grade ..", "no longer there"),
        ("chart v5 passes", "chart v6 passes", "no longer there"),
        ('"fix"]', '"mend"]', "no box called 'mend'"),
    ],
)
def test_a_script_that_is_untrue_is_refused(edited, old, new, message):
    with pytest.raises(LooplabError, match=message):
        edited("video/script.toml", old, new)


def test_code_that_would_wrap_is_refused(edited):
    board = edited("../../src/evals.py", "return team", "return team  #" + " and so on" * 8)
    with pytest.raises(LooplabError, match="does not fit"):
        [Stage(board, scene) for scene in board.scenes if scene.shows == "file"]
