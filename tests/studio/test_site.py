"""The course site: a small course with a learner's work in it, and the real course in Chromium."""

import json
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from urllib.parse import quote, unquote, urlsplit

import build_site
import nbformat
import notebooks
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from support import ROOT
from website import repository, server, sources, tables

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="The site is built from git")
PRIVATE = "zq-private"
LESSON = "lessons/15-new/15-new.ipynb"
PHONE = {"width": 375, "height": 740}


def git(folder, *arguments):
    settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false", "core.compression=0"]
    options = [part for setting in settings for part in ("-c", setting)]
    subprocess.run(["git", *options, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", "--force", *files)
    git(folder, "commit", "--message", "Change")


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def notebook(output):
    cell = new_code_cell("print(rows)", outputs=[new_output("stream", text=output)], id="code")
    cells = [new_markdown_cell("# A new lesson\n\n[Its code](src/code.py)", id="title"), cell]
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": notebooks.KERNEL}))


def read_page(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)


@pytest.fixture
def clone(tmp_path):
    """A clone of a small course, whose home page links neither its lesson nor its docs."""
    published = tmp_path / "published"
    git(tmp_path, "init", published)
    commit(
        published,
        {
            "README.md": "# Home\n\n[Settings](.devcontainer/devcontainer.json)\n",
            ".devcontainer/devcontainer.json": "{}",
            "docs/setup.md": "# Set-up\n",
            "docs/new.md": "# A new page\n",
            "lessons/15-new/README.md": "# A new lesson\n\n[Video](video/lesson.mp4), [code](src/)\n",
            "lessons/15-new/video/stale": "",
            "lessons/15-new/src/code.py": "print('<b>as published</b>')\n",
            LESSON: notebook("as published"),
            "projects/1-new/README.md": "# A project\n\n## The job\n",
            "projects/1-new/video/lesson.mp4": "",
            "projects/1-new/video/lesson.vtt": "WEBVTT\n",
            "projects/1-new/video/chapters.vtt": "WEBVTT\n\n01:05.000 --> 01:30.000\nRead &amp; fix\n",
        },
    )
    git(tmp_path, "clone", published, "my clone")
    return tmp_path / "my clone"


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://github.com/owner/course.git", "https://github.com/owner/course"),
        ("https://name:secret@github.com/owner/course", "https://github.com/owner/course"),
        ("git@github.com:owner/course.git", "https://github.com/owner/course"),
        ("ssh://git@gitlab.com:22/group/team/course.git", "https://gitlab.com/group/team/course"),
        ("https://github.com/owner/course?token=secret", ""),
        ("https://github.com.example.com/owner/course", ""),
        ("git@work-laptop:owner/course.git", ""),
        ("/home/name/github.com/owner/course", ""),
        ("file:///home/name/course", ""),
        (r"C:\Users\name\course", ""),
    ],
)
def test_the_address_is_public_and_holds_no_secret(tmp_path, remote, address):
    git(tmp_path, "init")
    git(tmp_path, "config", "remote.origin.url", remote)
    assert repository.public_address(tmp_path) == address


