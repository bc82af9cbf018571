"""Times looplab beside a bare loop and its peers, and prints the tables of docs/benchmarks.md.

benchmarks/run.py                  everything
benchmarks/run.py import router    only these parts
"""

import argparse
import compileall
import csv
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

from server import ANSWER, Server
from spans import write_traces
from timing import Cost, time_in_turns, timed

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tools"))
import notebooks  # noqa: E402

SCRIPTS = {
    "bare": "bare.py",
    "looplab": "with_looplab.py",
    "pydantic-evals": "with_pydantic_evals.py",
    "inspect-ai": "with_inspect_ai.py",
}
# Loopback only: anything else is sent to a proxy that is not there.
NOWHERE = notebooks.no_live_model()["OLLAMA_HOST"]
OFFLINE = {
    **notebooks.no_live_model(),
    **dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], NOWHERE),
    **dict.fromkeys(["no_proxy", "NO_PROXY"], "127.0.0.1"),
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
}
# Four in five hold a keyword of their team.
TICKETS = [
    ("I was charged twice for order {}", "billing"),
    ("The app shows error {} when I start a brew", "tech"),
    ("My password stopped working after order {}", "account"),
    ("Please send the invoice for order {}", "billing"),
    ("Where has order {} got to?", "shipping"),
]
GATE = "-m looplab run at_work.py:broken cases.csv --baseline baseline.json"
AGENT = shlex.join(
    [sys.executable, "-c", "print('KEYWORDS.update(shipping=[\"Where\"])', file=open('at_work.py', 'a'))"]
)
# Python's arguments for each, its exit status, and a piece of what it must print.
COMMANDS = {
    "`run`": ("-m looplab run at_work.py:route cases.csv", 0, "pass rate 80"),
    "`run --baseline --no-retry`": (f"{GATE} --no-retry", 1, "pass rate 60"),
    "`run --baseline`": (GATE, 1, "pass rate 60"),
    "`evaluate` of an async system": ("at_work.py evaluate", 0, "80"),
    "`aevaluate`": ("at_work.py aevaluate", 0, "80"),
    "`compare`": ("-m looplab compare route broken", 0, "worse"),
    "`compare --unpaired`": ("-m looplab compare route broken --unpaired", 0, "worse"),
    "`rank --tolerate`": ("-m looplab rank route broken --tolerate 0.05", 0, "route"),
    "`days`": ("-m looplab days route", 0, "28 days"),
    "`improve`, one round and the test": (
        f"-m looplab improve at_work.py:route cases.csv --edit at_work.py -- {AGENT}",
        0,
        "Kept 1 change",
    ),
    "`new`": ("-m looplab new .", 0, "Wrote"),
}
Row = list[str]


@cache
def peers_python() -> Path:
    python = HERE / ".venv/bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", HERE / ".venv"], check=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", "requirements.txt"]
    subprocess.run([python, *install], cwd=HERE, check=True, stdout=sys.stderr)
    return python


def python_for(contender: str) -> object:
    return sys.executable if contender in ("bare", "looplab") else peers_python()


def write_cases(folder: Path, count: int) -> Path:
    with (path := folder / f"{count}.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(text.format(n), team) for n, (text, team) in enumerate(islice(cycle(TICKETS), count))]
        csv.writer(file).writerows([("text", "team"), *rows])
    return path


def checked(python: object, script: str, arguments: Sequence[object], passes: int) -> Cost:
    cost, output = timed([python, HERE / "contenders" / script, *arguments], OFFLINE)
    if int(output) != passes:
        sys.exit(f"{script} passed {int(output)} cases, and should have passed {passes}.")
    return cost


def target(what: str, value: float, most: float, unit: str = "times") -> Row:
    return [
        what,
        f"{value:.{2 if unit == 'times' else 0}f} {unit}",
        f"{most:g}",
        "yes" if value <= most else "**no**",
    ]


def show(title: str, costs: dict[str, Cost]) -> None:
    rows = [
        [name, f"{one.wall:.2f}", f"{one.cpu:.2f}", f"{one.megabytes:.0f}"] for name, one in costs.items()
    ]
    table([title, "Wall, s", "CPU, s", "Peak MB"], rows)


def table(header: Row, rows: Sequence[Row]) -> None:
    print(
        *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]),
        "",
        sep="\n",
        flush=True,
    )


def importing(_: Path) -> Iterator[Row]:
    def cost(name: str) -> Cost:
        statement = "pass" if name == "bare" else f"import {name.replace('-', '_')}"
        return timed([python_for(name), "-c", statement], OFFLINE)[0]

    show("Import", costs := time_in_turns({name: partial(cost, name) for name in SCRIPTS}))
    yield target(
        "Import: wall time over pydantic-evals'", costs["looplab"].wall / costs["pydantic-evals"].wall, 0.25
    )


def router(folder: Path) -> Iterator[Row]:
    cases = write_cases(folder, 10_000)
    costs = time_in_turns(
        {name: partial(checked, python_for(name), SCRIPTS[name], [cases], 8_000) for name in SCRIPTS}
    )
    show("10,000 cases, keyword router", costs)
    yield target(
        "Router: CPU time over pydantic-evals'", costs["looplab"].cpu / costs["pydantic-evals"].cpu, 0.12
    )
    yield target(
        "Router: CPU time over the bare loop's (an aim)", costs["looplab"].cpu / costs["bare"].cpu, 2
    )


