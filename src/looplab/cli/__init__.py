"""The looplab command and its arguments. Exit status: 0 success, 1 a gate failed, 2 bad input, 130 Ctrl-C."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence

from looplab.cli import commands, evaluating, improving, new_project
from looplab.datatypes import LooplabError
from looplab.display.words import visible
from looplab.redaction import hide_in_error, remember_settings


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A cp1252 console can't print most letters.
    words, agent = list(sys.argv[1:] if arguments is None else arguments), []
    if words[:1] == ["improve"] and "--" in words:  # The rest is another program's, and is not parsed.
        words, agent = words[: words.index("--")], words[words.index("--") + 1 :]
    options = _build_parser().parse_args(words, argparse.Namespace(agent=agent))
    remember_settings()
    try:
        status: int = options.command(options)
        sys.stdout.flush()
    except LooplabError as error:
        print(f"looplab: {visible(hide_in_error(str(error)))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As after `| head`. Without the next line, Python would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="looplab", description="Measure a system on cases with known answers."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        # An abbreviation that works today would break when a later release adds a flag.
        subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        subparser.set_defaults(command=command)
        return subparser

    cases = add("cases", commands.show_cases, "Show how a file of cases is read.")
    _add_file_options(cases)
    cases.set_defaults(output=None)

    run = add("run", evaluating.run_system, "Run a function on cases, and score it.")
    run.add_argument("system", metavar="FILE.py:FUNCTION", help="the function under test")
    _add_file_options(run)
    _add_run_options(run)
    run.set_defaults(output=None)

    score = add("score", evaluating.run_system, "Score a file of chat logs, spans or answers.")
    source = score.add_mutually_exclusive_group()
    source.add_argument("--output", metavar="COL", help="the column of answers")
    source.add_argument("--chat", metavar="COL", help="the column of messages, if a log has several")
    _add_file_options(score)
    _add_run_options(score)
    score.set_defaults(system=None)

    rescore = add("rescore", evaluating.rescore_run, "Score a stored run again, without calling its system.")
    rescore.add_argument("run", metavar="RUN", help="a run's name, or @NUMBER")
    _add_scoring_options(rescore)

    improve = add("improve", improving.improve, "Let a coding agent edit your system, and keep what helps.")
    improve.usage = "%(prog)s FILE.py:FUNCTION CASES --edit FILE [options] -- AGENT COMMAND"
    improve.add_argument("system", metavar="FILE.py:FUNCTION", help="the function to improve")
    _add_file_options(improve)
    _add_search_options(improve)
    _add_scorer_options(improve)
    improve.set_defaults(output=None)

    compare = add("compare", commands.compare_runs, "Compare two stored runs, case by case.")
    compare.add_argument("before", metavar="RUN", help="a run's name, or @NUMBER")
    compare.add_argument("after", metavar="RUN", help="the run to compare with it")
    compare.add_argument(
        "--on",
        metavar="SCORER[.PART]",
        action="append",
        help="compare this mean, not the pass rate; may be repeated",
    )

    compare.add_argument("--unpaired", action="store_true", help="for runs on different cases, such as logs")

    days = add("days", commands.show_days, "Show the pass rate and the cost of logs, day by day.")
    days.add_argument("runs", metavar="RUN", nargs="+", help="names, or @NUMBER")
    days.add_argument("--time", metavar="COL", help="the column of times, if it has an unusual name")
    days.add_argument("--html", metavar="FILE", help="write a page with a chart")

    rank = add("rank", commands.rank_runs, "Rank many stored runs by their pass rates.")
    rank.add_argument("runs", metavar="RUN", nargs="*", help="names, or @NUMBER")
    _add_tag_option(rank, "in place of names: the latest runs with this tag")
    rank.add_argument(
        "--tolerate",
        metavar="MARGIN",
        type=_fraction,
        help="name the cheapest run within this margin of the best",
    )

    for subparser in (compare, rank):
        subparser.add_argument("--html", metavar="FILE", help="write a report that opens in any browser")
    for subparser in (run, score, rescore, compare):
        subparser.add_argument(
            "--by", metavar="COL", help='also show each value of a column, or of "expected"'
        )
    for subparser in (run, score, rescore, improve, compare, rank):
        subparser.add_argument(
            "--group", metavar="COL", help="count cases that share a value as one in the statistics"
        )

    runs = add("runs", commands.show_runs, "List the stored runs, newest first.")

    studio = add("studio", commands.studio, "Open runs, traces and agents in the browser.")
    studio.add_argument("--system", metavar="FILE.py:NAME", help="a system that Studio may run")
    studio.add_argument(
        "--scorer",
        metavar="FILE.py:NAME",
        action="append",
        default=[],
        help="a scorer of your own to offer; repeatable",
    )
    studio.add_argument("--folder", default=".", help="where new data sets and notes go (default: here)")
    studio.add_argument("--port", metavar="N", type=int, help="the port on 127.0.0.1 (default: 8866)")
    studio.add_argument("--no-browser", action="store_true", help="only print the address")

    serve = add("serve", commands.serve, "Serve the course's local model on this machine.")
    serve.add_argument("--gguf", metavar="FILE", help="a model file to use in place of the download")
    serve.add_argument("--port", metavar="N", type=int, help="the port on 127.0.0.1 (default: 8642)")

    models = add("models", commands.list_models, "List the models that a provider offers.")
    models.add_argument("provider", metavar="PROVIDER", help="such as openai or ollama")

    new = add("new", new_project.create, "Write a small working eval project to edit.")
    new.add_argument("folder", metavar="FOLDER", help="a new folder, or a repository to add evals/ to")

    add("data", commands.fetch_data, "Download the public data sets that the lessons use.")

    for subparser in (cases, run, score, rescore, improve, compare, days, rank, runs):
        subparser.add_argument("--json", action="store_true", help="print only JSON")
    return parser


def _add_file_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="CASES", help="a CSV, TSV, JSON Lines, JSON or .xlsx file")
    group = parser.add_argument_group("reading the file")
    group.add_argument("--input", metavar="COL", help="the column of inputs")
    group.add_argument("--expected", metavar="COL", help="the column of expected values")
    group.add_argument("--id", metavar="COL", help="the column of ids; --id= says that there is none")
    group.add_argument("--conversation", metavar="COL", help="group rows into chats by this column")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="an older encoding, such as cp1251 or shift_jis")


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument("--repeats", metavar="N", type=int, default=1, help="tries per case (default: 1)")
    group.add_argument("--timeout", metavar="SECONDS", type=float, help="the system's time limit per try")
    group.add_argument(
        "--setup", metavar="FILE.py:NAME", help="a function that makes a new state for each try"
    )
    group.add_argument("--sealed", metavar="N", type=int, help="show only totals, and allow N looks in all")
    group.add_argument("--resume", action="store_true", help="finish the latest run of this name")
    _add_tag_option(parser, "a label to keep with the run, such as model=small")
    _add_scoring_options(parser)


def _add_search_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("searching").add_argument
    add(
        "--edit",
        metavar="FILE",
        action="extend",
        nargs="+",
        required=True,
        help="files that the agent may change",
    )
    add("--goal", metavar="TEXT", help="what the system is for, and any rules for the agent")
    add("--rounds", metavar="N", type=int, default=10, help="the most rounds (default: 10)")
    add("--patience", metavar="N", type=int, default=5, help="stop after N rounds with no gain (default: 5)")
    add(
        "--round-seconds",
        metavar="S",
        type=float,
        default=600,
        help="the agent's time a round (default: 600)",
    )
    add("--max-seconds", metavar="S", type=float, help="start no round after this time")
    add("--timeout", metavar="SECONDS", type=float, help="the system's time limit per case")
    add("--sealed", metavar="N", type=int, default=3, help="looks at the test cases in all (default: 3)")
    add("--seed", metavar="N", type=int, default=0, help="chooses the split of the cases (default: 0)")
    add("--resume", action="store_true", help="go on with the latest search of this name")


def _add_scorer_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("scoring")
    group.add_argument("--name", metavar="NAME", help="what to call the run (default: the function's name)")
    group.add_argument(
        "--scorer", metavar="S", action="append", help="a name such as contains, or FILE.py:NAME; repeatable"
    )
    group.add_argument("--concurrency", metavar="N", type=int, default=1, help="cases at once (default: 1)")
    group.add_argument("--max-cost", metavar="USD", type=float, help="the most to spend on model calls")
    group.add_argument(
        "--price", metavar="MODEL=IN/OUT", action="append", default=[], help="dollars per million tokens"
    )
    return group


def _add_scoring_options(parser: argparse.ArgumentParser) -> None:
    group = _add_scorer_options(parser)
    group.add_argument("--replay", action="store_true", help="use stored replies where there are any")
    group.add_argument("--csv", metavar="FILE", help="also write every result to a new spreadsheet")
    _add_gate_options(parser)


def _add_tag_option(parser: argparse.ArgumentParser, meaning: str) -> None:
    def tag(text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not (name.strip() and equals):
            raise argparse.ArgumentTypeError(f"write NAME=VALUE, such as model=small, not {text!r}")
        return name.strip(), value.strip()

    parser.add_argument(
        "--tag", metavar="NAME=VALUE", type=tag, action="append", default=[], help=f"{meaning}; repeatable"
    )


def _add_gate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the gate, which exits with 1 if it fails").add_argument
    add("--min-pass-rate", metavar="RATE", type=_rate, help="fail below this pass rate, such as 0.9")
    add("--baseline", metavar="RUN", help="fail on any drop from this stored run or baseline file")
    add(
        "--tolerate",
        metavar="MARGIN",
        type=_fraction,
        help="pass if a drop this large, such as 0.05, is ruled out",
    )
    add("--on", metavar="SCORER[.PART]", action="append", help="gate on this mean; may be repeated")
    add("--hold", metavar="COL[=VALUE]", action="append", default=[], help="a slice that must pass by itself")
    add("--no-retry", action="store_true", help="do not try the cases that flipped again")
    add("--save-baseline", metavar="FILE", help="write a baseline to commit, unless the gate fails")
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--markdown", metavar="FILE", help="write a summary in Markdown")
    add("--html", metavar="FILE", help="write a report that opens in any browser")


def _fraction(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 0.05") from None


def _rate(text: str) -> float:
    if not 0 <= (rate := _fraction(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate from 0 to 1; write 90% as 0.9")
    return rate
