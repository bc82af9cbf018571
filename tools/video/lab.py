"""Takes a lesson in the real JupyterLab, in Chromium, and photographs each shot."""

import io
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nbformat
import notebooks
from PIL import Image

from looplab import LooplabError
from looplab.models.local import HOST, is_listening
from looplab.studio.server import stop_server
from video.cues import Shot

SIZE = (1280, 664)
NARROWEST, WIDEST, LETTER = 620, 1180, 7.85  # In the page's pixels. The narrower, the larger the text.
ABOVE_CAPTIONS = 0.86
FLAGS = [f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}", "--disable-background-networking"]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false"},
}


class Lab:
    def __init__(self, page: Any, cells: list[Any]) -> None:
        self._page, self._cells = page, cells
        self._next_cell = 2  # After the title and the video's player.
        self._clip: dict[str, float] = {}

    def film(self, shot: Shot) -> list[Image.Image]:
        if shot.kind == "action":
            widget = self._page.locator(".jp-Notebook .jp-Cell").nth(shot.cell)
            return [self._picture() for _ in self._act(widget, *shot.texts[0].split(" ", 1))]
        self._run_before(shot.cell + (shot.kind not in ("code", "prose")))
        self._frame(shot)
        return [self._picture()]

    def _run_before(self, cell: int) -> None:
        for number in range(self._next_cell, cell):
            if self._cells[number].cell_type == "code":
                if error := self._page.evaluate("number => camera.run(number)", number):
                    raise LooplabError(f"Cell {number} failed on camera: {error}")
                self._next_cell = number + 1

    def _frame(self, shot: Shot) -> None:
        if shot.kind == "widget":
            cell = self._page.locator(".jp-Notebook .jp-Cell").nth(shot.cell)
            cell.locator(".jupyter-widgets").first.wait_for(state="attached")
            self._wait()
        letters = max(map(len, shot.texts)) if shot.kind in ("code", "output") else 0
        letters = min(letters, 84) if shot.kind == "output" else letters  # A long output wraps; code never.
        width = max(NARROWEST if letters else 760, letters * LETTER + 72)
        widest = 820 if shot.kind == "widget" else WIDEST  # A tall widget is cut off, and not shrunk.
        while True:
            height = width * SIZE[1] / SIZE[0]
            tall = self._page.evaluate("given => camera.measure(given)", [asdict(shot), width, height])
            room = height * ABOVE_CAPTIONS - tall
            if room >= 0 or width >= widest:
                break
            width = min(widest, max(width + 10, width * tall / (tall + room)))
        # Text sits low, so that the frame is filled by what led to it, and gives away nothing that follows.
        down = max(6, room / 2 if shot.kind in ("chart", "widget") else room - 10)
        self._clip = self._page.evaluate("given => camera.frame(given)", [asdict(shot), down])
        if abs(self._clip["width"] - width) > 1:
            raise LooplabError("JupyterLab did not keep the size that lab.js gave its notebook.")

    def _act(self, widget: Any, verb: str, what: str) -> Iterator[None]:
        """Yields whenever there is something new to see."""
        if verb == "click":
            self._press(widget.get_by_role("button", name=what).first)
            yield
            return
        number, what = what.split(" ", 1)
        if verb == "slide":
            track = widget.locator(".noUi-base").nth(int(number)).bounding_box()
            x, y = self._point_at(widget.locator(".noUi-handle").nth(int(number)))
            start, end = x, track["x"] + float(what) * track["width"]
            self._page.mouse.down()
            for step in range(5):
                self._point(start + (end - start) * step / 4, y)
                yield
            self._page.mouse.up()
        elif verb == "pick":
            menu = widget.locator("select:visible").nth(int(number))
            self._point_at(menu)
            yield
            menu.select_option(
                index=[what in name for name in menu.locator("option").all_inner_texts()].index(True)
            )
        else:
            box = widget.locator("textarea:visible, input[type=text]:visible").nth(int(number))
            self._press(box)
            box.press("Control+End" if verb == "type" else "Control+a")
            for start_at in range(0, len(what), 5):
                box.press_sequentially(what[start_at : start_at + 5])
                yield
        self._wait()
        yield

    def _point(self, x: float, y: float) -> None:
        self._page.mouse.move(x, y)
        self._page.evaluate("at => camera.point(at)", [x, y])

    def _point_at(self, control: Any) -> tuple[float, float]:
        box = control.bounding_box()
        x, y = box["x"] + max(box["width"] / 2, box["width"] - 40), box["y"] + box["height"] / 2
        if below := max(0, y + 30 - self._clip["y"] - self._clip["height"] * ABOVE_CAPTIONS):
            self._page.evaluate("by => camera.window.scrollTop += by", below)
        self._point(x, y - below)
        return x, y - below

    def _press(self, control: Any) -> None:
        self._page.mouse.click(*self._point_at(control))
        self._wait()

    def _wait(self) -> None:
        self._page.wait_for_timeout(500)
        self._page.wait_for_function("camera.idle()")
        self._page.wait_for_timeout(300)

    def _picture(self) -> Image.Image:
        taken = Image.open(io.BytesIO(self._page.screenshot(clip=self._clip, type="jpeg", quality=95)))
        return taken.convert("RGB").resize(SIZE, Image.Resampling.LANCZOS)


def _prepare(home: Path) -> dict[str, str]:
    """Settings of its own, so that nothing of this machine's reaches the screen."""
    for plugin, settings in SETTINGS.items():
        file = home / "settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(settings))
    (home / "matplotlibrc").write_text("savefig.dpi: 200\nfont.size: 12\nlegend.fontsize: 10\n")
    folders = ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTERLAB_WORKSPACES_DIR", "LOOPLAB_HOME")
    return {
        **os.environ,
        **notebooks.no_live_model(),
        **{name: str(home / name) for name in folders},
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "MATPLOTLIBRC": str(home / "matplotlibrc"),
        "JUPYTER_TOKEN": secrets.token_hex(16),
        "TQDM_DISABLE": "1",
        "LOGNAME": "you",
    }


@contextmanager
def open_lab(lesson: Path) -> Iterator[Lab]:
    """The notebook in a clean copy of the course, with no outputs, as a learner starts it."""
    from playwright.sync_api import sync_playwright

    notebook = notebooks.read(lesson)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, sync_playwright() as playwright:
        course, environment = notebooks.copy_course(Path(scratch, "course")), _prepare(Path(scratch))
        file = f"lessons/{lesson.name}/{lesson.name}.ipynb"
        nbformat.write(notebook, course / file)
        options = (
            f"--no-browser --allow-root --ip={HOST} --port={port} --expose-app-in-browser --log-level=50"
        )
        command = [
            sys.executable,
            "-m",
            "jupyterlab",
            *options.split(),
            "--LabApp.extension_manager=readonly",
        ]
        server = subprocess.Popen(command, cwd=course, env=environment, stderr=subprocess.DEVNULL)
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
            page = browser.new_page(viewport={"width": 1560, "height": 800}, device_scale_factor=2)
            page.set_default_timeout(120_000)
            page.add_init_script(path=Path(__file__).with_suffix(".js"))
            while not is_listening(port):
                if server.poll() is not None:
                    raise LooplabError("JupyterLab did not start.")
                time.sleep(0.1)
            page.goto(f"http://{HOST}:{port}/lab/tree/{file}?token={environment['JUPYTER_TOKEN']}")
            page.wait_for_function("camera.idle()")
            page.add_style_tag(path=Path(__file__).with_suffix(".css"))
            yield Lab(page, notebook.cells)
        finally:
            stop_server(server)
