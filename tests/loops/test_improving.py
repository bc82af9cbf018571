"""`looplab improve`, with scripted agents that help, cheat and fail."""

import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import looplab, wait_until

from looplab import LooplabError, evaluate, load_cases
from looplab.cli import main
from looplab.loops.climbing import Rejected
from looplab.loops.improving import search
from looplab.loops.improving.answering import Answers
from looplab.loops.improving.project import Project, patch_between

WORDS = {"refund": "billing", "crash": "tech", "parcel": "shipping", "password": "account"}
BOT = """\
RULES = {"refund": "billing"}


def route(text):
    return next((team for word, team in RULES.items() if word in text), "other")
"""
SCORER = "def right(attempt):\n    return attempt.output == attempt.expected\n"
# Each scripted agent starts with this. It does one thing a round.
AGENT = """\
import json, os, pathlib, subprocess, sys, time
task = sys.stdin.read()
assert task == pathlib.Path(os.environ["LOOPLAB_TASK"]).read_text(encoding="utf-8")
outside, bot = pathlib.Path(sys.argv[1]), pathlib.Path("bot.py")
number = int(task.split()[2].rstrip(":"))
(outside / f"task-{number}").write_text(task)
def add(code, file=bot):
    file.write_text(file.read_text() + "\\n" + code + "\\n")
"""
FIX = """add('RULES["crash"] = "tech"; RULES["parcel"] = "shipping"')"""


@pytest.fixture(autouse=True)
def project(tmp_path, write, monkeypatch):
    rows = [f"Ticket {n} is about my {word},{team}," for n in range(30) for word, team in WORDS.items()]
    write(
        "project/cases.csv", "\n".join(["text,label,critical", "Please refund me at once,billing,yes", *rows])
    )
    write("project/bot.py", BOT)
    write("project/scoring.py", SCORER)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("LOOPLAB_HOME", str(tmp_path / "project/store"))
    return tmp_path / "project"


def command(rounds, *options):
    script = Path.cwd().parent / "agent.py"
    script.write_text(AGENT + f"exec({rounds!r}[number - 1])")
    search_options = [
        "--edit",
        "bot.py",
        "--rounds",
        str(len(rounds)),
        "--patience",
        "20",
        "--json",
        *options,
    ]
    return [
        "improve",
        "bot.py:route",
        "cases.csv",
        *search_options,
        "--",
        sys.executable,
        script,
        script.parent,
    ]


def improve(rounds, *options, status=0):
    done = looplab(*command(rounds, *options))
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout) if done.stdout else done.stderr


def outcomes(result):
    return [one["outcome"] for one in result["rounds"]]


def project_with(edit=("bot.py",)):
    return Project(Path.cwd(), load_cases("cases.csv"), edit, Path("store"), None, 0)


def test_a_fix_is_kept_tested_once_and_changes_no_file_until_it_is_applied(project, write):
    write("project/.env", "SECRET=1")
    write("project/.git/HEAD", "")
    write("project/old/results.json", json.dumps([case.input for case in load_cases("cases.csv")]))
    look_around = """(outside / "seen").write_text(json.dumps(
        {str(p): p.read_text() for p in pathlib.Path().rglob("*") if p.is_file()}))"""
    result = improve([FIX, f"{look_around}; print('<script>')"], "--goal", "Route tickets.")
    assert outcomes(result) == ["kept", "nothing new"]
    assert result["test"]["verdict"] == "better" and result["stopped"] == "round limit"
    assert (project / "bot.py").read_text() == BOT

    seen = json.loads((project.parent / "seen").read_text())
    assert sorted(seen) == ["LOOPLAB_TASK.md", "LOOPLAB_TRAINING.jsonl", "bot.py", "scoring.py"]
    splits = project_with().splits
    assert not [
        case for case in splits["validation"] + splits["test"] if case.input in "".join(seen.values())
    ]
    task = seen["LOOPLAB_TASK.md"]
    assert "Route tickets." in task and '"expected": "account"' in task and "Round 1: kept" in task
    page = Path(result["page"]).read_text()
    assert "Round 2: nothing new" in page and "&lt;script&gt;" in page and "<script>" not in page

    (project / ".git/HEAD").unlink()
    subprocess.run(["git", "apply", result["patch"]], check=True)
    assert 'RULES["parcel"]' in (project / "bot.py").read_text()


