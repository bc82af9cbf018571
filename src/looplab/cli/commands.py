"""The commands that make no run: they show cases and stored runs, or fetch or serve something."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from looplab import store
from looplab.cases import CaseFile, load_cases
from looplab.cli import json_output
from looplab.datatypes import LooplabError, to_plain
from looplab.display.files import write_report
from looplab.display.report import Report
from looplab.display.words import counted, decimals_for, percent, visible
from looplab.results import Comparison, Run, compare, rank
from looplab.results.drift import Drift, days_of, plot_days, table_of

SAMPLE_CASES = 5
FILE_OPTIONS = ("input", "expected", "id", "conversation", "sheet", "encoding")


def show_cases(options: Namespace) -> int:
    cases = load_file(options)
    if options.json:
        tell(*cases.notes)
        print(json_text([json_output.case(case) for case in cases]))
        return 0
    others = dict.fromkeys(name for case in cases for name in case.meta)
    columns = [
        f"input:    {cases.columns.input}",
        f"expected: {cases.columns.expected or '(none)'}",
        f"id:       {cases.columns.id or '(made from the input)'}",
        f"meta:     {', '.join(others) or '(none)'}",
    ]
    rows = [[case.id, case.input, case.expected] for case in cases[:SAMPLE_CASES]]
    headline = f"{counted(len(cases), 'case')} in {cases.path}"
    print(Report(headline, columns + cases.notes, ["id", "input", "expected"], rows))
    return 0


def compare_runs(options: Namespace) -> int:
    runs, paired = (options.before, options.after), not options.unpaired
    change = compare(*runs, group=options.group, on=options.on, paired=paired)
    print(report_of(change, json_output.comparison if paired else json_output.drift, options))
    if options.html:
        change.to_html(options.html, by=options.by)
    return 0


def show_days(options: Namespace) -> int:
    days = days_of(options.runs, options.time)
    print(json_text([asdict(day) for day in days]) if options.json else table_of(days))
    if options.html:
        from looplab.display import page

        chart = page.chart_image(plot_days(options.runs, time=options.time))
        write_report(
            options.html, page.page_html("Day by day", page.section("", chart, table_of(days).markup()))
        )
    return 0


def rank_runs(options: Namespace) -> int:
    if bool(options.runs) == bool(options.tag):
        raise LooplabError("Name the runs to rank, or choose them with --tag NAME=VALUE.")
    tagged = [one for one in store.list_runs(store.store_path()) if set(options.tag) <= set(one.tags)]
    latest = {(one.name, one.tags): one.number for one in reversed(tagged) if one.complete}
    ranking = rank(options.runs or latest.values(), group=options.group, tolerate=options.tolerate)
    print(json_text(json_output.ranking(ranking)) if options.json else ranking)
    if options.html:
        ranking.to_html(options.html)
    return 0


def show_runs(options: Namespace) -> int:
    entries = store.list_runs(store.store_path())
    if options.json:
        print(json_text([asdict(entry) | {"tags": dict(entry.tags)} for entry in entries]))
        return 0
    header = ["run", "name", "data set", "cases", "pass rate", "started (UTC)"]
    rows = []
    for entry in entries:
        rate = percent(entry.pass_rate, decimals_for(entry.total)) + ("" if entry.complete else " incomplete")
        started = entry.started[:16].replace("T", " ")
        rows.append([f"@{entry.number}", entry.name, entry.dataset, entry.total, rate, started])
    if any(entry.tags for entry in entries):
        header.append("tags")
        for row, entry in zip(rows, entries, strict=True):
            row.append(" ".join(f"{name}={value}" for name, value in entry.tags))
    print(Report(f"{counted(len(entries), 'run')} in {store.store_path().parent}", (), header, rows))
    return 0


# These four import what they need themselves, so that the other commands start sooner.


def serve(options: Namespace) -> int:
    from looplab.models import local

    local.serve_for_ever(local.gguf_path(options.gguf), options.port or local.usual_port())
    return 0


def studio(options: Namespace) -> int:
    from looplab.studio.server import serve_studio

    browser = not options.no_browser
    serve_studio(options.system, options.scorer, options.folder, options.port, open_browser=browser)


def list_models(options: Namespace) -> int:
    from looplab.models import Model
    from looplab.models.providers import PROVIDERS

    if options.provider not in PROVIDERS:
        raise LooplabError(f"There is no provider {options.provider!r}. Use one of {', '.join(PROVIDERS)}.")
    for name in Model(options.provider).list_models():
        print(visible(name))
    return 0


def fetch_data(_: Namespace) -> int:
    from looplab.cases.public import SOURCES, data_folder, fetch

    failed = False
    for dataset, source in SOURCES.items():
        missing = False
        for file in source.checksums:
            try:
                fetch(dataset, file)
            except LooplabError as problem:
                print(problem, file=sys.stderr)
                missing = True
        print(f"{'MISSING' if missing else 'ready  '}  {source.credit}", flush=True)
        failed |= missing
    print(f"The folder is {data_folder()}")
    return 2 if failed else 0


def report_of(
    subject: Run | Comparison | Drift,
    as_json: Callable[[Any], dict[str, Any]],
    options: Namespace,
    **extra: Any,
) -> str:
    """A run or a comparison as text or, with --json, as JSON. With --by, its slices follow."""
    slices = subject.by(options.by) if options.by else None
    if not options.json:
        return f"{subject!r}\n\n{slices!r}" if slices else repr(subject)
    if slices:
        extra["by"] = {value: as_json(part) for value, part in slices.items()}
    return json_text(as_json(subject) | extra)


def load_file(options: Namespace) -> CaseFile:
    given = {name: getattr(options, name) for name in FILE_OPTIONS}
    return load_cases(options.file, output=options.output, **given)


def json_text(value: Any) -> str:
    return json.dumps(to_plain(value), indent=2)


def tell(*lines: str) -> None:
    """Prints to standard error, so that standard output has only the result."""
    for line in lines:
        print(visible(line), file=sys.stderr)
