"""start.py in a folder of its own, with real venv and pip but nothing to download."""

import json
import re
import runpy
import shutil

import pytest
from support import ROOT, python

INSTALLING = "Installing into .venv"


@pytest.fixture
def start(tmp_path):
    course = tmp_path / "my course é"
    course.mkdir()
    shutil.copy(ROOT / "start.py", course)
    (course / "requirements.txt").write_text("# nothing\n")
    (course / "pyproject.toml").write_text("")
    (tmp_path / "where.py").write_text("import sys; print(sys.prefix, sys.argv[1:]); sys.exit(3)")

    def run(*arguments):
        return python(course / "start.py", *arguments, cwd=tmp_path, PIP_NO_INDEX="1", UV_OFFLINE="1")

    run.course = course
    return run


@pytest.mark.slow
def test_installs_once_again_on_a_change_and_afresh_after_a_failure(start):
    first = start("run", "where.py", "a b")
    assert INSTALLING in first.stderr
    assert (first.returncode, first.stdout) == (3, f"{start.course.resolve() / '.venv'} ['a b']\n")
    again = start("install")
    assert INSTALLING not in again.stderr
    assert (again.returncode, str(start.course.resolve() / ".venv") in again.stdout) == (0, True)

    leftover = start.course / ".venv/half-installed"
    leftover.touch()
    (start.course / "requirements.txt").write_text("./no-such-folder\n")
    failed = start("run", "where.py")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "try again" in failed.stderr
    assert leftover.exists()

    (start.course / "requirements.txt").write_text("# nothing\n")
    assert start("run", "where.py").returncode == 3
    assert not leftover.exists()


@pytest.mark.parametrize(("arguments", "status"), [(["tset"], 2), (["run"], 2), (["--help"], 0)])
def test_usage_installs_nothing(start, arguments, status):
    done = start(*arguments)
    assert done.returncode == status
    assert "start.py test" in done.stdout
    assert not (start.course / ".venv").exists()


@pytest.fixture
def starter(start):
    folder = start.course / "projects/1-router/starter"
    (folder / "__pycache__").mkdir(parents=True)
    for file in (folder / "1-router.ipynb", folder / "task.py", start.course / "projects/rounds.py"):
        file.write_text("as published")


def test_a_project_is_copied_but_never_over_the_learners_work(start, starter):
    mine = start.course / "my/1-router"
    assert "my/1-router/1-router.ipynb" in start("project", "1", "--copy").stderr
    (mine / "1-router.ipynb").write_text("my work")
    (mine / "task.py").unlink()
    again = start("project", "1-router", "--copy")
    assert (again.returncode, "Kept your my/1-router/1-router.ipynb" in again.stderr) == (0, True)
    files = {file.name: file.read_text() for file in mine.iterdir()}
    assert files == {"1-router.ipynb": "my work", "task.py": "as published", "rounds.py": "as published"}
    assert not (start.course / ".venv").exists()


def test_jupyterlab_opens_at_the_learners_copy_of_a_project(start, starter):
    command = runpy.run_path(start.course / "start.py")["command_for"](["project", "1", "--no-browser"])
    assert "--LabApp.default_url=/lab/tree/my/1-router/1-router.ipynb" in command
    assert command[-1] == "--no-browser"


@pytest.mark.parametrize("number", [[], ["4"], ["--copy"]])
def test_an_unknown_project_gets_the_list_of_projects(start, starter, number):
    done = start("project", *number)
    assert (done.returncode, "The projects are 1-router." in done.stderr) == (1, True)
    assert not (start.course / "my").exists()


@pytest.mark.parametrize(
    "name", ["requirements.txt", ".ci/requirements.txt", "tools/website/requirements.txt"]
)
def test_lock_files_pin_everything_and_hold_no_address(name):
    for line in (ROOT / name).read_text(encoding="utf-8").splitlines()[1:]:
        assert line == "-e ." or re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/]*)?", line)
        assert not line.startswith("torch")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "version"),
    [
        ("linux", "3.15"),
        ("windows", "3.14"),
        ("x86_64-apple-darwin", "3.11"),
        ("x86_64-apple-darwin", "3.15"),
        ("aarch64-apple-darwin", "3.13"),
        ("aarch64-apple-darwin", "3.14"),
    ],
)
def test_the_course_resolves_from_wheels(system, version, write):
    pytest.importorskip("uv")
    pins = write("pins.txt", (ROOT / "requirements.txt").read_text(encoding="utf-8").replace("-e .\n", ""))
    options = [
        "--only-binary=:all:",
        "--no-deps",
        f"--python-version={version}",
        f"--python-platform={system}",
    ]
    done = python("-m", "uv", "pip", "compile", pins, *options, MACOSX_DEPLOYMENT_TARGET="13.0")
    assert done.returncode == 0, done.stderr


def test_windows_on_arm_is_told_at_once_which_python_to_install(start):
    pretend = "import runpy, sys, sysconfig; sysconfig.get_platform = lambda: 'win-arm64'"
    done = python(
        "-c", f"{pretend}; runpy.run_path(sys.argv.pop(), run_name='__main__')", start.course / "start.py"
    )
    assert (done.returncode, "64-bit" in done.stderr) == (1, True)
    assert not (start.course / ".venv").exists()


def test_the_dev_container_installs_with_start_py_and_opens_the_first_lesson():
    container = json.loads((ROOT / ".devcontainer/devcontainer.json").read_text(encoding="utf-8"))
    start = runpy.run_path(ROOT / "start.py")
    _python, script, *arguments = container[container["waitFor"]].split()
    assert script == "start.py" and start["command_for"](arguments)
    assert container["customizations"]["codespaces"]["openFiles"] == [start["FIRST_LESSON"]]
    assert container["postAttachCommand"].startswith(f"code {start['FIRST_LESSON']} ")
    assert (ROOT / start["FIRST_LESSON"]).exists()
