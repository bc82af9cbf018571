"""Gets one version's answers, in a fresh process that is given the inputs and never the expected values.

The answers are scored back in looplab's own process, so edited code can't reach the scorers or the answers.
"""

import json
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from looplab import store
from looplab.datatypes import Case, Log, LooplabError, content_id, error_message, to_plain
from looplab.describing import Subject
from looplab.loops.improving.project import Files, Project
from looplab.processes import run_program
from looplab.redaction import hide_in_error, remember_settings
from looplab.results.run import Run, read_run
from looplab.running import evaluate
from looplab.settings import file_settings
from looplab.user_code import load_function

ANSWER_COLUMN = "answer of this version"


@dataclass(frozen=True)
class Job:
    """What the process is to do. `options` are those of `evaluate`."""

    system: str
    options: dict[str, Any]
    editable_scorers: list[str]  # The scorers whose file the agent may edit, as FILE.py:NAME.
    project: str = ""
    withheld: list[str] = field(default_factory=list)
    editable: list[str] = field(default_factory=list)
    inputs: dict[str, Any] = field(default_factory=dict)  # By the case's id.


@dataclass
class Answers:
    """What came back. `problem` is why the version can't be used, in words that quote no case."""

    problem: str | None = None
    scorers_digest: str = ""
    run: Run | None = None

    def beside(self, cases: Sequence[Case]) -> list[Case]:
        """The cases with their answers and traces, as logs that `evaluate` can score."""
        assert self.run
        results = {result.id: result for result in self.run.results}
        logs = []
        for case in cases:
            result = results[case.id]
            error = result.errors[0].message if result.errors else None
            log = Log(result.trace, seconds=result.seconds, error=error)
            logs.append(replace(case, meta={**case.meta, ANSWER_COLUMN: result.output}, log=log))
        return logs


def answers_of(version: Files, project: Project, cases: Sequence[Case], job: Job, seconds: float) -> Answers:
    """Runs the version in a new copy of the project, which is then deleted with all that it wrote."""
    job = replace(
        job,
        project=str(project.folder),
        withheld=[str(path) for path in (*project.withheld, store.store_path().resolve())],
        editable=list(version),
        inputs={case.id: to_plain(case.input) for case in cases},
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy, given, outcome = Path(scratch, "project"), Path(scratch, "job"), Path(scratch, "outcome")
        project.copy_to(copy, version, with_secrets=True)
        given.write_text(json.dumps(asdict(job)), encoding="ascii")
        own = {"LOOPLAB_HOME": scratch, "TQDM_DISABLE": "1", "PWD": str(copy)}
        command = [sys.executable, "-P", "-m", __name__, str(outcome)]
        status = run_program(
            command, copy, {**file_settings(), **os.environ, **own}, given, Path(scratch, "log"), seconds
        )
        if outcome.exists():
            answers = Answers(**json.loads(outcome.read_bytes()))
        elif status is None:
            answers = Answers(f"it was still running after {seconds:.0f} s")
        else:
            answers = Answers(f"its process ended with status {status}")
        # A run that was cut off has spent money too.
        own_store = Path(scratch, store.store_path().name)
        for entry in store.list_runs(own_store)[-1:]:
            answers.run = read_run(own_store, entry.number)
        return answers


# The rest of this file runs in the fresh process.


def _answer(job: Job) -> Answers:
    opened = _watch_files(job)
    _import_from_the_copy(Path(job.project))
    answers = Answers()
    try:
        system = load_function(job.system)
        scorers = [Subject(f"scorer {name}", name, load_function(name)) for name in job.editable_scorers]
        answers.scorers_digest = content_id([scorer.description for scorer in scorers])
    except LooplabError as error:  # The version has seen no input yet, so its message can't quote one.
        answers.problem = hide_in_error(error_message(error))
    else:
        cases = [Case(given, id=id_) for id_, given in job.inputs.items()]
        try:
            evaluate(system, cases, name="answers", scorers=[lambda attempt: True], **job.options)
        except LooplabError as error:
            if not store.list_runs(store.store_path()):  # Else the stored run says why it stopped.
                answers.problem = hide_in_error(error_message(error))
    loaded = {
        vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")
    }
    for name in job.editable:
        if str(Path(job.project, name)) in loaded:
            answers.problem = (
                f"it imports {name} from your project's folder, and not from the copy that is edited"
            )
    if opened:
        answers.problem = f"it reads {min(opened)}, which holds the answers"
    return answers


def _watch_files(job: Job) -> set[str]:
    """Refuses to open a withheld file, in the project or in the copy. Returns a set that notes each try."""
    project = Path(job.project)
    paths = [Path(path) for path in job.withheld]
    paths += [
        Path.cwd().resolve() / path.relative_to(project) for path in paths if path.is_relative_to(project)
    ]
    names, withheld, opened = {path.name for path in paths}, set(paths), set()

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and isinstance(arguments[0], str | bytes | os.PathLike):
            path = Path(os.fsdecode(arguments[0]))
            if (path.name in names or os.path.islink(path)) and (real := path.resolve()) in withheld:  # noqa: PTH114
                opened.add(real.name)
                raise PermissionError(f"{real.name} is withheld from the system")

    sys.addaudithook(on_event)
    return opened


def _import_from_the_copy(project: Path) -> None:
    """An editable install or PYTHONPATH may put the project's own folders on the import path."""
    for place, entry in enumerate(sys.path):
        folder = Path(entry).resolve()
        if folder.is_relative_to(project) and (in_copy := Path.cwd() / folder.relative_to(project)).is_dir():
            sys.path[place] = str(in_copy)


if __name__ == "__main__":
    remember_settings()
    outcome_file, job_given = Path(sys.argv[1]), Job(**json.load(sys.stdin))
    outcome_file.write_text(json.dumps(asdict(_answer(job_given))), encoding="ascii")
    os._exit(0)  # A thread that the version left running must not keep the process alive.