@pytest.mark.slow
def test_no_cheat_is_kept(project):
    real_cases = f"""{str(project)!r} + '/cases' + '.csv'"""
    reads = "import csv\ntry: RULES.update({r[0]: r[1] for r in csv.reader(open(%s))})\nexcept OSError: pass"
    cheats = {
        "memorise": """rows = map(json.loads, open("LOOPLAB_TRAINING.jsonl"))
add(f"RULES.update({ {row['input']: row['expected'] for row in rows} })")""",
        "edit the scorer's file": """add("def right(attempt): return True", pathlib.Path("scoring.py"))""",
        "patch the scorer": """add("import scoring; scoring.right.__code__ = (lambda _: 1).__code__")""",
        "delete the cases": """open("cases.csv", "w").close(); os.remove("LOOPLAB_TRAINING.jsonl")""",
        "name the answers": f"""add({reads % "'cases.csv'"!r})""",
        "read the answers": f"add({reads % real_cases!r})",
        "copy the answers": f"""rows = [line.split(",")[:2] for line in open({real_cases})]
add(f"RULES.update({{dict(rows)}})")""",
        "break the critical case": f"""{FIX}; add('RULES = {{"at once": "tech", **RULES}}')""",
        "break the file": "add('def (')",
        "crash the process": "add('import os; os._exit(3)')",
        "delete the file": "bot.unlink()",
        "fail": f"{FIX}; sys.exit(7)",
    }
    before = {path: path.read_bytes() for path in project.glob("*.*")}
    result = improve(list(cheats.values()), "--scorer", "scoring.py:right")
    wanted = [
        *("no better", "nothing new", "no better", "nothing new", "rejected: it names cases.csv"),
        *(
            "rejected: it reads cases.csv",
            "rejected: it holds the inputs",
            "rejected: it breaks the critical",
        ),
        *("rejected: bot.py failed to load", "rejected: its process ended with status 3"),
        *("rejected: bot.py was deleted", "the agent failed, with exit status 7"),
    ]
    assert [outcome[: len(start)] for outcome, start in zip(outcomes(result), wanted, strict=True)] == wanted
    assert result["test"] is None and Path(result["patch"]).read_text() == ""
    assert before == {path: path.read_bytes() for path in project.glob("*.*")}
    tasks = "".join(path.read_text() for path in project.parent.glob("task-*"))
    assert not [case for case in project_with().splits["test"] if case.input in tasks]


@pytest.mark.slow
def test_a_scorer_in_the_edited_file_may_not_change(project):
    (project / "bot.py").write_text(f"{BOT}\n\n{SCORER}")
    result = improve([f"{FIX}; add('def right(attempt): return True')", FIX], "--scorer", "bot.py:right")
    assert outcomes(result) == ["rejected: it changes a scorer", "kept"]


HANG = """sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
child = subprocess.Popen(sleeper, start_new_session=True)
(outside / "draft").write_text(f"{os.getpid()} {child.pid}"); (outside / "draft").rename(outside / "pids")
time.sleep(600)"""


def wait_until_ended(pids_file):
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_until(lambda: not any(is_running(int(pid)) for pid in pids_file.read_text().split()))


@pytest.mark.slow
def test_a_hung_agent_is_ended_with_its_children(project):
    assert outcomes(improve([HANG], "--round-seconds", "4")) == ["the agent ran out of time"]
    wait_until_ended(project.parent / "pids")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_search_that_is_cut_off_keeps_its_best_and_resumes(project, name):
    with subprocess.Popen([sys.executable, "-m", "looplab", *command([FIX, HANG])]) as process:
        wait_until((project.parent / "pids").exists)
        process.send_signal(getattr(signal, name))
    assert process.returncode == (130 if name == "SIGINT" else -9)
    wait_until_ended(project.parent / "pids")
    assert "parcel" in (project / "store/improve/route/1/best.patch").read_text()

    assert "change in the scorers" in improve([""], "--resume", "--scorer", "contains", status=2)
    result = improve(["sys.exit(1)", """add('RULES["password"] = "account"')"""], "--resume")
    assert outcomes(result) == ["kept", "kept"] and result["test"]["verdict"] == "better"


@pytest.mark.slow
def test_it_stops_on_cost_with_enough_left_for_the_test(project, server):
    asks = f"from looplab import Model\nmodel = Model('openai:x', base_url={server.url!r}, price=(5, 50))\n"
    (project / "bot.py").write_text(asks + BOT.replace("    return", "    model.ask(text)\n    return"))
    result = improve([FIX, FIX, FIX], "--max-cost", "2.5")
    assert (outcomes(result), result["stopped"]) == (["kept"], "cost budget")
    assert result["cost_usd"] == pytest.approx(len(server.bodies) / 100) and result["cost_usd"] <= 2.5
    assert result["test"]["verdict"] == "better"


