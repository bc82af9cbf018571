import os
import re
import shlex
import subprocess
from importlib.metadata import distribution, distributions
from pathlib import Path

import nbformat
import notebooks
import pytest
import yaml
from support import ROOT, looplab, python

pytestmark = pytest.mark.slow


def test_a_new_project_passes_its_gates_and_fails_them_when_broken(tmp_path):
    assert looplab("new", "my evals").returncode == 0
    project = tmp_path / "my evals"
    workflow = (project / ".github/workflows/evals.yml").read_text()
    command = shlex.split(
        workflow.split(">-")[1].split("- uses")[0].replace("$GITHUB_STEP_SUMMARY", "summary")
    )

    def statuses():
        gates = (["-B", "-m", *command], ["-B", "-m", "pytest", "-q"])
        return [python(*arguments, cwd=project).returncode for arguments in gates]

    assert statuses() == [0, 0]
    notebook = notebooks.execute(nbformat.read(project / "evals.ipynb", 4), project)
    assert notebook.cells[-1].outputs[0].data["text/plain"].startswith("Gate passed.")
    (project / "system.py").write_text((project / "system.py").read_text().replace("hacked", "stolen"))
    assert statuses() == [1, 1]
    assert "1 critical case failed" in (project / "summary").read_text()


def test_its_copy_of_looplab_is_one_file_that_needs_what_this_one_does(tmp_path):
    looplab("new", "project")
    [wheel] = tmp_path.glob("project/*.whl")
    [copied] = distributions(path=[str(wheel)])
    assert copied.requires == distribution("looplab").requires
    assert len([path for path in (tmp_path / "project").rglob("*") if path.is_file()]) < 15


@pytest.mark.skipif(not os.environ.get("CI"), reason="building fetches setuptools; set CI to run it")
def test_its_copy_of_looplab_installs_whole_and_passes_the_projects_tests(tmp_path):
    looplab("new", "project")
    project, site = tmp_path / "project", tmp_path / "site"
    vendor = (project / "requirements.txt").read_text().split()[0]
    installed = python(
        "-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, vendor, cwd=project
    )
    assert installed.returncode == 0, installed.stderr

    def files(package):
        found = filter(Path.is_file, package.rglob("*"))
        return {file.relative_to(package) for file in found if "__pycache__" not in file.parts}

    assert files(site / "looplab") == files(ROOT / "src/looplab")
    done = python("-c", "import looplab.cli; print(looplab.cli.__file__)", PYTHONPATH=str(site))
    assert done.stdout.startswith(str(site))
    assert python("-m", "pytest", "-q", cwd=project, PYTHONPATH=str(site)).returncode == 0


@pytest.mark.parametrize(("given", "place"), [(".", "evals"), ("tools/my evals", "tools/my evals")])
def test_it_fits_into_a_repository_and_overwrites_nothing(write, tmp_path, given, place):
    subprocess.run(["git", "init", "--quiet"], check=True)
    kept = [write(name, "mine") for name in ("README.md", "cases.csv", ".github/workflows/evals.yml")]
    assert looplab("new", given).returncode == 0
    assert [path.read_text() for path in kept] == ["mine"] * 3
    job = yaml.safe_load((tmp_path / ".github/workflows/evals-2.yml").read_text())["jobs"]["gate"]
    assert job["defaults"]["run"]["working-directory"] == place
    assert job["steps"][-1]["with"]["path"] == f"{place}/reports"

    done = looplab("run", f"{place}/system.py:answer", f"{place}/cases.csv", LOOPLAB_HOME="")
    status = subprocess.run(["git", "status", "--short"], capture_output=True, text=True, check=True)
    assert done.returncode == 0 and (tmp_path / ".looplab").is_dir() and ".looplab" not in status.stdout


def test_a_folder_whose_evals_are_taken_is_left_alone(write):
    kept = write("project/evals/cases.csv", "mine")
    done = looplab("new", "project")
    assert (done.returncode, list(kept.parent.iterdir()), kept.read_text()) == (2, [kept], "mine")


def test_lesson_12s_commands_work_as_printed_inside_the_course(write):
    write("pyproject.toml", (ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    prose = "\n".join(cell.source for cell in notebooks.read(ROOT / "lessons/12-ship-it").cells)
    commands = [shlex.split(line) for line in re.findall(r"(?m)^python3 start.py run (.*)", prose)]
    assert [python("-m", *command, cwd=Path.cwd()).returncode for command in commands] == [0, 0, 0]
