"""Links resolve, and the docs' examples run and print what they say."""

import doctest
import re
import shlex
import shutil
from urllib.parse import unquote

import nbformat
import notebooks
import pytest
from support import ROOT, looplab, python

import looplab as library

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [
    *MANUAL,
    *sorted(ROOT.glob("lessons/**/*.md")),
    *map(notebooks.file_of, notebooks.lessons()),
    *sorted(ROOT.glob("projects/**/*.md")),
    *sorted(ROOT.glob("projects/*/starter/*.ipynb")),
]


def prose(page):
    if page.suffix == ".ipynb":
        cells = nbformat.read(page, as_version=4).cells
        return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return page.read_text(encoding="utf-8")


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_resolve(page):
    text = re.sub(r"```.*?```", "", prose(page), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if page.parent.name == "starter" and path.startswith("../"):
            # A learner opens the copy in my/PROJECT, which is two folders below the course's.
            assert path.startswith("../../"), link
            target = ROOT / path.removeprefix("../../")
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            assert anchor in [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings
            ], link


@pytest.mark.parametrize("page", [page for page in MANUAL if "```pycon" in prose(page)], ids=name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(notebooks.copy_course(tmp_path))
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", prose(page), re.DOTALL))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.DocTestRunner(optionflags=flags).run(
        doctest.DocTestParser().get_doctest(examples, {}, page.name, None, 0)
    )
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", [page for page in MANUAL if "```console" in prose(page)], ids=name)
def test_console_examples(page, tmp_path, request):
    shutil.copytree(ROOT / "src", notebooks.copy_course(tmp_path) / "src", dirs_exist_ok=True)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    for block in re.findall(r"```console\n(.*?)```", prose(page), re.DOTALL):
        for command, promised in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            program, *arguments = shlex.split(command)
            if "$LOOPLAB_DATA" in command:
                data = str(request.getfixturevalue("public_data"))
                arguments = [argument.replace("$LOOPLAB_DATA", data) for argument in arguments]
            done = {"looplab": looplab, "python3": python}[program](*arguments, cwd=tmp_path)
            assert doctest.OutputChecker().check_output(promised, done.stdout, doctest.ELLIPSIS), done


def test_the_docs_list_every_public_name():
    reference = prose(ROOT / "docs/reference.md") + prose(ROOT / "docs/scorers.md")
    names = [*library.__all__, *(f"scorers.{name}" for name in library.scorers.__all__)]
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []


def test_the_readmes_results_on_real_data_are_those_of_the_page_that_each_row_names():
    rows = re.findall(r"(?m)^\| \[(?:Lesson|Project) \d+\]\((.*?)\)(.*)", prose(ROOT / "README.md"))
    assert rows
    for link, row in rows:
        page = ROOT / link
        source = "".join(map(prose, [page, *page.parent.glob("solution/README.md")]))
        assert [figure for figure in re.findall(r"[\d.]+%", row) if figure not in source] == [], link


def test_the_readme_links_to_every_page_of_the_docs():
    readme = prose(ROOT / "README.md")
    assert [name(page) for page in MANUAL[1:] if f"]({name(page)})" not in readme] == []


def test_the_table_of_lessons_gives_the_rates_that_each_lesson_prints():
    rows = [line for line in prose(ROOT / "README.md").splitlines() if line.startswith("| [")]
    for lesson in notebooks.lessons():
        rates = re.findall(r"(?m)^v[123] pass rate (\d+%)", prose(lesson / "README.md"))[:3]
        assert any(lesson.name in row and " → ".join(rates) in row for row in rows), lesson.name
