import shlex

import nbformat
import notebooks
from support import looplab, python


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


def test_its_copy_of_looplab_installs_and_runs(tmp_path):
    looplab("new", "project")
    wheel = (tmp_path / "project/requirements.txt").read_text().split()[0]
    install = [
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-compile",
        "--target",
        tmp_path / "site",
        wheel,
    ]
    assert python(*install, cwd=tmp_path / "project").returncode == 0
    done = python("-c", "import looplab.cli; print(looplab.cli.__file__)", PYTHONPATH=str(tmp_path / "site"))
    assert done.stdout.startswith(str(tmp_path / "site"))


def test_a_folder_with_files_in_it_is_left_alone(write):
    kept = write("project/cases.csv", "mine")
    done = looplab("new", "project")
    assert (done.returncode, list(kept.parent.iterdir()), kept.read_text()) == (2, [kept], "mine")
