"""Prepares the course's Markdown and notebooks for Sphinx: the menus, and the links to other files."""

import json
import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote, unquote

GET_THE_COURSE = "get-the-course"
PAGE_PATTERNS = [
    "README.md",
    "CHANGELOG.md",
    f"{GET_THE_COURSE}.md",
    "docs/*.md",
    "lessons/*/README.md",
    "lessons/*/*.ipynb",
    "lessons/*/exercises/*.md",
    "projects/**.md",
    "projects/*/starter/*.ipynb",
]
# Marks a link to a file that is not a page. Sphinx would make it a download.
FILE_SCHEME = "course-file"
CODE_OR_LINK = re.compile(
    r"(?P<ticks>`+).*?(?P=ticks)|(?P<label>!?\[(?:[^\[\]]|\[[^\[\]]*\])*\])\((?P<target>[^()\s]+)\)",
    re.DOTALL,
)


def is_awaited_video(file: Path) -> bool:
    """Whether this is a video, or its captions, that a lesson marked as stale does not have yet."""
    return file.suffix in (".mp4", ".vtt") and not file.exists() and file.with_name("stale").exists()


def mark_file_links(text: str, page: str, course: Path, pages: Collection[str]) -> str:
    """Marks each link to a file that is not a page. A broken link is left for Sphinx to report."""

    def rewrite(link: re.Match[str]) -> str:
        if not link["label"] or link["label"].startswith("!") or re.match(r"#|\w+:", link["target"]):
            return link[0]
        path, hash_sign, anchor = unquote(link["target"]).partition("#")
        folder = posixpath.dirname(page)
        if folder.endswith("/starter") and path.startswith("../../"):
            folder = "my/project"  # The learner reads a starter's files in a folder such as this.
        path = posixpath.normpath(posixpath.join(folder, path))
        if f"{path}/README.md" in pages:
            path += "/README.md"
        if path in pages:
            return f"{link['label']}(/{quote(path)}{hash_sign}{anchor})"
        file = (course / path).resolve()
        if course.resolve() in file.parents and (file.exists() or is_awaited_video(file)):
            return f"{link['label']}({FILE_SCHEME}:{quote(path)})"
        return link[0]

    return CODE_OR_LINK.sub(rewrite, text)


def prepare_notebook(text: str, page: str, course: Path, pages: Collection[str]) -> str:
    """The notebook with its links marked, and without the cell that only sets up JupyterLab."""
    notebook = json.loads(text)
    cells = []
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            cell["source"] = mark_file_links(source, page, course, pages)
        if not (cell["cell_type"] == "code" and source.endswith("start_lesson()")):
            cells.append(cell)
    return json.dumps({**notebook, "cells": cells})


def _menu(entries: list[str], caption: str = "") -> str:
    options = [":hidden:", *([f":caption: {caption}"] if caption else [])]
    return "\n".join(["", "", "```{toctree}", *options, "", *entries, "```", ""]) if entries else ""


def _home_menus(home: str, pages: Collection[str]) -> str:
    def matching(pattern: str) -> list[str]:
        return sorted(page for page in pages if re.fullmatch(pattern, page))

    def place_in_home(page: str) -> int:
        # The last link, since the list of docs ends the home page. A page with no link comes after those.
        return home.rfind(f"({page})") if f"({page})" in home else len(home)

    projects = matching(r"projects/README\.md") + matching(r"projects/[^/]+/README\.md")
    docs = sorted(matching(r"docs/.*"), key=place_in_home) + matching(r"CHANGELOG\.md")
    return (
        _menu([GET_THE_COURSE])
        + _menu(matching(r"lessons/[^/]+/README\.md"), "Lessons")
        + _menu(projects, "Projects")
        + _menu(docs, "Docs")
    )


def menus(text: str, page: str, pages: Collection[str]) -> str:
    """The menus to add to a page. The home page lists the course, and a lesson or project its own pages."""
    if page == "README.md":
        return _home_menus(text, pages)
    if not re.fullmatch(r"(lessons|projects)/[^/]+/README\.md", page):
        return ""
    inside = sorted(other for other in pages if other.startswith(page.removesuffix("README.md")))
    notebooks = [f"Notebook </{other}>" for other in inside if other.endswith(".ipynb")]
    others = [
        f"Solutions </{other}>" if other.endswith("/solutions.md") else f"/{other}"
        for other in inside
        if other.endswith(".md") and other != page
    ]
    return _menu(notebooks + others)