def calls(folder: Path) -> Iterator[Row]:
    count, server = 1_000, Server()
    cases = write_cases(folder, count)
    passes = sum(team == ANSWER for _, team in TICKETS) * count // len(TICKETS)

    def cost(name: str, *options: str) -> Cost:
        server.requests = 0
        spent = checked(python_for(name), SCRIPTS[name], [cases, server.url, *options], passes)
        if server.requests != count:
            sys.exit(f"{name} made {server.requests} requests, and should have made {count}.")
        return spent

    contenders = {name: partial(cost, name) for name in SCRIPTS}
    ways = {"`aask`": "async", "the system's own SDK": "sdk"}
    costs = time_in_turns(
        contenders | {f"looplab, with {way}": partial(cost, "looplab", ways[way]) for way in ways}
    )
    show("1,000 calls of 100 ms, 50 at once", costs)
    yield target(
        "Calls: wall time over pydantic-evals'", costs["looplab"].wall / costs["pydantic-evals"].wall, 1
    )
    for way, name in {"`ask`": "looplab", **{way: f"looplab, with {way}" for way in ways}}.items():
        yield target(
            f"Calls through {way}: wall time over the bare SDK's", costs[name].wall / costs["bare"].wall, 1.15
        )


def scale(folder: Path) -> Iterator[Row]:
    whole_turn = partial(checked, sys.executable, "load_run_compare.py")
    costs = time_in_turns(
        {f"{n:,} cases": partial(whole_turn, [write_cases(folder, n)], n * 4 // 5) for n in (10**4, 10**5)}
    )
    show("looplab: load, two runs, compare", costs)
    small, large = costs.values()
    yield target("100,000 cases: wall time over 10,000's", large.wall / small.wall, 12)
    yield target("100,000 cases: peak memory", large.megabytes, 200, "MB")


def traces(folder: Path) -> Iterator[Row]:
    scored = partial(checked, sys.executable, "score_traces.py")
    costs = time_in_turns(
        {f"{n:,} traces": partial(scored, [write_traces(folder, n)], n * 4 // 5) for n in (10**3, 10**4)}
    )
    show("looplab: load, score and store traces of 20 spans", costs)
    small, large = costs.values()
    yield target("10,000 traces: wall time over 1,000's", large.wall / small.wall, 12)


def commands(folder: Path) -> Iterator[Row]:
    def cost(project: Path, command: str, status: int, shows: str) -> Cost:
        spent, output = timed([sys.executable, *shlex.split(command)], OFFLINE, project, status)
        if shows not in output:
            sys.exit(f"{command} should have printed {shows!r}, and printed:\n{output}")
        return spent

    columns = []
    for count in (100, 10_000):
        project = project_with_two_runs(folder, count)
        jobs = {name: partial(cost, project, *command) for name, command in COMMANDS.items()}
        columns.append(time_in_turns(jobs, rounds=3))
    rows = [[name, *(f"{costs[name].wall:.2f}" for costs in columns)] for name in COMMANDS]
    table(["Command", "100 cases, s", "10,000 cases, s"], rows)
    large = columns[-1]
    for feature, without in [
        ("`run --baseline`", "`run --baseline --no-retry`"),
        ("`aevaluate`", "`evaluate` of an async system"),
    ]:
        yield target(f"{feature}: wall time over {without}", large[feature].wall / large[without].wall, 1.25)


def project_with_two_runs(folder: Path, count: int) -> Path:
    """Makes a project whose store holds the runs `route` and `broken`, with a baseline of the first."""
    project = folder / f"project-{count}"
    project.mkdir()
    shutil.copy(HERE / "contenders/at_work.py", project)
    header, *lines = write_cases(folder, count).read_text(encoding="utf-8").splitlines()
    dated = [f"{line},2027-02-{number % 28 + 1:02}" for number, line in enumerate(lines)]
    (project / "cases.csv").write_text("\n".join([f"{header},time", *dated]), encoding="utf-8")
    settings = {**os.environ, **OFFLINE, "LOOPLAB_HOME": str(project / ".looplab")}
    for arguments in (
        "at_work.py:route cases.csv --save-baseline baseline.json",
        "at_work.py:broken cases.csv",
    ):
        command = [sys.executable, "-m", "looplab", "run", *arguments.split()]
        subprocess.run(command, cwd=project, env=settings, check=True, capture_output=True)
    return project


def lessons(folder: Path) -> Iterator[Row]:
    course, scripts, notebook_seconds = notebooks.copy_course(folder), {}, {}
    for lesson in notebooks.lessons():
        copy = course / "lessons" / lesson.name
        scripts[lesson.name] = timed([sys.executable, copy / "src/evals.py"], OFFLINE)[0].wall
        started = time.perf_counter()
        notebooks.execute(notebooks.read(lesson), copy, **OFFLINE)
        notebook_seconds[lesson.name] = time.perf_counter() - started
    rows = [[name, f"{scripts[name]:.1f}", f"{notebook_seconds[name]:.1f}"] for name in scripts]
    table(["Lesson", "`src/evals.py`, s", "Notebook, s"], rows)
    yield target("All the lessons' scripts", sum(scripts.values()), 60, "s")
    yield target("The slowest notebook", max(notebook_seconds.values()), 15, "s")


PARTS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "import": importing,
    "router": router,
    "calls": calls,
    "scale": scale,
    "traces": traces,
    "commands": commands,
    "lessons": lessons,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--without", action="append", default=[], choices=["inspect-ai"], help="it is slow")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    for name in set(options.without):
        del SCRIPTS[name]
    compileall.compile_dir(HERE.parent / "src/looplab", quiet=1)  # As pip did for the peers.
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for part in options.parts or PARTS for row in PARTS[part](Path(folder))]
    table(["Target", "Measured", "At most", "Met"], rows)


if __name__ == "__main__":
    main()
