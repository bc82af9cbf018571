"""The videos' files, and the rules that keep a video true to its lesson and easy to follow."""

import html
import re
import shutil
import struct

import check_sound
import nbformat
import notebooks
import numpy as np
import pytest
import videos
from PIL import Image, ImageChops
from video import frames, listing, parts, voice
from video.diagram import read_diagram
from video.shots import Listing, Prediction, Row
from video.storyboard import PREDICT, RUN, RUN_DOWN, read_script, read_storyboard, video_of
from video.text import PALE_AMBER
from video.timeline import CAPTION_LETTERS, FRAMES_A_SECOND, timed

from looplab import LooplabError, public_data

TABLE = """<table><tr><th>ticket</th><th>team</th></tr>
<tr><td>a &lt;b&gt; **lost** key</td><td>other</td></tr></table>"""
PREDICTION = """<div class="predict">

**Predict.** How many pass?

<details><summary>4</summary>✗ More.</details>
<details><summary>6</summary>✓ Yes.</details>

</div>"""
SCRIPT = """title = "99 · A test"
[diagram]
run = [0, 0, "Run"]
fix = [1, 0, "Fix"]
arrows = ["run > fix"]
[example]
run = "`I forgot … password` fails."
fix = "Add `account`."
[[scene]]
heading = "The idea"
diagram = true
say = [["Run it.", "run"], ["Fix it.", "fix"]]
[[scene]]
heading = "Scoring"
say = [
  ["This function scores every one of the tickets, and prints the share that pass.", "def score"],
  ["How many?", "? How many pass"],
  ["It passes 60%.", "> pass rate"],
]
[[scene]]
heading = "Your turn"
say = [["Read this one.", "> lost"]]
"""


def fields(data, box, offset, layout):
    return struct.unpack_from(layout, data, data.index(box) + len(box) + offset)


def skip_if_stale(script):
    if videos.stale_mark(script).exists():
        pytest.skip("it is marked stale")


@pytest.mark.parametrize("name", videos.scripts())
def test_format_length_size_and_captions(name):
    skip_if_stale(videos.scripts()[name])
    video = video_of(videos.scripts()[name])
    data = video.read_bytes()
    header = data[data.index(b"moov") : data.index(b"mdat")]  # It comes first, so playing starts at once.
    ticks_a_second, ticks = fields(header, b"mvhd", 12, ">II")
    shortest, longest = videos.seconds_allowed(name)
    assert shortest <= (seconds := ticks / ticks_a_second) <= longest
    assert fields(header, b"avc1", 24, ">HH") == ((720, 1280) if name == "short" else (1280, 720))
    assert b"mp4a" in header
    assert len(data) <= 5_000_000
    captions = video.with_suffix(".vtt").read_text(encoding="utf-8")
    times = [
        60 * int(minute) + float(second) for minute, second in re.findall(r"(\d\d):(\d\d\.\d+)", captions)
    ]
    assert times == sorted(times) and seconds - 6 < times[-1] < seconds
    if name != "short":
        chapters = re.findall(r"--> .*\n(.*)", video.with_name("chapters.vtt").read_text(encoding="utf-8"))
        inside = header[header.index(b"chpl") :]
        assert len(chapters) >= 4 and all(html.unescape(one).encode() in inside for one in chapters)


@pytest.mark.parametrize("lesson", notebooks.lessons(), ids=lambda lesson: lesson.name)
def test_the_videos_diagram_is_in_the_notebook_and_the_readme(lesson):
    diagram = read_diagram(read_script(lesson / "video/script.toml"))
    assert diagram.fingerprint.encode() in (lesson / "idea.png").read_bytes()
    for page in (lesson / "README.md", notebooks.file_of(lesson)):
        assert "](idea.png)" in page.read_text(encoding="utf-8")


def test_the_short_shows_todays_code():
    skip_if_stale(script := videos.scripts()["short"])
    assert videos.is_current(video_of(script), read_storyboard(script)), (
        "run tools/videos.py, or mark it stale"
    )


@pytest.mark.slow
@pytest.mark.usefixtures("public_data")
def test_project_1s_video_shows_todays_starter_and_no_public_row():
    script = videos.scripts()["project-1"]
    board = read_storyboard(script)
    shots = [beat.shot for beat in board.beats if isinstance(beat.shot, Listing)]
    shown = {text for shot in shots for row in shot.output for text in (*row.texts, row.text)}
    requests = {case.input for split in ("train", "validation") for case in public_data.clinc150(split)}
    assert any("starter pass rate" in text for text in shown)
    # A request of a word or two, such as "no", is also ordinary English.
    assert not [
        request for request in requests if request.count(" ") > 1 and any(request in text for text in shown)
    ]
    assert videos.stale_mark(script).exists() or videos.is_current(video_of(script), board), (
        "run tools/videos.py"
    )


