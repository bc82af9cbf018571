"""The commands that make a run and apply the gate to it: run, score and rescore."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from looplab import store
from looplab.cases import CaseFile
from looplab.cli import json_output
from looplab.cli.commands import FILE_OPTIONS, load_file, report_of, tell
from looplab.datatypes import Case, LooplabError
from looplab.display.files import check_target
from looplab.display.words import counted, percent
from looplab.gates import Gate, save_baseline
from looplab.gates.baselines import check_replaceable, is_critical, names_a_file
from looplab.gates.reports import KINDS, write
from looplab.gates.rules import Rules
from looplab.results import Run, load_run
from looplab.results.groups import slice_ids
from looplab.running import evaluate, rescore, seal
from looplab.running.evaluation import Interrupted, Stopped, ways_to_run_again
from looplab.running.sealing import placeholders_for
from looplab.tracing.prices import read_prices
from looplab.user_code import load_function, load_scorer


def run_system(options: Namespace) -> int:
    """The commands run and score. For score there is no system: the file has the answers."""
    cases = load_file(options) if options.system or options.output else _load_logs(options)
    sealed = options.sealed is not None  # Notes on how a file was read may quote it.
    columns = f"input: {cases.columns.input}, expected: {cases.columns.expected or 'none'}"
    tell(f"{counted(len(cases), 'case')} in {cases.path.name} ({columns})", *(() if sealed else cases.notes))
    if sealed and options.csv:
        raise LooplabError("--csv lists the cases, so it can't go with --sealed.")
    default_name = options.system.rpartition(":")[2] if options.system else options.output or "logs"
    name = _run_name(options, default_name)

    def make_run() -> Run:
        return evaluate(
            load_function(options.system) if options.system else None,
            seal(cases, options.sealed) if sealed else cases,
            name=name,
            setup=load_function(options.setup) if options.setup else None,
            tags=dict(options.tag),
            repeats=options.repeats,
            group=options.group,
            timeout=options.timeout,
            resume=_should_resume(options, name),
            output=options.output,
            **_scoring_arguments(options),
        )

    _check_files(options, cases)
    return _run_and_report(make_run, placeholders_for(cases, options.output) if sealed else cases, options)


def rescore_run(options: Namespace) -> int:
    if not options.scorer:
        raise LooplabError("Name the scorers to use, with --scorer.")
    old = load_run(options.run)
    old = old.grouped_by(options.group) if options.group else old
    name = _run_name(options, f"{old.name} rescored")
    _check_files(options, old.cases)
    return _run_and_report(lambda: rescore(old, name=name, **_scoring_arguments(options)), old.cases, options)


def _load_logs(options: Namespace) -> CaseFile:
    from looplab.tracing.logs.chats import NoLogs
    from looplab.tracing.logs.load import load_traces

    for name in FILE_OPTIONS:
        if getattr(options, name):
            raise LooplabError(f"--{name} goes with --output, which names a column of answers.")
    try:
        return load_traces(options.file, chat=options.chat)
    except NoLogs as problem:
        raise LooplabError(f"{problem} If it has a column of answers, name that with --output.") from None


def _scoring_arguments(options: Namespace) -> dict[str, Any]:
    return {
        "scorers": [load_scorer(target) for target in options.scorer] if options.scorer else None,
        "concurrency": options.concurrency,
        "max_cost_usd": options.max_cost,
        "prices": read_prices(options.price),
        "replay": options.replay,
    }


def _run_and_report(make_run: Callable[[], Run], cases: Sequence[Case], options: Namespace) -> int:
    """Checks the options first, so that a mistake in them is refused before anything is spent."""
    if options.by:
        slice_ids(cases, options.by)
    # With no gate, a column that happens to be called "critical" must not be read as the gate's.
    gated = cases if _has_gate(options) else ()
    rules = Rules.of(
        gated, options.min_pass_rate, options.baseline, options.tolerate, options.hold, options.on
    )
    with stdout_for_json() if options.json else nullcontext(sys.stdout) as stdout:
        try:
            run, status = make_run(), 0
        except Interrupted as interruption:
            run, status = interruption.run, 130
        except Stopped as stop:
            if not stop.run.results and not options.json:
                raise
            tell(f"looplab: {stop}")
            run, status = stop.run, 2
        verdict = rules.apply(run, None if options.no_retry else ways_to_run_again.get(run))
        gate = verdict if _has_gate(options) else None
        print(report_of(run, json_output.run, options, gate=json_output.gate(gate)), file=stdout, flush=True)
    if not (run.complete or run.look):
        again = "--replay" if run.rescored else "--resume"
        tell(f"The results so far are kept. To finish, add {again}, and raise any --max-cost.")
    if gate is not None:
        tell("", *gate.report().text().splitlines())
    succeeded = run.complete if gate is None else gate.passed
    _write_files(options, run, gate, succeeded)
    return status or (0 if succeeded else 1)


@contextmanager
def stdout_for_json() -> Iterator[TextIO]:
    """Gives the real standard output, and sends all other prints to standard error, a subprocess's too.

    That is never undone, since a call that timed out, or an exit hook, may print after the JSON.
    """
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="ascii") as real, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        yield real


def _has_gate(options: Namespace) -> bool:
    return options.min_pass_rate is not None or options.baseline is not None


def _run_name(options: Namespace, default: str) -> str:
    """Never the baseline's name: a failed run would become the baseline, and the next gate would pass."""
    name = options.name or default
    return f"{name} (candidate)" if name == options.baseline and not names_a_file(name) else name


def _should_resume(options: Namespace, name: str) -> bool:
    """A gate needs new results, so with a gate, --resume starts a new run if the last one finished."""
    if not (options.resume and _has_gate(options)):
        return bool(options.resume)
    latest = next((run for run in store.list_runs(store.store_path()) if run.name == name), None)
    return latest is None or not latest.complete


def _check_files(options: Namespace, cases: Sequence[Case]) -> None:
    if options.csv and not Path(options.csv).parent.is_dir():
        raise LooplabError(f"There is no folder {Path(options.csv).parent} for --csv.")
    if options.csv and Path(options.csv).exists():
        raise LooplabError(f"{options.csv} already exists. Give --csv a new name, or delete the file.")
    source = cases.path.resolve() if isinstance(cases, CaseFile) else None
    for kind in KINDS:
        if (path := getattr(options, kind)) and check_target(path).resolve() == source:
            raise LooplabError(f"--{kind} would write over the cases. Give it another name.")
    if options.save_baseline:
        check_replaceable(Path(options.save_baseline).expanduser())


def _write_files(options: Namespace, run: Run, gate: Gate | None, succeeded: bool) -> None:
    if options.csv:
        run.to_csv(options.csv)
    for kind in KINDS:
        if path := getattr(options, kind):
            write(kind, path, run, gate)
    if options.save_baseline and not succeeded:
        tell(f"Did not save the baseline {options.save_baseline}.")
    elif options.save_baseline:
        save_baseline(run, options.save_baseline)
        summary = f"{percent(run.pass_rate)} pass, {counted(run.errors, 'error')}"
        tell(f"Saved the baseline {options.save_baseline}: {summary}.")
        if any(is_critical(failure.case) for failure in run.not_passed()):
            tell("Warning: a critical case fails, so no gate will pass until it is fixed.")
