"""Gets what a video shows from where it really is: a notebook, a file, or what a script prints."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import notebooks
from pygments.lexers import find_lexer_class_for_filename

from looplab import LooplabError
from video import cues, parts
from video.parts import Part
from video.shots import Listing, Row

DATA_FILES = (".csv", ".json", ".jsonl", ".md", ".py", ".sql", ".txt")


def notebook_parts(folder: Path) -> list[Part]:
    if (folder / "starter").is_dir():
        return _starter_parts(folder)
    if not notebooks.file_of(folder).exists():
        return []
    return parts.of_notebook(notebooks.read(folder).cells, folder)


def scene_parts(scene: dict[str, Any], folder: Path) -> list[Part]:
    """The parts of a scene that shows a `file`, or a script to `run`."""
    name = scene.get("file") or scene["run"]
    if not (path := (folder / name).resolve()).is_file():
        raise LooplabError(f"There is no file {name} in {folder}.")
    if "run" in scene:
        listing = Listing((f"python3 {name}",), parts.printed_rows(_output_of(path)), language="sh")
        return [Part(scene["heading"], listing)]
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return list(parts.of_markdown(text, path.parent, scene["heading"]))
    lines = text.splitlines()
    if not (kept := cues.span(scene["lines"], lines) if "lines" in scene else range(len(lines))):
        raise LooplabError(f"{name} does not have the lines that {scene['heading']!r} shows.")
    lexer = find_lexer_class_for_filename(name)
    language = lexer.aliases[0] if lexer else "text"
    return [Part(name, Listing(tuple(lines[at] for at in kept), language=language))]


def quotable(folder: Path, notebook: list[Part]) -> Iterator[str]:
    """The lesson's code, outputs and data, and the data that all lessons share."""
    for part in notebook:
        yield from part.outputs
        if isinstance(part.content, Listing):
            yield from part.content.code
    for file in (*folder.glob("data/**/*"), *folder.glob("src/*"), *notebooks.ROOT.glob("data/**/*")):
        if file.suffix in DATA_FILES:
            yield file.read_text(encoding="utf-8")


def _starter_parts(project: Path) -> list[Part]:
    """A project's notebook is saved without outputs, so it is run here, in a copy such as a learner gets."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, project.name)
        shutil.copytree(project / "starter", copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        shutil.copy(project.parent / "rounds.py", copy)
        cells = notebooks.execute(notebooks.read(copy), copy).cells
    return [_without_cases(part) for part in parts.of_notebook(cells, project)]


def _without_cases(part: Part) -> Part:
    """Ends an output where its table of cases starts, since the course holds no row of a public data set."""
    if isinstance(part.content, Listing):
        for at, row in enumerate(part.content.output):
            if row.kind == "header" and "input" in row.texts:
                note = Row("sentence", ("(Your notebook lists them here. This video leaves them out.)",))
                return replace(part, content=replace(part.content, output=(*part.content.output[:at], note)))
    return part


def _output_of(script: Path) -> str:
    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, **notebooks.no_live_model(), "LOOPLAB_HOME": home, "TQDM_DISABLE": "1"}
        return subprocess.check_output([sys.executable, script], cwd=home, env=environment, encoding="utf-8")