def test_a_workflow_gives_the_address(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://github.com")
    monkeypatch.setenv("GITHUB_REPOSITORY", "owner/course")
    assert repository.public_address(tmp_path) == "https://github.com/owner/course"


def test_a_named_commit_is_built_but_never_with_private_folders(clone, tmp_path):
    commit(clone, dict.fromkeys(["docs/mine.md", "my/rows.csv", ".env", "docs/.env", ".looplab/runs"], ""))
    repository.write_archive(clone, repository.find_commit(clone, "HEAD"), tmp_path / "course.zip")
    with zipfile.ZipFile(tmp_path / "course.zip") as archive:
        names = archive.namelist()
    assert "loop-engineering/docs/mine.md" in names
    assert [name for name in names if re.search(r"/my/|\.env|\.looplab", name)] == []


def test_what_cannot_be_built_is_refused(clone, tmp_path):
    with pytest.raises(SystemExit, match="git clone"):
        build_site.build(clone / "docs", tmp_path / "site")
    with pytest.raises(SystemExit, match="no commit called nonsense"):
        build_site.build(clone, tmp_path / "site", "nonsense")
    with pytest.raises(SystemExit, match="not a site"):
        build_site.build(clone, clone / "docs")
    assert (clone / "docs/new.md").exists()


def test_the_server_listens_on_loopback_and_refuses_a_bad_port():
    with server.listen(0) as listener:
        host, port = listener.getsockname()
        assert (host, listener.family) == ("127.0.0.1", socket.AF_INET)
        with pytest.raises(SystemExit, match="Choose another"):
            server.listen(port)
    with pytest.raises(SystemExit, match="0 to 65535"):
        server.listen(70_000)


@pytest.mark.parametrize(
    "text",
    ["`[a](code.py)`", "```\n[a](code.py)\n```", "![a](code.py)", "[a](missing.py)", "[a](../code.py)"],
)
def test_only_real_links_to_the_courses_files_are_marked(tmp_path, text):
    write_files(tmp_path, {"code.py": "", "course/code.py": ""})
    marked = sources.mark_file_links(f"{text}\n[`b`](code.py)", "README.md", tmp_path / "course", [])
    assert marked == f"{text}\n[`b`](course-file:code.py)"


@pytest.mark.parametrize(
    ("cell", "layout"),
    [("<td>85%", "grid"), (f"<td>{'word ' * 9}", "cards"), (f"<td colspan=2>{'word ' * 9}", "grid")],
)
def test_only_a_plain_table_of_sentences_becomes_cards(cell, layout):
    html = f"<table border=1><thead><tr><th>Idea</th></tr></thead><tbody><tr>{cell}</td></tr></tbody></table>"
    page = BeautifulSoup(html, "html.parser")
    tables.prepare_tables(page)
    assert page.table.attrs == {"class": f"docutils {layout}"}
    assert page.td.get("data-label") == ("Idea" if layout == "cards" else None)


@pytest.mark.slow
def test_a_learners_clone_builds_the_published_course_and_nothing_of_theirs(clone, tmp_path):
    pytest.importorskip("myst_nb")
    git(clone, "remote", "set-url", "origin", f"https://name:{PRIVATE}@github.com/owner/course.git")
    commit(clone, {"docs/committed.md": f"# {PRIVATE}", "docs/new.md": f"# {PRIVATE}"})
    theirs = ["my/rows.csv", ".env", "docs/added.md", "lessons/15-new/src/code.py", "build/site/old.html"]
    write_files(
        clone, {**dict.fromkeys(theirs, PRIVATE), LESSON: notebook(PRIVATE), "build/site/.buildinfo": ""}
    )
    site = clone / "build/site"
    build_site.build(clone, site)

    with zipfile.ZipFile(site / repository.ARCHIVE) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents |= {file: file.read_bytes() for file in site.rglob("*") if file.is_file()}
    for secret in (PRIVATE, str(tmp_path), str(ROOT)):
        assert [name for name, content in contents.items() if secret.encode() in content] == []
    assert (
        contents[site / LESSON] == contents[f"loop-engineering/{LESSON}"] == notebook("as published").encode()
    )

    menu = {link["href"] for link in read_page(site / "index.html").select(".sidebar-tree a")}
    assert {"get-the-course.html", "docs/new.html", "lessons/15-new/15-new.html"} <= menu
    assert "git clone https://github.com/owner/course " in read_page(site / "get-the-course.html").text
    assert "no video yet" in read_page(site / "files/lessons/15-new/video/lesson.mp4.html").text
    assert "<b>as published</b>" in read_page(site / "files/lessons/15-new/src/code.py.html").text
    assert (site / "files/dot-devcontainer/devcontainer.json.html").exists()
    chapter = read_page(site / "projects/1-new/README.html").select_one(".chapters button")
    assert (chapter.text, chapter["data-start"]) == ("1:05 Read & fix", "65")


@pytest.mark.slow
def test_a_broken_link_fails_the_build(clone, tmp_path, capfd):
    pytest.importorskip("myst_nb")
    commit(clone, {"docs/new.md": "# A new page\n\n[Gone](gone.py)\n"})
    with pytest.raises(SystemExit, match="not built"):
        build_site.build(clone, tmp_path / "site", "HEAD")
    assert "gone.py" in capfd.readouterr().err
    assert not (tmp_path / "site").exists()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The real course, with the edits that are not committed yet, and with no known address."""
    pytest.importorskip("myst_nb")
    folder = tmp_path_factory.mktemp("course")
    git(folder, "init")
    git(ROOT, "--git-dir", folder / ".git", "--work-tree", ROOT, "add", "--all")
    git(folder, "commit", "--message", "The course")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GITHUB_REPOSITORY", raising=False)
        build_site.build(folder, folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def address(site):
    script = "import sys; from website.server import listen, serve; serve(sys.argv[1], listen(0))"
    command = [sys.executable, "-c", script, site]
    with subprocess.Popen(command, cwd=ROOT / "tools", stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http\S+(?=/ )", process.stdout.readline())[0]
        finally:
            process.terminate()


@pytest.mark.slow
class TestTheRealSite:
    def test_every_link_resolves_and_nothing_is_loaded_from_another_host(self, site):
        pages = {file: file.read_text(encoding="utf-8") for file in site.rglob("*.html")}
        assert len(pages) > 3 * len(notebooks.lessons())
        for file, html in pages.items():
            if "_static" in file.parts:
                continue
            for name, target in set(re.findall(r'<(\w+)\b[^<>]*? (?:href|src)="([^"]*)"', html)):
                link = urlsplit(target)
                if link.scheme or link.netloc:
                    assert (name, link.scheme[:4]) == ("a", "http"), (file, target)
                    continue
                linked = (file.parent / unquote(link.path)).resolve() if link.path else file
                assert linked.is_file(), (file, target)
                assert not link.fragment or f'id="{unquote(link.fragment)}"' in pages[linked], (file, target)
        assert not (site / "_downloads").exists()

    def test_a_reader_gets_the_course_a_notebook_and_a_view_of_its_code(self, page, address):
        page.goto(address)
        page.locator("article").get_by_role("link", name="Get the course").first.click()
        assert "git clone" not in page.locator("article").inner_text()
        with page.expect_download() as download:
            page.get_by_role("link", name="ZIP file").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            assert "loop-engineering/start.py" in archive.namelist()

        page.goto(f"{address}/lessons/01-the-loop/01-the-loop.html")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the notebook").click()
        assert download.value.suggested_filename == "01-the-loop.ipynb"
        original = notebooks.file_of(ROOT / "lessons/01-the-loop")
        assert json.loads(download.value.path().read_bytes()) == json.loads(original.read_bytes())

        page.goto(f"{address}/lessons/04-llm-router/README.html")
        page.get_by_role("link", name="src/router.py").first.click()
        assert "def read_team" in page.locator("article pre").inner_text()

    def test_a_chapter_plays_from_its_start_with_captions(self, page, address):
        page.goto(f"{address}/lessons/01-the-loop/README.html")
        chapter = page.locator(".chapters button").last
        chapter.click()
        video = "document.querySelector('video')"
        page.wait_for_function(f"{video}.played.length && {video}.textTracks[0].activeCues?.length")
        start = int(chapter.get_attribute("data-start"))
        assert page.evaluate(f"{video}.played.start(0)") == pytest.approx(start, abs=1)

    @pytest.mark.parametrize(
        ("term", "best"),
        [
            ("p-value", "lessons/03-"),
            ("pass@k", "lessons/10-"),
            ("few-shot", "lessons/04-"),
            ("LLM-as-a-judge", ("lessons/07-", "docs/judges")),
        ],
    )
    def test_search_puts_the_page_that_teaches_a_term_first(self, page, address, term, best):
        page.goto(f"{address}/search.html?q={quote(term)}")
        assert page.locator("#search-results a").first.get_attribute("href").startswith(best)
        for found in page.locator("#search-results li").all_inner_texts():
            assert re.search(term.replace("-", "[-_ ]"), found, re.IGNORECASE)

    def test_search_shows_a_query_as_text(self, page, address):
        query = "<img src=x onerror=window.planted=1>"
        page.goto(f"{address}/search.html?q={quote(query)}")
        assert page.locator("#search-status").inner_text() == f"No page has “{query}”."

    def test_a_prediction_hides_its_answer_until_a_choice_is_made(self, page, site, address):
        page.goto(f"{address}/lessons/04-llm-router/04-llm-router.html")
        prediction = page.locator(".predict").first
        result = prediction.locator("xpath=following::div[contains(@class, 'cell_output')][1]/..")
        right_answer = re.search("✓.*", prediction.text_content())[0]
        blur = "cell => getComputedStyle(cell).filter"
        assert "✓" not in prediction.inner_text()
        assert result.evaluate(blur).startswith("blur")
        assert json.dumps(right_answer)[1:-1] not in (site / "searchindex.js").read_text(encoding="utf-8")

        prediction.locator("details", has_text="✓").locator("summary").click()
        assert right_answer in prediction.inner_text()
        page.wait_for_function(f"cell => ({blur})(cell) === 'none'", arg=result.element_handle())

    def test_a_link_to_a_later_section_skips_the_predictions_before_it(self, page, address):
        page.goto(f"{address}/lessons/04-llm-router/04-llm-router.html")
        covered = page.locator("h2[inert]").first.element_handle()
        page.evaluate("heading => { location.hash = heading.parentElement.id }", covered)
        page.wait_for_function("heading => !heading.inert", arg=covered)

    def test_on_a_phone_no_page_is_too_wide_and_no_sentence_is_squeezed(self, page, site, address):
        page.set_viewport_size(PHONE)
        squeezed = """() => [...document.querySelectorAll("article td")]
            .filter((cell) => cell.textContent.length > 30 && cell.offsetWidth < 150)
            .map((cell) => cell.textContent)"""
        patterns = ["index.html", "docs/reference.html", "docs/glossary.html", "lessons/0[147]-*/*.html"]
        for file in [file for pattern in patterns for file in site.glob(pattern)]:
            page.goto(f"{address}/{file.relative_to(site).as_posix()}")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], file
            assert page.evaluate(squeezed) == [], file
