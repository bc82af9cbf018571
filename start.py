"""Sets up .venv, then opens the course.

python3 start.py            open JupyterLab at lesson 01 (options go to JupyterLab)
python3 start.py project 1  copy a project into my/ and open it (add --copy to only copy it)
python3 start.py prepare    fetch every download, to work offline (or name a folder to copy them from)
python3 start.py test       run the quick tests (or give pytest your own options)
python3 start.py site       build the course as a web site, in build/site (add --serve to see it)
python3 start.py install    only set up .venv, for an editor such as VS Code
python3 start.py run ...    run a script or a looplab command inside .venv

On Windows, write py for python3.
"""

# Lets an old Python get as far as the message that asks for a newer one.
from __future__ import annotations

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
STAMP = VENV / "installed.txt"
FIRST_LESSON = "lessons/01-the-loop/01-the-loop.ipynb"
LAB_OPTIONS = [
    "--ContentsManager.pre_save_hook=looplab.course.notebooks.before_saving",
    # In a container, root is often the only user.
    *(["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    # Under WSL the browser is Windows', and can't see the file that would send it to the address.
    *(["--ServerApp.use_redirect_file=False"] if "microsoft" in platform.release().lower() else []),
]
LAB_SETTINGS = VENV / "share/jupyter/lab/settings/overrides.json"
NO_CALLS_HOME = '{"@jupyterlab/apputils-extension:notification": {"fetchNews": "false"}}'
OLDEST_PYTHON = (3, 11)
UV = "uv==0.14.0"
UV_INSTALL = [str(PYTHON), "-m", "uv", "pip", "install", "--quiet", "--python", str(PYTHON)]
QUICK_TESTS = ["-m", "not slow", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "loadfile"]


def fingerprint() -> str:
    """Changes with the requirements, and when the folder moves, which breaks a .venv."""
    wanted = [(ROOT / name).read_text(encoding="utf-8") for name in ("requirements.txt", "pyproject.toml")]
    return hashlib.sha256(ascii([str(ROOT), wanted]).encode()).hexdigest()


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def succeeds(command: list[str], *, silently: bool = False) -> bool:
    # Standard output is kept for the command that follows, which may print JSON.
    output = subprocess.DEVNULL if silently else sys.stderr
    return subprocess.call(command, cwd=ROOT, stdout=output, stderr=output) == 0


def install(requirements: str) -> None:
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if succeeds([*pip, UV], silently=True) and succeeds([*UV_INSTALL, "-r", requirements], silently=True):
        return
    # uv does not read pip's settings, which a firm's network may need.
    say("      uv could not, so pip is trying. That takes a few minutes.")
    if not succeeds([*pip, "-r", requirements]):
        sys.exit("The install failed; pip's reason is above. Run the same command to try again.")


def set_up() -> None:
    stamp = STAMP.read_text(encoding="utf-8").splitlines() if STAMP.exists() and PYTHON.exists() else []
    if stamp == [str(ROOT), fingerprint()]:
        return
    say("Installing into .venv, once.\n[1/3] Making the environment")
    # The stamp is written last. Without it packages may be half there, so start clean.
    if stamp[:1] != [str(ROOT)] and not succeeds([sys.executable, "-m", "venv", "--clear", str(VENV)]):
        sys.exit("Could not make .venv. On Debian or Ubuntu, run: sudo apt install python3-venv")
    STAMP.unlink(missing_ok=True)
    say("[2/3] Installing the packages")
    install("requirements.txt")
    if sys.platform == "darwin" and sys.version_info >= (3, 14):
        # Only newer Macs have wheels for it, which requirements.txt has no way to say.
        succeeds([*UV_INSTALL, "--only-binary", ":all:", "fastembed"], silently=True)
    say("[3/3] Preparing the notebooks")
    LAB_SETTINGS.parent.mkdir(parents=True, exist_ok=True)
    LAB_SETTINGS.write_text(NO_CALLS_HOME, encoding="utf-8")
    # JupyterLab drops a video's captions from a notebook that it does not trust. A failure costs only that.
    trust = [str(PYTHON), "-m", "jupyter", "trust", *map(str, ROOT.glob("lessons/*/[0-9][0-9]-*.ipynb"))]
    subprocess.run(trust, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    STAMP.write_text(f"{ROOT}\n{fingerprint()}\n", encoding="utf-8")


def project_named(number: str) -> Path:
    projects = sorted(starter.parent for starter in ROOT.glob("projects/*/starter"))
    for project in projects:
        if number in (project.name, project.name.partition("-")[0]):
            return project
    names = ", ".join(project.name for project in projects)
    sys.exit(f"Give a project's number, as in: python3 start.py project 1\nThe projects are {names}.")


def notebook_of(project: Path) -> str:
    """The learner's copy of a project's notebook, as a path from the course's folder."""
    return f"my/{project.name}/{project.name}.ipynb"


def copy_project(project: Path) -> None:
    """Copies a project's starter into my/. A file that is already there is the learner's work, and stays."""
    folder = ROOT / "my" / project.name
    folder.mkdir(parents=True, exist_ok=True)
    files = [file for file in (project / "starter").iterdir() if file.is_file()]
    for file in [*files, ROOT / "projects/rounds.py"]:
        if (folder / file.name).exists():
            say(f"Kept your my/{project.name}/{file.name}")
        else:
            shutil.copyfile(file, folder / file.name)
    say(f"Your notebook is {notebook_of(project)}")


def jupyterlab(notebook: str, options: list[str]) -> list[str]:
    # An address, since a file's name would hide every folder but the file's own.
    address = f"--LabApp.default_url=/lab/tree/{notebook}"
    return [str(PYTHON), "-m", "jupyterlab", address, *LAB_OPTIONS, *options]


def command_for(arguments: list[str]) -> list[str] | None:
    """What to run inside .venv, or None if the arguments make no sense."""
    python = str(PYTHON)
    if arguments[:1] == ["test"]:
        return [python, "-m", "pytest", *(arguments[1:] or QUICK_TESTS)]
    if arguments == ["install"]:
        return [python, "-c", "import sys; print('The course is installed. Its Python is', sys.executable)"]
    if arguments[:1] == ["site"]:
        return [python, str(ROOT / "tools/build_site.py"), *arguments[1:]]
    if arguments[:1] == ["prepare"]:
        return [python, "-m", "looplab.course.prepare", *arguments[1:]]
    if arguments[:1] == ["run"] and len(arguments) > 1:
        program, *rest = arguments[1:]
        if program.lower().endswith(".py") or program.startswith("-"):
            return [python, program, *rest]
        if program == "looplab":
            return [python, "-m", "looplab", *rest]
        installed = shutil.which(program, path=str(BIN))
        return [installed, *rest] if installed else [python, "-m", "looplab", program, *rest]
    if arguments[:1] == ["project"]:
        number, *options = arguments[1:] or [""]
        return jupyterlab(notebook_of(project_named(number)), options)
    if not arguments or arguments[0].startswith("--"):
        return jupyterlab(FIRST_LESSON, arguments)
    return None


def hand_over(command: list[str]) -> int:
    os.environ["PATH"] = str(BIN) + os.pathsep + os.environ.get("PATH", "")
    if Path("/snap").is_dir():  # A browser from Snap may not read Jupyter's launch file under ~/.local.
        os.environ.setdefault("JUPYTER_RUNTIME_DIR", str(VENV / "runtime"))
    if os.name != "nt":
        os.execv(command[0], command)
    # Windows has no true exec. Ctrl-C reaches both processes, and is the child's to handle.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"The course needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if sysconfig.get_platform() == "win-arm64":
        sys.exit(
            "Some of the course's packages have no build for Python on Arm. Install Python 3.13's "
            '"Windows installer (64-bit)" from python.org, which runs on Arm too. Then: py -V:3.13 start.py'
        )
    asked_for_help = arguments[:1] in (["-h"], ["--help"])
    if asked_for_help or command_for(arguments) is None:
        print(__doc__)
        return 0 if asked_for_help else 2
    if arguments[:1] == ["project"]:
        copy_project(project_named(arguments[1]))
        if "--copy" in arguments:
            return 0
    try:
        set_up()
        if arguments[:1] == ["site"]:
            install("tools/website/requirements.txt")
    except KeyboardInterrupt:
        sys.exit("\nThe install was stopped. Run the same command to start it again.")
    (ROOT / "my").mkdir(exist_ok=True)
    if arguments[:1] not in (["run"], ["prepare"], ["site"]):
        os.chdir(ROOT)
    # Asked again, since only now can it see which programs .venv holds.
    return hand_over(command_for(arguments) or [])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