@pytest.fixture
def script(tmp_path, monkeypatch):
    """The script of a small lesson, which the tool knows as 99."""
    lesson, new = tmp_path / "99-a-test", nbformat.v4
    cells = [
        new.new_markdown_cell("# A test\n\nSome prose.\n\n## Run and score"),
        new.new_code_cell("def score():\n    print(rate)\n\n\nrate = 0.6"),
        new.new_markdown_cell(PREDICTION),
        new.new_code_cell("score()", outputs=[new.new_output("stream", text="pass rate 60%\n")]),
        new.new_code_cell("unseen = 1"),
        new.new_markdown_cell("## Your turn"),
        new.new_code_cell("show()", outputs=[new.new_output("display_data", {"text/html": TABLE})]),
    ]
    for folder in ("video", "data"):
        (lesson / folder).mkdir(parents=True)
    nbformat.write(new.new_notebook(cells=cells), notebooks.file_of(lesson))
    (lesson / "data/cases.csv").write_text("I forgot my password,account\n", encoding="utf-8")
    (lesson / "video/script.toml").write_text(SCRIPT, encoding="utf-8")
    monkeypatch.setattr(videos, "scripts", lambda: {"99": lesson / "video/script.toml"})
    monkeypatch.setattr(videos, "seconds_allowed", lambda name: (10, 60))
    return lesson / "video/script.toml"


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def test_the_viewer_gets_time_to_run_each_cell_and_to_predict(script):
    beats = read_storyboard(script).beats[2:]
    assert [beat.prompt for beat in beats] == ["", RUN, "", PREDICT, RUN, "", RUN_DOWN, ""]
    assert [beat.heading for beat in beats] == ["Run and score"] * 6 + ["Your turn"] * 2
    assert beats[0].shot.lit == (0, 1)
    assert beats[2].shot == Prediction("How many pass?", ("4", "6"))
    assert not beats[4].shot.has_run and beats[5].shot.has_run
    assert beats[-1].shot.output[1] == Row("data", ("a <b> **lost** key", "other"))


def test_captions_take_one_line_and_pictures_change_on_a_frame(script):
    board = read_storyboard(script)
    timeline = timed(board, voice.estimate)
    captions = [text for *_, text in timeline.captions]
    assert " ".join(captions) == " ".join(beat.words for beat in board.beats if beat.words)
    assert max(map(len, captions)) <= CAPTION_LETTERS
    assert all(
        abs(start - round(start * FRAMES_A_SECOND) / FRAMES_A_SECOND) < 0.01 for start in timeline.starts
    )
    assert [heading for *_, heading in timeline.chapters] == ["The idea", "Scoring", "Your turn"]


@pytest.mark.parametrize(
    ("old", "new", "is_shown"),
    [
        ("Some prose", "Other prose", False),
        ("unseen = 1", "unseen = 2", False),
        ("rate = 0.6", "rate = 0.7", True),
        ("pass rate 60%", "pass rate 60% today", True),
        ("<summary>4", "<summary>5", True),
        ("## Run and score", "## Scores", True),
    ],
)
def test_only_a_change_to_what_is_shown_puts_a_video_out_of_date(script, old, new, is_shown):
    before = read_storyboard(script).fingerprint
    edit(notebooks.file_of(script.parent.parent), old, new)
    assert (read_storyboard(script).fingerprint != before) == is_shown


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("passes 60%", "passes 97%", "97%, which the lesson does not print"),
        ("` fails.", "` fails in 3 of 10.", "3 of 10, which the lesson does not print"),
        ("I forgot …", "I lost …", "quotes 'I lost', which is not in the lesson"),
        ("Add `account`.", "Add a team.", "needs a line for 'fix'"),
        ('"def score"', '"def grade"', "'def grade' is not there"),
        ('"> pass rate"', '"def score"', "only goes down"),
        ('"> pass rate"', '"> pass rate", "score()"', "must all be in one cell"),
        ('"fix"]]', '"mend"]]', "no box called 'mend'"),
        (', ["Fix it.", "fix"]', "", "never shows the box 'fix'"),
        ('"> lost"', '"unseen"', "must be called 'Your turn', and end in that section"),
        ("diagram = true", "diagrams = true", "unknown key.*'diagrams'"),
        ("title =", "title", "not valid TOML"),
    ],
)
def test_a_script_that_is_untrue_or_malformed_is_refused(script, old, new, message):
    edit(script, old, new)
    with pytest.raises(LooplabError, match=message):
        read_storyboard(script)


