"""Builds the course as a static site, from the READMEs, notebooks, videos and docs: build_site.py [FOLDER]

The folder is build/site unless you name another. A broken link fails the build.
"""

import html
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import notebooks

from looplab.course.notebooks import CAPTIONS, FILE, SPOILER
from looplab.display.markup import tag

ROOT = notebooks.ROOT
LOOK = Path(__file__).with_name("website")
CHAPTER = re.compile(r"(\d\d):(\d\d)\.\d+ --> .*\n(.*)")


def player(lesson: Path) -> str:
    if not (lesson / FILE).exists():  # The tests allow this only while the video is marked stale.
        return ""
    chapters = CHAPTER.findall((lesson / "video/chapters.vtt").read_text(encoding="utf-8"))
    buttons = [
        tag(
            "button",
            f"{int(minutes)}:{seconds} {html.unescape(name)}",
            data_start=str(60 * int(minutes) + int(seconds)),
        )
        for minutes, seconds, name in chapters
    ]
    video = tag("video", CAPTIONS, src=FILE, controls=True, playsinline=True, preload="metadata")
    return str(tag("div", video, tag("div", *buttons, class_="chapters"), tag("p", SPOILER)))


def contents(pages: list[str], caption: str = "") -> str:
    options = [":hidden:", *([f":caption: {caption}"] if caption else [])]
    return "\n".join(["", "```{toctree}", *options, "", *pages, "```", ""])


def gather(source: Path) -> None:
    """Copies the course, and adds what only the site has: its menus and its players."""
    notebooks.copy_course(source)
    unwanted = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in ("docs", "short", "tools", "tests", "benchmarks", "src/looplab"):  # Pages link to these.
        shutil.copytree(ROOT / name, source / name, ignore=unwanted)
    for file in ("CHANGELOG.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    shutil.copytree(LOOK, source / "_static", ignore=shutil.ignore_patterns("conf.py", "__pycache__"))
    shutil.copy(LOOK / "conf.py", source)

    home = (ROOT / "README.md").read_text(encoding="utf-8")
    home = re.sub(r"\(lessons/([\w-]+)/video/lesson\.mp4\)", r"(lessons/\1/README.md)", home)
    manual = list(dict.fromkeys(re.findall(r"(?m)^\| \[.*?\]\((docs/[\w-]+|CHANGELOG)\.md\)", home)))
    lessons = [f"lessons/{lesson.name}/README" for lesson in notebooks.lessons()]
    projects = ["projects/README", *(f"projects/{project.name}/README" for project in notebooks.projects())]
    menus = contents(lessons, "Lessons") + contents(projects, "Projects") + contents(manual, "Docs")
    (source / "README.md").write_text(home + menus, encoding="utf-8")
    for project in notebooks.projects():
        folder = source / "projects" / project.name
        others = [page.relative_to(folder).with_suffix("").as_posix() for page in folder.glob("*/*.md")]
        with (folder / "README.md").open("a", encoding="utf-8") as brief:
            brief.write(contents(sorted(others)))
    for lesson in notebooks.lessons():
        folder = source / "lessons" / lesson.name
        page = (folder / "README.md").read_text(encoding="utf-8")
        page = page.replace("\n## Run it", f"\n{player(lesson)}\n\n## Run it", 1)
        page += contents([f"Notebook <{lesson.name}>", "Solutions <exercises/solutions>"])
        (folder / "README.md").write_text(page, encoding="utf-8")
        notebook = notebooks.read(folder)
        notebook.cells[1] = nbformat.v4.new_markdown_cell(player(lesson))
        nbformat.write(notebook, notebooks.file_of(folder))


def build(site: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        gather(source)
        options = ["--quiet", "--fail-on-warning", "--doctree-dir", str(Path(scratch, "doctrees"))]
        if status := subprocess.call([sys.executable, "-m", "sphinx", *options, str(source), str(site)]):
            return status
    for lesson in notebooks.lessons():
        videos = site / "lessons" / lesson.name / "video"
        shutil.copytree(lesson / "video", videos, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.toml"))
    shutil.copy(site / "README.html", site / "index.html")
    print(f"The site is in {site}. To see it: python3 -m http.server --bind 127.0.0.1 --directory {site}")
    return 0


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build/site"))
