"""The library by itself, installed as a user would install it, and run outside the checkout."""

import os
import re
import shutil
import subprocess
import tomllib

import pytest
from support import ROOT, python

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = "IPython bm25s chromadb distributed fastembed ipywidgets jupyterlab sklearn torch voila xllamacpp"
# An entry of None makes a package look as if it were not installed.
WITHOUT_EXTRAS = f"import sys\nsys.modules.update(dict.fromkeys({EXTRAS.split()}))\n"


@pytest.mark.skipif(not os.environ.get("CI"), reason="building fetches setuptools; set CI to run it")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_makes_a_project_and_runs_it(tmp_path, source):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "src/looplab", clone / "src/looplab", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    if source == "wheel":
        assert python("-m", "pip", "wheel", "--no-deps", clone).returncode == 0
        [wanted] = tmp_path.glob("*.whl")
    else:
        git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
            subprocess.run([*git, *command], check=True, capture_output=True)
        wanted = f"looplab @ git+{clone.as_uri().replace('///', '//localhost/')}"  # Older pips need a host.
    installed = python("-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, wanted)
    assert installed.returncode == 0, installed.stderr

    command = (
        WITHOUT_EXTRAS + f"import looplab.cli as cli\nassert {str(site)!r} in cli.__file__\nexit(cli.main())"
    )
    assert python("-c", command, "new", "mine", PYTHONPATH=str(site)).returncode == 0
    pinned = (tmp_path / "mine/requirements.txt").read_text().splitlines()[0]
    assert re.fullmatch(
        r"\./looplab-.*\.whl" if source == "wheel" else r"looplab @ git\+.*/clone@\w{40}", pinned
    )
    arguments = ["run", "system.py:answer", "cases.csv", "--baseline", "baseline.json"]
    assert (
        "Gate passed" in python("-c", command, *arguments, cwd=tmp_path / "mine", PYTHONPATH=str(site)).stderr
    )


@pytest.mark.parametrize(
    ("use", "extra"),
    [
        ("embed(['not in any cache'])", "embeddings"),
        ("systems.Retriever({'a': 'b'}).search('b')", "retrieval"),
        ("start_local_model()", "local"),
        ("review([Case('a')])", "widgets"),
        ("studio()", "studio"),
    ],
)
def test_a_feature_says_which_extra_it_needs_and_never_names_it_bare(use, extra, tmp_path):
    done = python("-c", f"{WITHOUT_EXTRAS}from looplab import *\n{use}", LOOPLAB_CACHE=str(tmp_path))
    assert re.findall(r'pip install "(.*?)"', done.stderr) == [f".[{extra}]", f"looplab[{extra}] @ git+URL"]
    assert extra in PROJECT["optional-dependencies"]