@pytest.mark.parametrize(
    ("code", "layout", "message"),
    [
        (["x" * 120], frames.WIDE, "has 120 characters"),
        (["x" * 60], frames.UPRIGHT, "has 60 characters"),
        (["x"] * 25, frames.WIDE, "has 25 lines, and 24 fit"),
    ],
)
def test_code_that_does_not_fit_is_refused(code, layout, message):
    with pytest.raises(LooplabError, match=message):
        listing.draw(Listing(tuple(code)), layout.room)


def test_the_largest_cell_is_drawn_whole():
    room = frames.WIDE.room
    whole = listing.draw(Listing(("x" * 110,) * 24), room)
    less_its_last_letter = listing.draw(Listing(("x" * 110,) * 23 + ("x" * 109,)), room)
    *_, right, foot = ImageChops.difference(whole, less_its_last_letter).getbbox()
    assert right < whole.width == room.width and foot < whole.height <= room.height


def test_a_long_output_is_shown_around_its_marked_line():
    rows, room = parts.printed_rows("\n".join(map(str, range(100)))), frames.WIDE.room
    image = listing.draw(Listing(("show()",), rows, has_run=True, lit=(70,)), room)
    assert image.height <= room.height
    assert Image.new("RGB", (1, 1), PALE_AMBER).getpixel((0, 0)) in {
        colour for _, colour in image.getcolors(9999)
    }
    with pytest.raises(LooplabError, match="Mark fewer lines"):
        listing.draw(Listing(("show()",), rows, has_run=True, lit=(10, 70)), room)


def test_a_check_draws_the_frames_and_builds_nothing(script, tmp_path, capsys):
    videos.stale_mark(script).touch()
    assert videos.main(["99", "--check", str(tmp_path / "frames")]) == 0
    assert re.search(r"99: \d+ words, about \d+ s", capsys.readouterr().out)
    assert (tmp_path / "frames/99-1.png").exists() and (script.parent.parent / "idea.png").exists()
    assert videos.awaits_its_video(script.parent.parent)


def test_a_video_that_is_too_short_is_refused(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(videos, "seconds_allowed", lambda name: (180, 360))
    assert videos.main(["99", "--check", str(tmp_path / "frames")]) == 1
    assert "must take 180 to 360 s" in capsys.readouterr().err


@pytest.mark.parametrize("cut_at", ["[example]", "[[scene]]"])
def test_a_draft_gives_only_its_diagram(script, cut_at):
    script.write_text(SCRIPT.partition(cut_at)[0], encoding="utf-8")
    videos.stale_mark(script).touch()
    assert videos.main(["99"]) == 0
    assert (script.parent.parent / "idea.png").exists() and videos.awaits_its_video(script.parent.parent)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="it needs ffmpeg")
def test_building_makes_a_current_video_and_clears_its_stale_mark(script, monkeypatch):
    monkeypatch.setattr(voice, "speak", voice.estimate)
    monkeypatch.setattr(videos, "find_spec", lambda name: True)
    videos.stale_mark(script).touch()
    assert videos.main(["99"]) == 0
    assert (
        videos.is_current(video_of(script), read_storyboard(script))
        and not videos.stale_mark(script).exists()
    )
    captions = check_sound.captions_of(video_of(script))
    assert captions.startswith("Run it. Fix it.") and captions.endswith("Read this one.")
    edit(script, "Run it.", "Try it.")
    assert not videos.is_current(video_of(script), read_storyboard(script))


def test_the_sound_check_reports_only_words_that_sound_different():
    pytest.importorskip("jiwer")
    pytest.importorskip("num2words")
    report = check_sound.compare("So v2 reads 60% of them.", "so version two rides sixty percent of them")
    assert list(report) == [
        "word error rate 12.5% of 8 words",
        "  so version two [reads -> rides] sixty percent of",
    ]


def test_the_sound_is_cut_only_at_silences_and_no_speech_is_lost():
    second = np.ones(check_sound.SAMPLES_A_SECOND, np.float32)
    clips = list(check_sound.clips(np.concatenate([*[second] * 12, *[0 * second] * 3] * 5)))
    assert sum(clip.sum() for clip in clips) == 60 * len(second)
    assert all(clip[-1] == 0 and len(clip) <= 30 * len(second) for clip in clips)
