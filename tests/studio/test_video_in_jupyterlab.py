"""A lesson opened in JupyterLab, before any cell is run."""

import os
import subprocess
import sys

import notebooks
from support import free_port, wait_until

from looplab.models.local import is_listening

LESSON = "lessons/01-the-loop/lesson.ipynb"
PLAYS = "video => { video.muted = true; return video.play() }"
CAPTIONED = """() => {
    const video = document.querySelector('video');
    return video.currentTime > 1 && video.videoHeight === 720 && video.textTracks[0].activeCues?.length > 0
}"""


def test_the_video_plays_with_captions(page, shot, tmp_path):
    course = notebooks.copy_course(tmp_path / "course")
    folders = ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")
    own = {"cwd": course, "env": {**os.environ, **{name: str(tmp_path / name) for name in folders}}}
    subprocess.run([sys.executable, "-m", "jupyter", "trust", LESSON], check=True, **own)  # As start.py does.
    port = free_port()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--IdentityProvider.token=t",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options, "--LabApp.extension_manager=readonly"]
    with subprocess.Popen(command, **own) as lab:
        try:
            wait_until(lambda: is_listening(port))  # Jupyter prints its address before it listens.
            page.goto(f"http://127.0.0.1:{port}/lab/tree/{LESSON}?token=t")
            page.locator("video").evaluate(PLAYS)
            page.wait_for_function(CAPTIONED)
            shot("video")
        finally:
            lab.terminate()
