"""The mechanics of recording, on throwaway files. The lessons' own recordings come from the real model."""

import json

import notebooks
import pytest
import record
from scripted import says
from support import numbered

from looplab import LooplabError, Model, evaluate
from looplab.models.local import DOWNLOADS
from looplab.models.recordings import RECORD_VARIABLE, read_recordings


@pytest.fixture
def file(write, server, monkeypatch):
    """Recordings of two tries at one case, each of which asks the same thing twice."""
    path = write("recordings/replies.jsonl", "")
    job = {"file": str(path), "used": str(path.with_name("used")), "served_by": {"server": "a test"}}
    server.steps = [says(text) for text in ("a", "b", "c", "d", "live")]
    monkeypatch.setenv("LOOPLAB_LOCAL_URL", server.url)
    with monkeypatch.context() as recording:
        recording.setenv(RECORD_VARIABLE, str(write("job.json", json.dumps(job))))
        twice(Model(recordings=path.parent))
    server.bodies.clear()
    return path


def twice(model):
    return evaluate(
        lambda _: model.ask("Hi", temperature=1) + model.ask("Hi", temperature=1.0), numbered(1), repeats=2
    )


def test_each_repeat_and_resample_replays_its_own_reply_with_no_server(file, monkeypatch):
    monkeypatch.setenv("LOOPLAB_LOCAL_URL", notebooks.no_live_model()["LOOPLAB_LOCAL_URL"])
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    model = Model(recordings=file, max_retries=0)
    run = twice(model)
    assert [result.output for result in run.results] == ["ab", "cd"]
    assert run.usage().seconds == pytest.approx(
        sum(e["reply"]["seconds"] for e in read_recordings(file).values())
    )
    assert "4 model calls, 4 replayed" in repr(run)
    assert [model.ask("Hi", temperature=1) for _ in range(2)] == ["a", "a"]
    with pytest.raises(LooplabError, match=r"no recording.*start_local_model"):
        model.ask("Something new")


@pytest.mark.parametrize(
    "change",
    [{"temperature": 0}, {"max_tokens": 5}, {"system": "x"}, {"schema": {}}, {"tools": [{}]}],
    ids=str,
)
def test_any_change_goes_live_and_leaves_the_file_alone(file, change):
    before = file.read_bytes()
    assert Model(recordings=file).ask("Hi", **{"temperature": 1} | change) == "live"
    assert file.read_bytes() == before


def test_another_model_or_the_setting_turns_replay_off(file, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    for model in (Model("ollama:m", recordings=file), Model(base_url=server.url, recordings=file), Model()):
        assert model.ask("Hi", temperature=1) == "live"
    monkeypatch.setenv("LOOPLAB_REPLAY", "0")
    assert Model(recordings=file).ask("Hi", temperature=1) == "live"


def test_a_users_own_system_is_called_live_every_time(server, model):
    for _ in range(2):
        evaluate(lambda _: model.ask("Hi"), numbered(1))
    assert len(server.bodies) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"), [('"format": 1', '"format": 2', "newer"), ("{", "", "Line 1")]
)
def test_a_file_that_cannot_be_read_is_explained(file, old, new, message):
    file.write_text(file.read_text().replace(old, new, 1))
    with pytest.raises(LooplabError, match=message):
        Model(recordings=file)


@pytest.mark.slow
def test_the_command_resumes_prunes_and_checks(tmp_path, write, server, monkeypatch):
    lesson = write("course/lessons/99-x/short/loop.py", "").parent.parent
    write("course/data/x", "")
    write("course/projects/x", "")
    write("course/lessons/99-x/exercises/solutions.md", "")
    write(
        "course/lessons/99-x/99-x.ipynb",
        '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}',
    )
    file = write("course/lessons/99-x/recordings/replies.jsonl", "")
    monkeypatch.setattr(notebooks, "ROOT", tmp_path / "course")

    def record_prompts(prompts):
        ask = "Model(recordings='recordings').ask(p, temperature=0)"
        script = f"from looplab import Model\nfor p in {prompts!r}: {ask}"
        write("course/lessons/99-x/src/evals.py", script)
        return record.record(lesson, write("m.gguf", "GGUF"), record.Server(server.url, "scripted"))

    assert record_prompts("ab") == "2 replies: 2 recorded now, 0 unused and dropped."
    file.write_bytes(file.read_bytes() + b'{"format": 1, "ke')
    assert record_prompts("bc") == "2 replies: 1 recorded now, 1 unused and dropped."
    assert len(server.bodies) == 3
    write("course/lessons/99-x/try.py", "from looplab import Model\nModel(recordings='recordings').ask('d')")
    scripted = record.Server(server.url, "scripted")
    tried = record.record_script(lesson, write("m.gguf", "GGUF"), scripted, lesson / "try.py", public=False)
    assert tried == "1 replies recorded now." and len(read_recordings(file)) == 3
    server.steps = [says("yes"), says("no")]
    assert (
        record.check(lesson, 5, write("scripted.gguf", "GGUF"), server.url) == "1 of 2 replies still match."
    )


@pytest.mark.parametrize(
    "path", sorted(notebooks.ROOT.glob("lessons/*/recordings/*.jsonl")), ids=lambda p: p.parts[-3]
)
def test_every_reply_in_a_lesson_says_that_the_real_model_made_it(path):
    servers = [entry["reply"]["served_by"] for entry in read_recordings(path).values()]
    assert {served_by["model"] for served_by in servers} <= {download.file for download in DOWNLOADS}
    assert {(served_by["server"].split()[0], len(served_by["sha256"])) for served_by in servers} <= {
        ("xllamacpp", 64),
        ("llama.cpp", 64),
    }


def test_a_recording_on_public_data_keeps_no_request(write, server, monkeypatch):
    path = write("replies.jsonl", "")
    job = {"file": str(path), "used": str(path.with_name("used")), "served_by": {}, "public": True}
    server.steps = [says("Yes")]
    monkeypatch.setenv("LOOPLAB_LOCAL_URL", server.url)
    monkeypatch.setenv(RECORD_VARIABLE, str(write("job.json", json.dumps(job))))
    Model(recordings=path).ask("a row of someone's data")
    assert "someone" not in path.read_text()
    assert Model(recordings=path).chat("a row of someone's data").replayed
