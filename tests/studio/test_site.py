"""The course site, built once, and read in Chromium at a phone's width."""

import subprocess
import sys
from urllib.parse import unquote, urlsplit

import build_site
import notebooks
import pytest
from bs4 import BeautifulSoup
from support import free_port, wait_until

from looplab.models.local import is_listening

pytest.importorskip("myst_nb")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert build_site.build(folder) == 0
    return folder


@pytest.fixture(scope="module")
def address(site):
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", site, str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        wait_until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"
        server.terminate()


def test_every_link_resolves_and_nothing_is_loaded_from_another_host(site):
    files = [file for file in site.rglob("*.html") if "_static" not in file.parts]
    pages = {file: BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser") for file in files}
    ids = {file: {tag["id"] for tag in page.select("[id]")} for file, page in pages.items()}
    assert len(pages) > 3 * len(notebooks.lessons())
    for file, page in pages.items():
        for tag in page.select("[href], [src]"):
            link = urlsplit(tag.get("href") or tag.get("src") or "")
            if link.scheme or link.netloc:
                assert tag.name == "a", (file, link)
                continue
            target = (file.parent / unquote(link.path)).resolve() if link.path else file
            assert target.is_file(), (file, link)
            assert not link.fragment or unquote(link.fragment) in ids[target], (file, link)


def test_no_page_is_wider_than_a_phone(page, shot, site, address):
    page.set_viewport_size({"width": 375, "height": 740})
    for file in [site / "index.html", *site.glob("docs/*.html"), *site.glob("lessons/*/*.html")]:
        page.goto(f"{address}/{file.relative_to(site).as_posix()}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, file


def test_a_chapter_plays_with_captions(page, shot, address):
    page.goto(f"{address}/lessons/01-the-loop/README.html")
    page.get_by_role("button", name="0:00").click()
    page.wait_for_function("document.querySelector('video').textTracks[0].activeCues?.length > 0")
    shot("site")


def test_search_finds_a_lesson(page, address):
    page.goto(f"{address}/search.html?q=halo")
    page.locator("#search-results").get_by_text("A RAG report card").first.wait_for()