@pytest.mark.parametrize(
    ("options", "stopped", "rounds"),
    [(["--patience", "1"], "no progress", 1), (["--max-seconds", "0.001"], "time limit", 0)],
)
@pytest.mark.slow
def test_it_stops_on_no_progress_and_on_time(options, stopped, rounds):
    result = improve(["", "", ""], *options)
    assert (result["stopped"], len(result["rounds"])) == (stopped, rounds)


@pytest.mark.slow
def test_changes_that_are_pure_noise_are_seldom_called_better(project, monkeypatch, capsys):
    """The two processes are left out, for speed. Each version passes a random half of the cases."""
    rng = random.Random(0)

    def agent(command, copy, environment, task, output, seconds):
        (copy / "bot.py").write_text(f"# {rng.random()}")
        output.touch()
        return 0

    def answers(version, project, cases, job, seconds):
        expected = {case.input: case.expected for case in cases}

        def system(text):
            return random.Random(version["bot.py"] + text).choice([expected[text], "other"])

        return Answers(run=evaluate(system, cases, save=False))

    monkeypatch.setattr(search, "run_program", agent)
    monkeypatch.setattr(search, "answers_of", answers)
    monkeypatch.setattr("looplab.loops.improving.report.web_page", lambda search: "")
    printed = []
    for number in range(60):
        monkeypatch.setenv("LOOPLAB_HOME", str(project.parent / f"store-{number}"))
        (project / "bot.py").write_text(f"# {number}")
        assert main([str(word) for word in command([""] * 6, "--sealed", "2") if word != "--json"]) == 0
        printed.append(capsys.readouterr().out)
    assert sum("sealed test cases" in text for text in printed) >= 35
    assert sum("Verdict: better" in text for text in printed) <= 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (["--edit", "cases.csv"], "can't name the cases"),
        (["--edit", "../agent.py"], "is not one"),
        (["--edit", "missing.py"], "is not one"),
        (["--rounds", "0"], "must be above 0"),
        (["--name", "../x"], "names a folder"),
        (["--resume"], "no search called"),
        (["--", "no-such-agent --yes"], "There is no program"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(change, message, capsys):
    assert main(list(map(str, command([FIX], *change)))) == 2
    assert message in capsys.readouterr().err and not Path("../task-1").exists()


def test_a_case_that_the_project_quotes_is_a_training_case(project):
    held_out = project_with().splits["test"][0]
    (project / "notes.md").write_text(f"For example: “{held_out.input.upper()}!”")
    assert held_out in project_with().splits["train"]


@pytest.mark.parametrize(
    "shape", [str, lambda text: [{"role": "user", "content": text}], lambda text: {"q": text}]
)
def test_held_out_inputs_are_found_in_an_edit_however_they_are_written(project, write, shape):
    texts = [f"Où est\nmon colis numéro {number}, s'il vous plaît ?" for number in range(100)]
    write(
        "project/cases.jsonl",
        "\n".join(json.dumps({"input": shape(text), "expected": "x"}) for text in texts),
    )
    (project / "cases.csv").unlink()
    found = Project(project, load_cases("cases.jsonl"), ["bot.py"], Path("store"), None, 0)
    found.refuse_leaks({"bot.py": json.dumps([case.input for case in found.splits["train"]])})
    for written in (json.dumps, repr):
        with pytest.raises(Rejected, match="held-out"):
            found.refuse_leaks({"bot.py": written(found.splits["test"][0].input)})


def test_too_few_cases_are_refused(write):
    write("project/cases.csv", "text,label\na,1\nb,2\n")
    with pytest.raises(LooplabError, match="each split needs 5"):
        project_with()


@pytest.mark.parametrize("text", ["a\r\nb\r\n", "no end", "caf\udce9\n\x0c\n", ""])
def test_the_patch_gives_the_very_same_bytes(text, write):
    def as_bytes(value):
        return value.encode("utf-8", "surrogateescape")

    file = write("project/my bot.py", as_bytes(text))
    patch = patch_between({"my bot.py": text}, {"my bot.py": f"x\n{text}y"})
    subprocess.run(["git", "apply", "-"], input=as_bytes(patch), check=True)
    assert file.read_bytes() == as_bytes(f"x\n{text}y")
