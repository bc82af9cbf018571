"""Notebooks in JupyterLab, started with the options that start.py gives it."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import notebooks
import pytest
from clicking import box, expect, press, seen
from clicking import wait_until as wait_in_page
from support import ROOT, free_port, wait_until

from looplab import load_notes
from looplab.course.notebooks import WIDGET, WIDGET_NOTE
from looplab.models.local import is_listening
from looplab.studio.server import stop_server

LESSON = "lessons/01-the-loop/01-the-loop.ipynb"
PLAYS = "video => { video.muted = true; return video.play() }"
CAPTIONED = """() => {
    const video = document.querySelector('video');
    return video.currentTime > 1 && video.videoHeight === 720 && video.textTracks[0].activeCues?.length > 0
}"""
REVIEW = 'from looplab import Case, review\nreview([Case("a"), Case("b")], tags=["rambles"])'


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A copy of the course, and the address of a file in it."""
    home = tmp_path_factory.mktemp("lab")
    course = notebooks.copy_course(home / "course")
    folders = ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")
    own = {"cwd": course, "env": {**os.environ, **{name: str(home / name) for name in folders}}}
    subprocess.run([sys.executable, "-m", "jupyter", "trust", LESSON], check=True, **own)  # As start.py does.
    port = free_port()
    options = ["--no-browser", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=t"]
    options += [*runpy.run_path(str(ROOT / "start.py"))["LAB_OPTIONS"], "--LabApp.extension_manager=readonly"]
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], **own) as server:
        try:
            wait_until(lambda: is_listening(port))  # Jupyter prints its address before it listens.
            yield (
                course,
                lambda file: f"http://127.0.0.1:{port}/lab/workspaces/{Path(file).stem}/tree/{file}?token=t",
            )
        finally:
            stop_server(server)


def test_the_video_plays_with_captions(page, shot, lab):
    _, address = lab
    page.goto(address(LESSON))
    page.locator("video").evaluate(PLAYS)
    page.wait_for_function(CAPTIONED)
    shot("video")


def test_a_review_keeps_every_key_and_click_and_says_when_its_kernel_has_gone(page, shot, lab):
    course, address = lab
    file, notes = course / "reading.ipynb", course / "notes.jsonl"
    cells = [nbformat.v4.new_code_cell(REVIEW)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": notebooks.KERNEL}), file)
    page.goto(address(file.name))
    seen(page, "| Idle")
    page.locator(".jp-Cell .cm-content").click()
    page.keyboard.press("Control+Enter")

    box(page, "what went wrong").press_sequentially("goes on and on")
    press(page, "1 · rambles")
    expect(box(page, "failure modes")).to_have_value("rambles")
    box(page, "what went wrong").press("End")
    box(page, "what went wrong").press_sequentially("!")
    press(page, "Next")
    seen(page, "2 of 2")
    expect(box(page, "what went wrong")).to_have_value("")
    box(page, "what went wrong").press_sequentially("never left")
    wait_in_page(page, lambda: load_notes(notes)[-1].note == "never left")
    page.locator("[data-command='docmanager:save']").first.click()
    wait_in_page(page, lambda: WIDGET_NOTE in file.read_text())
    assert WIDGET not in file.read_text()
    assert [(note.tags, note.note) for note in load_notes(notes)] == [
        (("rambles",), "goes on and on!"),
        ((), "never left"),
    ]
    box(page, "click here").press_sequentially("k1fp")
    wait_in_page(page, lambda: load_notes(notes)[-1].passed)
    assert [(note.passed, note.tags) for note in load_notes(notes)] == [(False, ()), (True, ())]
    shot("review")

    page.locator("[data-command='notebook:restart-kernel']").first.click()
    page.locator(".jp-Dialog-button.jp-mod-accept").click()
    expect(page.locator(".ll-review.jupyter-widgets-disconnected")).to_be_visible()
    expect(box(page, "what went wrong")).to_have_count(0)
    shot("restarted")
