"""The gate's part of `run` and `score`: its options, and the files that it writes."""

import argparse
from pathlib import Path

from looplab.cases import CaseFile
from looplab.records import LooplabError
from looplab.runs.baselines import check_replaceable
from looplab.runs.gate_files import check_target
from looplab.runs.gating import Gate, Rules

REPORTS = {"junit": Gate.to_junit, "markdown": Gate.to_markdown, "html": Gate.to_html}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the gate, which exits with 1 if it fails").add_argument
    add("--min-pass-rate", metavar="RATE", type=_rate, help="fail below it, such as 0.9")
    add("--baseline", metavar="RUN", help="fail on any drop from this stored run or baseline file")
    add(
        "--tolerate",
        metavar="MARGIN",
        type=_rate,
        help="pass if a drop this large, such as 0.05, is ruled out",
    )
    add("--hold", metavar="COL[=VALUE]", action="append", default=[], help="a slice that must pass by itself")
    add("--save-baseline", metavar="FILE", help="write a baseline to commit, unless the gate fails")
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--markdown", metavar="FILE", help="write a summary in Markdown")
    add("--html", metavar="FILE", help="write a report that opens in any browser")


def is_set(options: argparse.Namespace) -> bool:
    return options.min_pass_rate is not None or options.baseline is not None


def rules(options: argparse.Namespace, cases: CaseFile) -> Rules:
    for report in REPORTS:
        if (path := getattr(options, report)) and check_target(path).resolve() == cases.path.resolve():
            raise LooplabError(f"--{report} would write over the cases. Give it another name.")
    if options.save_baseline:
        check_replaceable(Path(options.save_baseline).expanduser())
    # With no gate set, a column that happens to be called "critical" is nobody's business.
    gated = cases if is_set(options) else ()
    return Rules.of(gated, options.min_pass_rate, options.baseline, options.tolerate, options.hold)


def write_reports(options: argparse.Namespace, verdict: Gate) -> None:
    for report, write in REPORTS.items():
        if path := getattr(options, report):
            write(verdict, path)


def _rate(text: str) -> float:
    try:
        rate = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate from 0 to 1; write 90% as 0.9")
    return rate
