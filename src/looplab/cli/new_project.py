"""`looplab new` writes a small eval project that passes its own gate. It overwrites nothing."""

import base64
import hashlib
import json
import runpy
import zipfile
from argparse import Namespace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from looplab.cases import load_cases
from looplab.datatypes import LooplabError
from looplab.display.words import command, visible
from looplab.gates import save_baseline
from looplab.running import evaluate

if TYPE_CHECKING:
    from importlib.metadata import Distribution

TEMPLATE, PACKAGE = Path(__file__).with_name("template"), Path(__file__).parent.parent
WORKFLOW = "workflow.yml"
# These have other names in the template, so that git, pytest and packaging don't act on them there.
RENAMED = {"gitignore": ".gitignore", "gate.py": "test_gate.py"}
SUBFOLDER = "evals"
WHEEL_FACTS = "Wheel-Version: 1.0\nGenerator: looplab\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def create(options: Namespace) -> int:
    folder = Path(options.folder).expanduser()
    if folder.is_dir() and not _is_free(folder):
        folder /= SUBFOLDER
    if not _is_free(folder):
        raise LooplabError(f"{folder} already exists and is not an empty folder. Choose another name.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source in TEMPLATE.iterdir():
            if source.is_file() and source.name != WORKFLOW:
                (folder / RENAMED.get(source.name, source.name)).write_bytes(source.read_bytes())
        # Without a file of its own, pytest would take the settings of any project that this is inside.
        (folder / "pytest.ini").write_bytes(b"[pytest]\ntestpaths = test_gate.py\n")
        (folder / "requirements.txt").write_bytes(f"{_pin_looplab(folder)}\npytest\n".encode())
        workflow = _write_workflow(folder.resolve())
    except OSError as error:
        raise LooplabError(f"Can't write in {folder}: {error.strerror}.") from None
    answer = runpy.run_path(str(folder / "system.py"))["answer"]
    run = evaluate(answer, load_cases(folder / "cases.csv"), save=False)
    save_baseline(run, folder / "baseline.json")
    print(f"Wrote {visible(str(folder))}. Its system passes {run.passed} of {run.total} cases. In it, run:")
    print(" ", command("run", "system.py:answer", "cases.csv", "--baseline", "baseline.json"))
    print(f"README.md says how to make it yours. The workflow for GitHub is {visible(str(workflow))}.")
    return 0


def _is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and all(one.name == ".git" for one in folder.iterdir()))


def _write_workflow(folder: Path) -> Path:
    """Writes it at the top of the repository, where GitHub looks, under a name that is not taken."""
    top = folder
    for parent in (folder, *folder.parents):
        if (parent / ".git").exists():
            # The course ignores my/, so a project in there will be a repository of its own.
            is_the_course = (parent / "src/looplab").resolve() == PACKAGE.resolve()
            top = folder if is_the_course else parent
            break
    place = folder.relative_to(top)
    text = (TEMPLATE / WORKFLOW).read_text(encoding="utf-8")
    # A JSON text is a quoted YAML text too.
    text = text.replace("working-directory: .", f"working-directory: {json.dumps(place.as_posix())}")
    text = text.replace("path: reports", f"path: {json.dumps((place / 'reports').as_posix())}")
    paths = (
        top / ".github/workflows" / ("evals.yml" if number == 1 else f"evals-{number}.yml")
        for number in count(1)
    )
    path = next(path for path in paths if not path.exists())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def _pin_looplab(folder: Path) -> str:
    """The requirement for this very looplab. On PyPI, its bare name could be anybody's."""
    from importlib.metadata import distribution  # Slow to import, and no other command needs it.

    installed = distribution("looplab")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if origin.get("vcs_info", {}).get("vcs") != "git":
        return f"./{_write_wheel(installed, folder).name}"
    url = urlsplit(origin["url"])
    if url.scheme != "ssh":  # A name before the host may be a token, and this file will be committed.
        url = url._replace(netloc=url.netloc.rpartition("@")[2])
    within = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"looplab @ git+{url.geturl()}@{origin['vcs_info']['commit_id']}{within}"


def _write_wheel(installed: "Distribution", folder: Path) -> Path:
    """Packs the installed package again. That needs no network and no build tool."""
    name = f"looplab-{installed.version}"
    sources = [
        path for path in sorted(PACKAGE.rglob("*")) if path.is_file() and "__pycache__" not in path.parts
    ]
    files = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in sources}
    facts = {
        "METADATA": installed.read_text("METADATA") or installed.read_text("PKG-INFO"),
        "WHEEL": WHEEL_FACTS,
        **{file: installed.read_text(file) for file in ("entry_points.txt", "licenses/LICENSE")},
    }
    files |= {f"{name}.dist-info/{file}": text.encode() for file, text in facts.items() if text}
    record = f"{name}.dist-info/RECORD"
    lines = [f"{file},sha256={_digest(data)},{len(data)}\n" for file, data in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    wheel = folder / f"{name}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for file, data in files.items():
            archive.writestr(file, data)
    return wheel


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
