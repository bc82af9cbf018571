"""What every lesson must do. A new lesson is picked up by its folder."""

import ast
import builtins
import re
import symtable
from functools import cache
from itertools import chain

import notebooks
import pytest
import videos
from support import ROOT, python
from video.storyboard import read_storyboard

from looplab.course.exercises import CORRECT, NOT_STARTED, NOT_YET
from looplab.course.notebooks import WIDGET_NOTE

SHAPE = "README.md data/*.csv src/evals.py short/loop.py exercises/checks.py exercises/solutions.md"
FIGURE = re.compile(r"(?<![\w.])\d+(?:\.\d+)?%|\bp [=<] 0\.\d+|\b\d[\d,]* of \d[\d,]*\d\b")


@pytest.fixture(scope="module", params=notebooks.lessons(), ids=lambda lesson: lesson.name)
def lesson(request):
    return request.param


@pytest.fixture(scope="module")
def folder(lesson, tmp_path_factory):
    """The lesson in a copy of the course elsewhere, with the line ends that git gives it on Windows."""
    course = notebooks.copy_course(tmp_path_factory.mktemp("a course"))
    for path in course.rglob("*"):
        if path.suffix in (".csv", ".md", ".py", ".jsonl", ".txt"):
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    return course / lesson.relative_to(ROOT)


@pytest.fixture(scope="module")
def ran(lesson, folder):
    """The notebook run once, followed in the same kernel by every solution, mistake and widget position."""
    assert {len(pair) for pair in notebooks.answers(lesson)} == {2}, "each needs a solution, then a mistake"
    own = len(notebooks.read(lesson).cells)
    cells = notebooks.execute(notebooks.as_taken(lesson), folder).cells[:-1]
    return cells[:own], cells[own::2], cells[own + 1 :: 2]


def printed(cell):
    return "".join(
        output.get("text") or output.data["text/plain"] + "\n" for output in cell.get("outputs", [])
    )


def tagged(cells, tag):
    return [cell for cell in cells if tag in cell.metadata.get("tags", [])]


@cache
def script_output(path):
    course = path.parents[3]
    done = python(path, cwd=course, LOOPLAB_HOME=str(course / ".looplab"), **notebooks.no_downloads(course))
    assert done.returncode == 0, done.stderr
    return done.stdout


def transcripts(lesson):
    """Each script that the README runs, and what the README says that it prints."""
    readme = (lesson / "README.md").read_text(encoding="utf-8")
    return dict(
        re.findall(rf"\$ python3 start.py run lessons/{lesson.name}/(\S+)\n(.*?)```", readme, re.DOTALL)
    )


def test_has_the_shape_of_a_lesson(lesson):
    assert [pattern for pattern in SHAPE.split() if not list(lesson.glob(pattern))] == []
    cells = notebooks.read(lesson).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    assert sum("image/png" in data for data in outputs) >= 3
    assert any(data.get("text/markdown") == WIDGET_NOTE for data in outputs)
    assert len(tagged(cells, "exercise")) >= 3
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    headings = re.findall(r"(?m)^## (Your turn|Exercises|On your data)$", prose)
    assert headings == ["Your turn", "Exercises", "On your data"]
    assert "you will be able to" in cells[0].source + cells[2].source
    assert tagged(cells, "exercise")[0].source.splitlines()[-1].startswith("turn.score(")


def test_each_prediction_has_choices_of_which_one_is_right(lesson):
    predictions = [cell.source for cell in notebooks.read(lesson).cells if "**Predict.**" in cell.source]
    assert predictions
    for prediction in predictions:
        # What follows in the same cell would not be hidden.
        assert '<div class="predict">' in prediction and prediction.endswith("</div>"), prediction
        marks = re.findall(r"</summary>\s*(.)", prediction)
        assert len(marks) >= 2 and sorted(marks) == ["✓"] + ["✗"] * (len(marks) - 1), prediction


def names_in(code):
    """The global names that the code defines, and those that it only uses."""
    top = symtable.symtable(code, "cell", "exec")
    defined = {one.get_name() for one in top.get_symbols() if one.is_assigned() or one.is_imported()}
    used, tables = set(), [top]
    while tables:
        table = tables.pop()
        used |= {one.get_name() for one in table.get_symbols() if one.is_global() and one.is_referenced()}
        tables += table.get_children()
    return defined, used - defined


def test_nothing_depends_on_an_exercise_that_may_be_skipped_or_replaced(lesson):
    code_cells = [cell for cell in notebooks.read(lesson).cells if cell.cell_type == "code"]
    exercises = tagged(code_cells, "exercise")
    others = "\n".join(cell.source for cell in code_cells if cell not in exercises)
    defined, missing = names_in(others)
    at_hand = defined | set(dir(builtins)) | {"display"}
    assert missing <= at_hand
    for code in [*(cell.source for cell in exercises), *chain(*notebooks.answers(lesson))]:
        assert names_in(code)[1] <= at_hand, code


def test_the_lessons_functions_have_docstrings(lesson):
    bare = [
        f"{file.name}: {node.name}"
        for file in lesson.glob("src/*.py")
        for node in ast.parse(file.read_text(encoding="utf-8")).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and not node.name.startswith("_")
        and not ast.get_docstring(node)
    ]
    assert bare == []


