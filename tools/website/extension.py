"""The Sphinx extension that turns the course's files into the site."""

import json
import posixpath
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup
from jinja2 import Template
from markupsafe import Markup
from sphinx.application import Sphinx

from looplab.course.notebooks import FILE as VIDEO
from looplab.course.notebooks import HOW_TO_WATCH
from looplab.display.markup import tag
from website import files, search, sources, tables
from website.repository import ARCHIVE, FOLDER_IN_ARCHIVE
from website.sources import FILE_SCHEME, GET_THE_COURSE


def _parse(html: str) -> BeautifulSoup:
    return BeautifulSoup(html, "html.parser")


class Site:
    """One build. It gathers the linked files and the search index while Sphinx writes the pages."""

    def __init__(self, app: Sphinx) -> None:
        self.course, self.output = Path(app.srcdir), Path(app.outdir)
        self.pages: dict[str, str] = {}  # From Sphinx's name for a page to its file.
        self.files_to_show: list[str] = []
        self.index: list[dict[str, Any]] = []

    def copy(self, page: str, path: str) -> str:
        """Copies a file into the site, and gives its address."""
        target = self.output / files.path_in_site(path)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.course / path, target)
        return files.link_from(page, files.path_in_site(path))

    def show(self, page: str, path: str) -> str:
        """Notes that a file needs a page, and gives that page's address."""
        if path not in self.files_to_show:
            self.files_to_show.append(path)
        return files.link_from(page, f"{files.page_of(path)}.html")

    def write_get_the_course(self, app: Sphinx) -> None:
        template = Path(__file__).with_name("templates") / f"{GET_THE_COURSE}.md.jinja"
        text = Template(template.read_text(encoding="utf-8")).render(
            repository=app.config.repository,
            archive=ARCHIVE,
            folder=FOLDER_IN_ARCHIVE,
            megabytes=round((self.output / ARCHIVE).stat().st_size / 1e6),
        )
        (self.course / f"{GET_THE_COURSE}.md").write_text(text, encoding="utf-8")

    def list_pages(self, app: Sphinx, _environment: object, names: list[str]) -> None:
        self.pages = {name: Path(app.env.doc2path(name, base=False)).as_posix() for name in names}

    def prepare_source(self, _app: Sphinx, name: str, source: list[str]) -> None:
        file, text, pages = self.pages[name], source[0], self.pages.values()
        if file.endswith(".ipynb"):
            source[0] = sources.prepare_notebook(text, file, self.course, pages)
        else:
            source[0] = sources.mark_file_links(text, file, self.course, pages) + sources.menus(
                text, file, pages
            )

    def actions(self, name: str) -> list[Markup]:
        """The buttons under a page's title."""
        file, folder = self.pages[name], posixpath.dirname(name)
        get = partial(tag, "a", href=files.link_from(name, f"{GET_THE_COURSE}.html"))
        if file == "README.md":
            return [get("Get the course", class_="button")]
        if not file.endswith(".ipynb"):
            return []
        buttons = [files.download_button("Download the notebook", file, partial(self.copy, name))]
        if (self.course / folder / VIDEO).exists():
            buttons.append(tag("a", "Watch the video", href="README.html#video", class_="button"))
        return [*buttons, tag("span", "To run it, ", get("get the course"), ", which has its code and data.")]

    def add_player(self, name: str, page: BeautifulSoup) -> None:
        """Puts a lesson's or a project's video after the introduction of its README."""
        video = posixpath.join(posixpath.dirname(name), VIDEO)
        if not name.endswith("/README") or not (self.course / video).exists():
            return
        player = files.player(self.course, video, partial(self.copy, name))
        note = (
            tag("p", f"This is the lesson as a short video. {HOW_TO_WATCH}")
            if name.startswith("lessons/")
            else ""
        )
        block = _parse(tag("div", note, player, id="video"))
        if first_section := page.select_one("section > section"):
            first_section.insert_before(block)
        else:
            page.append(block)

    def finish_page(
        self, _app: Sphinx, name: str, _template: str, context: dict[str, Any], _: object
    ) -> None:
        if name not in self.pages:
            return
        page = _parse(context["body"])
        for link in page.select(f'a[href^="{FILE_SCHEME}:"]'):
            link["href"] = self.show(name, unquote(str(link["href"]).removeprefix(f"{FILE_SCHEME}:")))
            link["class"] = "reference internal"
        if (title := page.select_one("h1")) and (actions := self.actions(name)):
            title.insert_after(_parse(tag("p", *actions, class_="actions")))
        self.add_player(name, page)
        tables.prepare_tables(page)
        context["body"] = str(page)
        if search.is_searched(self.pages[name]):
            self.index.append(search.index_entry(page, self.pages[name], f"{name}.html"))

    def file_pages(self, _app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
        for path in self.files_to_show:  # A folder's page adds its files to the list.
            name = files.page_of(path)
            body = files.view(self.course, path, partial(self.copy, name), partial(self.show, name))
            yield name, {"title": Markup.escape(path), "body": body}, "page.html"

    def write_index(self, _app: Sphinx, _error: Exception | None) -> None:
        """Replaces Sphinx's index. It is a script, so that search also works with no server."""
        (self.output / "searchindex.js").write_text(
            f"const PAGES = {json.dumps(self.index)};", encoding="utf-8"
        )


def setup(app: Sphinx) -> None:
    site = Site(app)
    app.add_config_value("repository", "", "html")
    app.connect("builder-inited", site.write_get_the_course)
    app.connect("env-before-read-docs", site.list_pages)
    app.connect("source-read", site.prepare_source)
    app.connect("html-page-context", site.finish_page)
    app.connect("html-collect-pages", site.file_pages)
    app.connect("build-finished", site.write_index)
