"""The command improve, which lets the user's coding agent run the loop."""

import re
import shlex
import shutil
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from looplab import store
from looplab.cli import json_output
from looplab.cli.commands import json_text, load_file, tell
from looplab.cli.evaluating import stdout_for_json
from looplab.datatypes import LooplabError
from looplab.display.files import write_report
from looplab.results.groups import check_group
from looplab.running import options as run_options
from looplab.tracing.prices import read_prices
from looplab.user_code import check_exists, load_scorer, split_target

if TYPE_CHECKING:
    from looplab.loops.improving.search import AgentSearch


def improve(options: Namespace) -> int:
    """Searches, writes the patch and the page, and prints the result. The user's files are only read."""
    from looplab.loops.improving import report

    with stdout_for_json() if options.json else nullcontext(sys.stdout) as stdout:
        name = options.name or options.system.rpartition(":")[2]
        if not re.fullmatch(r"\w[\w. -]*", name):
            raise LooplabError(
                "--name names a folder too, so use only letters, digits, spaces, dots and dashes."
            )
        with store.running_alone(store.store_path(), f"improve {name}"):
            search = _planned_search(options, name)
            if options.resume:
                search.resume()
            search.search()
        page = search.folder / "report.html"
        write_report(page, report.web_page(search))
        print(_as_json(search, page) if options.json else report.summary(search), file=stdout, flush=True)
    tell(f"Each round is in {_from_here(page)}")
    if any(candidate.kept for candidate in search.log[1:]):
        tell(f"Your files are unchanged. Read the patch, and to use it: git apply {_from_here(search.patch)}")
    if search.stopped == "interrupted":
        return 130
    return 2 if search.stopped.startswith("error") else 0


def _planned_search(options: Namespace, name: str) -> "AgentSearch":
    """Checks every option, so that a mistake is refused before the agent or the system costs anything."""
    from looplab.loops.improving.answering import Job
    from looplab.loops.improving.project import Project, names_of
    from looplab.loops.improving.report import round_in_a_line
    from looplab.loops.improving.search import NO_LOOKS_LEFT, AgentSearch, Limits, search_folder

    agent = _agent_command(options.agent)
    for flag in ("rounds", "patience", "round_seconds", "max_seconds"):
        if (value := getattr(options, flag)) is not None and not value > 0:
            raise LooplabError(f"--{flag.replace('_', '-')} must be above 0.")
    if options.sealed < 2:
        raise LooplabError(
            "--sealed must be 2 or more: one look for your system as it is, and one for the best."
        )
    run_options.check_numbers(options.concurrency, 1, options.timeout, options.max_cost)
    cases = load_file(options)
    check_group(cases, options.group)
    project = Project(Path.cwd(), cases, options.edit, store.store_path().parent, options.group, options.seed)
    # The scorers are loaded here, once, from the user's own files.
    scorers = [load_scorer(target) for target in options.scorer] if options.scorer else None
    run_options.named_scorers(scorers, cases)
    own_scorers = [_in_project(target) for target in options.scorer or () if ":" in target]
    job = Job(
        _in_project(options.system),
        {
            "concurrency": options.concurrency,
            "timeout": options.timeout,
            "prices": read_prices(options.price),
        },
        [target for target in own_scorers if target.rpartition(":")[0] in project.original],
    )
    search = AgentSearch(
        project,
        job,
        agent,
        scorers,
        Limits(
            options.rounds, options.patience, options.round_seconds, options.max_seconds, options.max_cost
        ),
        name,
        options.goal,
        options.group,
        options.sealed,
        search_folder(name, resume=options.resume),
        on_round=lambda candidate: tell(round_in_a_line(candidate)),
    )
    sizes = ", ".join(f"{len(part):,} {split}" for split, part in project.splits.items())
    tell(f"Cases: {sizes}. Kept from the agent: {', '.join(names_of(project.withheld, project.folder))}")
    if not (options.resume or search.has_looks_left()):
        tell(f"Warning: the result will not be tested, since {NO_LOOKS_LEFT}.")
    return search


def _agent_command(words: list[str]) -> list[str]:
    if not words:
        raise LooplabError(
            "End the command with -- and then your coding agent's command. See docs/improve.md."
        )
    if not (program := shutil.which(words[0])):
        raise LooplabError(
            f"There is no program {words[0]!r}. Give each word of the command separately, after --."
        )
    # The agent starts in a copy of the project, which has no virtual environment to find it in.
    return [str(Path(program).absolute()), *words[1:]]


def _in_project(target: str) -> str:
    """FILE.py:NAME with a relative path, so that in a copy of the project it names the copy's file."""
    file, name = split_target(target)
    check_exists(file)
    path, here = file.resolve(), Path.cwd().resolve()
    return f"{(path.relative_to(here) if path.is_relative_to(here) else path).as_posix()}:{name}"


def _from_here(path: Path) -> str:
    return shlex.quote((path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix())


def _as_json(search: "AgentSearch", page: Path) -> str:
    rounds: list[dict[str, Any]] = [
        {
            "number": one.number,
            "outcome": one.outcome,
            "kept": one.kept,
            "train": one.train and one.train.pass_rate,
            "validation": one.validation and one.validation.pass_rate,
        }
        for one in search.log
    ]
    result = {
        "start": rounds[0],
        "rounds": rounds[1:],
        "stopped": search.stopped,
        "patch": str(search.patch),
        "page": str(page),
        "cost_usd": search.dollars.used if search.cost_is_known else None,
        "test": search.test and json_output.comparison(search.test),
        "untested_because": search.untested_because,
    }
    return json_text(result)