def test_the_script_prints_what_the_readme_says(lesson, folder):
    output = script_output(folder / "src/evals.py")
    assert re.match(r"v1 pass rate \d+%.*\nv2 pass rate \d+%.*\nv3 pass rate \d+%", output)
    assert transcripts(lesson)["src/evals.py"] == output


@pytest.mark.slow
def test_the_script_on_public_data_prints_what_the_readme_says(lesson, folder, request):
    promised = transcripts(lesson).get("src/real.py")
    assert (promised is not None) == (lesson / "src/real.py").exists()
    if promised is not None:
        if lesson.name[:2] in ("02", "06"):
            pytest.importorskip("fastembed")
        published = (folder / "real.png").read_bytes()
        data = str(request.getfixturevalue("public_data"))
        done = python(folder / "src/real.py", cwd=folder, LOOPLAB_DATA=data)
        # Processors round differently, which can turn a ticket or two, and a p-value with them.
        rates = [[float(rate) for rate in re.findall(r"([\d.]+)%", text)] for text in (done.stdout, promised)]
        assert rates[0] == pytest.approx(rates[1], abs=0.21), done.stderr
        assert re.sub(r"\d+\.\d+", "", done.stdout) == re.sub(r"\d+\.\d+", "", promised)
        assert (folder / f"../../my/{lesson.name}-real.png").exists()
        assert (folder / "real.png").read_bytes() == published


@pytest.mark.slow
def test_the_short_runs_and_is_short(folder):
    short = folder / "short/loop.py"
    assert "%" in script_output(short)
    assert len([line for line in short.read_text(encoding="utf-8").splitlines() if line]) <= 9


@pytest.mark.slow
def test_the_saved_notebook_shows_what_it_prints_today(lesson, ran):
    saved = notebooks.read(lesson).cells
    assert list(map(printed, saved)) == list(map(printed, ran[0])), (
        "run tools/notebooks.py, then check the prose"
    )
    assert not [
        output for cell in saved for output in cell.get("outputs", []) if output.get("name") == "stderr"
    ]


@pytest.mark.slow
def test_figures_in_the_prose_are_ones_that_the_code_prints(lesson, ran):
    cells = ran[0]
    outputs = "".join(map(printed, cells))
    titles = re.findall(r"(?m)^Chart: .*", outputs)  # Written by the author, so claims and not evidence.
    evidence = re.sub(r"(?m)^Chart: .*", "", outputs) + "".join(transcripts(lesson).values())
    # The choices of a prediction are guesses, not claims.
    prose = [
        re.sub("<summary>.*?</summary>", "", cell.source) for cell in cells if cell.cell_type == "markdown"
    ]
    prose += [(lesson / "README.md").read_text(encoding="utf-8"), *titles]
    # A figure that is quoted or supposed, not measured, is declared: <!-- not measured: 94% -->
    declared = " ".join(re.findall(r"<!-- not measured: (.*?) -->", "\n".join(prose)))
    assert set(FIGURE.findall("\n".join(prose))) - set(FIGURE.findall(f"{evidence} {declared} 95%")) == set()


def test_code_in_the_readme_is_the_lessons_own(lesson):
    sources = [cell.source for cell in notebooks.read(lesson).cells]
    sources += [path.read_text(encoding="utf-8") for path in lesson.glob("*/*.py")]
    for block in notebooks.PYTHON_BLOCK.findall((lesson / "README.md").read_text(encoding="utf-8")):
        assert any(block.strip() in source for source in sources), block


@pytest.mark.slow
def test_each_check_passes_its_solution_and_fails_the_blank_and_a_mistake(ran):
    cells, solutions, mistakes = ran
    for blank, solution, mistake in zip(tagged(cells, "exercise"), solutions, mistakes, strict=True):
        assert len({cell.source.strip().splitlines()[-1] for cell in (blank, solution, mistake)}) == 1
        assert printed(blank).splitlines()[-1].startswith(NOT_STARTED)
        assert printed(solution).splitlines()[-1].startswith(CORRECT), printed(solution)
        hint = printed(mistake).splitlines()[-1]
        assert hint.startswith(NOT_YET) and "raised" not in hint, hint


def test_the_video_shows_todays_lesson(lesson, folder):
    if videos.awaits_its_video(lesson):
        pytest.skip("it is marked stale, and has not been built")
    assert 'src="video/lesson.mp4"' in notebooks.read(lesson).cells[1].outputs[0].data["text/html"]
    assert "(video/lesson.mp4)" in (lesson / "README.md").read_text(encoding="utf-8")
    if not videos.stale_mark(lesson / "video/script.toml").exists():
        board = read_storyboard(folder / "video/script.toml")
        assert videos.is_current(lesson / "video/lesson.mp4", board), "run tools/videos.py, or mark it stale"


def test_the_notebook_holds_no_path_of_the_machine_that_ran_it(lesson):
    saved = "".join(map(printed, notebooks.read(lesson).cells))
    assert not re.search(r"/(tmp|home|root|Users)/|[A-Z]:\\\\|site-packages", saved)
