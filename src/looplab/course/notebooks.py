"""What a lesson's notebook needs from Jupyter: its first output, a warning about edits, and a clean save."""

import sys
from pathlib import Path
from typing import Any

from markupsafe import Markup

from looplab.display.markup import tag

FILE = "video/lesson.mp4"
CAPTIONS = tag("track", src="video/lesson.vtt", kind="captions", srclang="en", label="English", default=True)
HOW_TO_WATCH = "You can follow along with it, since it waits at each prediction."
PREDICTIONS_STYLE = Path(__file__).with_name("predictions.css")
OWN_DATA_HEADING = "## On your data"
RESTART = "Run → Restart Kernel and Run All Cells"
WIDGET = "application/vnd.jupyter.widget-view+json"
WIDGET_NOTE = "*A widget appears here when you run this cell in JupyterLab.*"


class LessonStart:
    """The first output of a lesson: the style of its predictions, and a player for its video.

    A code cell shows these, since JupyterLab drops styles and a video's captions from a Markdown cell.
    """

    def _repr_html_(self) -> str:
        style = tag("style", Markup(PREDICTIONS_STYLE.read_text(encoding="utf-8")))
        if not Path(FILE).exists():
            return str(style)
        size = {"width": "720", "style": "max-width: 100%"}
        player = tag("video", CAPTIONS, src=FILE, controls=True, preload="metadata", **size)
        # GitHub shows no player, and only the link.
        link = tag("p", tag("a", "The lesson as a short video", href=FILE), f". {HOW_TO_WATCH}")
        return str(style + player + link)

    def __repr__(self) -> str:
        return f"The lesson as a short video: {FILE}. {HOW_TO_WATCH}" if Path(FILE).exists() else ""


def start_lesson() -> LessonStart:
    """Sets up the lesson's predictions, and shows its video."""
    return LessonStart()


class EditWatcher:
    """Tells a learner that their edit to a lesson's file is not in use, as Python imports it only once."""

    def __init__(self, lesson: Path) -> None:
        self._lesson = lesson
        self._modules_seen: set[str] = set()
        self._changed_at: dict[Path, int] = {}

    def note_imports(self, _: object = None) -> None:
        for name in sys.modules.keys() - self._modules_seen:
            self._modules_seen.add(name)
            # getattr(module, "__file__") could make a lazy module import its parts.
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if isinstance(file, str) and Path(file).absolute().parent == self._lesson / "src":
                self._changed_at.setdefault(Path(file).absolute(), _modified(Path(file)))

    def report_edits(self, _: object = None) -> None:
        for file, then in self._changed_at.items():
            if _modified(file) != then:
                print(f"src/{file.name} has changed. To use it, choose {RESTART}.")


def _modified(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


def watch_for_edits() -> None:
    """Checks for edits before each cell runs. Outside a notebook it does nothing."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        watcher = EditWatcher(Path.cwd())
        shell.events.register("pre_run_cell", watcher.report_edits)
        shell.events.register("post_run_cell", watcher.note_imports)


def replace_widgets(notebook: dict[str, Any]) -> None:
    """Puts a sentence in each widget's place. Without its kernel, a widget opens as "model not found"."""
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            if WIDGET in output.get("data", {}):
                output["data"] = {"text/markdown": WIDGET_NOTE, "text/plain": WIDGET_NOTE}


def remove_own_data(notebook: dict[str, Any]) -> None:
    """Clears the outputs that may show the learner's own files, since git tracks a lesson's notebook."""
    in_own_data = False
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown" and OWN_DATA_HEADING in cell["source"]:
            in_own_data = True
        if cell["cell_type"] == "code" and (in_own_data or "../../my/" in cell["source"]):
            cell["outputs"] = []


def before_saving(model: dict[str, Any], path: str, **_: Any) -> None:
    """Jupyter's pre-save hook, which start.py sets."""
    if model.get("type") == "notebook" and model.get("content"):
        replace_widgets(model["content"])
        if path.lstrip("/").startswith("lessons/"):
            remove_own_data(model["content"])
