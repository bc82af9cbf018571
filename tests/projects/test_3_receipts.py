"""The capstone: its notebook, its checklist, and the figures in its prose."""

import importlib
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from scripted import says
from support import ROOT

from looplab import Attempt, Case, evaluate, save_baseline
from looplab.store.notes import Note, save_note

pytestmark = pytest.mark.slow
NAME = "3-receipts"
PROJECT = ROOT / "projects" / NAME
MODULES = ("task", "labels", "checklist", "rounds", "readers")


@pytest.fixture
def project(monkeypatch, tmp_path):
    """The project's modules. Every project has a task.py, so none may stay imported."""
    for folder in (ROOT / "projects", PROJECT / "starter", PROJECT / "solution"):
        monkeypatch.syspath_prepend(folder)
    for name in MODULES:
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOOPLAB_HOME", str(tmp_path / ".looplab"))
    yield SimpleNamespace(**{name: importlib.import_module(name) for name in MODULES})
    for name in MODULES:
        del sys.modules[name]


def test_the_fixed_rule_ignores_punctuation_and_how_an_amount_is_written(project):
    label = {"company": "A & B SDN. BHD.", "date": "01/02/2018", "total": "RM1,008.20"}
    right = {"company": "a&b sdn bhd", "date": "01-02-2018", "total": 1008.2}

    def score(output):
        return project.task.all_three(Attempt(expected=label, output=output))

    assert score(right)
    for field, wrong in [("company", "A & B"), ("date", "02/01/2018"), ("total", "100.82"), ("total", None)]:
        assert score({**right, field: wrong}).reason == f"wrong {field}"
    assert not score({**right, "total": "-1008.20"})
    assert not score({**right, "total": "1008.20 or 5.00"})
    assert "must be a dict" in score("A & B").reason


def test_a_receipt_is_shown_in_the_order_of_its_boxes(project):
    receipt = "200 52 240 72 | 9.00\n10 90 60 110 | A|B\n10 50 60 70 | TOTAL\n10 0 90 20 | SHOP"
    assert project.task.as_printed(receipt) == "SHOP\nTOTAL   9.00\nA|B"


def test_a_failure_is_reviewed_as_it_was_printed(project):
    case = Case(
        "200 0 240 20 | 9.00\n10 0 60 20 | TOTAL", {"company": "A", "date": "1", "total": "9"}, id="one"
    )
    run = evaluate(project.readers.starter, [case], scorers=[project.task.all_three])
    [shown] = project.task.readable(run.failures)
    assert (shown.id, shown.input, shown.case.meta["raw input"]) == ("one", "TOTAL   9.00", case.input)


def test_the_steps_that_are_off_at_first_work_when_a_learner_turns_them_on(copy_starter, server):
    server.steps = [says('Here it is: {"company": "A", "date": "1", "total": "9"}')]
    copy = copy_starter(NAME)
    shutil.copy(PROJECT / "solution/readers.py", copy.folder)

    def run_with(edits):
        notebook = copy.notebook()
        for old, new in edits.items():
            [cell] = [cell for cell in notebook.cells if cell.cell_type == "code" and old in cell.source]
            cell.source = cell.source.replace(old, new)
        return copy.run_all("print(test)", notebook=notebook)

    shown = run_with(
        {
            "return company and date and total": "return date and total",
            "fields = starter(receipt)": "import readers; fields = readers.rules(receipt)",
            'read_receipt, dev, name="starter"': 'read_receipt, dev, name="v2"',
            'version_to_test = ""': 'version_to_test = "v2"',
            'version_to_keep = ""': 'version_to_keep = "v2"',
            "use_a_model = False": "use_a_model = True",
            "Model()": f"Model('openai:scripted', base_url={server.url!r})",
        }
    )
    for line in ("Saved 'v2' as", "[x] 2. Decide", "[x] 5. Test the gain", "has not stopped a change yet"):
        assert line in shown
    assert "20 wrong answers, 0 errors" in shown
    assert len(server.bodies) == 20

    # A reader that crashes, under the name that was kept, must not replace the baseline.
    shown = run_with(
        {
            "return company and date and total": 'return float(label["total"]) > 0',
            "fields = starter(receipt)": "fields = 1 / 0",
            'read_receipt, dev, name="starter"': 'read_receipt, dev, name="v2"',
            'version_to_keep = ""': 'version_to_keep = "v2"',
        }
    )
    assert re.search(r"Fix this first. \d+ receipts gave an error, such as: my_rule: ValueError", shown)
    assert "crashed on every receipt: ZeroDivisionError" in shown
    assert "Gate failed" in shown
    assert "[x] 6. Set a gate" in shown
    assert "[ ] 4. Make fixes" in shown
    assert shown.rstrip().endswith("3 of 5 looks left")


def test_the_notebook_runs_twice_on_one_look_and_earns_no_step_by_itself(copy_starter):
    copy = copy_starter(NAME)
    assert not any(cell.get("outputs") for cell in copy.notebook().cells)
    for _ in range(2):
        shown = copy.run_all("print(test)", "print(f'{starter_on_test.pass_rate:.1%} {run.pass_rate:.1%}')")
        assert shown.rstrip().endswith("4 of 5 looks left\n\n12.5% 18.8%")
        assert "0 of 7 steps are done" in shown
        # The fixed rule finds 123 wrong totals, 109 wrong companies and 120 wrong dates.
        recalls = re.findall(r"(?m)^(total|company|date) .*\((\d+) of 260\)$", shown)
        assert recalls == [("total", "137"), ("company", "151"), ("date", "140")]


def test_the_prose_gives_the_figures_that_the_solution_prints(run_solution):
    printed = run_solution(NAME)
    on_dev, on_test = printed.split("Test, 361 receipts")
    walk = (PROJECT / "solution/README.md").read_text(encoding="utf-8")
    row = r"(?m)^  (\S.*?) +(\S+%) (\(.*\))   known (\S+)   new (\S+)$"
    assert [len(re.findall(row, part)) for part in (on_dev, on_test)] == [7, 4]
    for name, rate, _, known, new in re.findall(row, on_dev):
        assert f"| {name} | {rate} | {known} | {new} |" in walk
    for name, rate, interval, known, new in re.findall(row, on_test):
        assert f"| {name} | {rate} {interval} | {known} | {new} |" in walk
    for page in ("README.md", "solution/README.md", "solution/report.md"):
        figures = re.findall(r"\d+\.\d%", (PROJECT / page).read_text(encoding="utf-8"))
        assert [figure for figure in figures if figure not in printed] == []
    for said_in_prose in [
        "v1: 211 failures; wrong company 109, date 120, total 123",
        "v2: 44 failures; wrong company 17, date 1, total 27",
        "v3: 24 failures; wrong company 15, date 1, total 8",
        "Gate passed.\n  Holding each kind of shop: Gate failed: shop=new dropped",
        "32 improved, 3 regressed, 326 unchanged\nVerdict: better",
        "76 of 98",
        "Gate failed: the pass rate for shop=new",
    ]:
        assert said_in_prose in printed


def test_the_checklist_passes_finished_work_and_names_each_thing_that_is_wrong(project, public_data):
    task, readers, rounds, checklist = project.task, project.readers, project.rounds, project.checklist
    train, dev, test = task.load()
    assert (len(train), len(dev), sum(case.meta["shop"] == "new" for case in dev)) == (366, 260, 71)

    # Made-up labels, of which 28 agree, and made-up tags.
    published = {case.id: case.expected for case in train}
    for place, case in enumerate(task.to_label(train)):
        assert case.expected is None
        typed = " | ".join(published[case.id].values()) if place >= 2 else "a | b | 0"
        save_note(Path("labels.jsonl"), Note(case.id, case.input, expected=typed))
    for place, case in enumerate(dev[:20]):
        tag = ["another name", "another amount", "comma"][place % 3]
        save_note(Path("notes.jsonl"), Note(case.id, case.input, tags=(tag,)))

    def only_the_total(attempt):
        return task.same("total", attempt.output["total"], attempt.expected["total"])

    def crashes_on_a_currency(attempt):
        return float(attempt.expected["total"]) > 0

    evaluate(readers.starter, dev, dataset="my rule", scorers=[task.all_three, crashes_on_a_currency])
    assert "no error" in checklist.check_own_rule(dev)[0]
    evaluate(readers.starter, dev, dataset="my rule", scorers=[task.all_three, only_the_total])
    versions = {
        "v1": readers.starter,
        "dates and totals": readers.dates_and_totals,
        "v2": readers.rules,
        "v3": readers.with_known_shops(readers.rules_with_votes, train, 0.9),
    }
    runs = {}
    for name, reader in versions.items():
        runs[name] = rounds.play_round(reader, dev, name=name, scorers=[task.all_three])
        rounds.take_look(reader, test, name=name, scorers=[task.all_three])
    save_baseline(runs["v3"], "baseline.json")
    # Broken on purpose, under a name that is taken. The report is still about the v3 that had the look.
    rounds.play_round(readers.starter, dev, name="v3", scorers=[task.all_three])
    report = (PROJECT / "solution/report.md").read_text(encoding="utf-8")

    def problems_with(changes):
        text = report
        for old, new in changes.items():
            assert old in text
            text = text.replace(old, new)
        Path("report.md").write_text(text, encoding="utf-8-sig", newline="\r\n")  # As Windows may save it.
        return " ".join(checklist.check_report(train, dev, test))

    assert problems_with({}) == ""
    assert checklist.check(train, dev, test)

    for old, new in [
        ("68% to 85%", "68-85%"),
        ("68% to 85%", "68.3 to 84.7%"),
        ("78% (68% to 85%)", "78% (76 of 98; 95% confidence interval 68% to 85%)"),
        ("starter: better", "starter: Verdict: better"),
        ("mode: another name", 'mode: "Another name" (9 receipts)'),
    ]:
        assert problems_with({old: new}) == ""

    ship = {"Decision: do not ship": "Decision: ship", "new shops: 80%": "new shops: 70%"}
    assert problems_with(ship) == ""
    assert "no round on dev that passes your gate" in problems_with(ship | {"Version: v3": "Version: v2"})
    for old, new, problem in [
        ("Decision: do not ship", "Decision: ship", "the test gave 77.6%"),
        ("Decision: do not ship", "Decision: maybe", '"Decision" must be'),
        ("Version: v3", "Version: v9", "had a look at the test"),
        ("91.1% (87.8%", "93.1% (87.8%", "must give 91.1%"),
        ("78% (68% to 85%)", "78%", "must give 77.6% (68.3% to 84.7%)"),
        ("93% (28", "100% (28", "must give 93.3%"),
        ("starter: better", "starter: worse", "must give better"),
        ("Looks used: 4", "Looks used: 2", "must give 4"),
        ("mode: another name", "mode: bad luck", "one of your tags"),
        ("## The gate", "## Other", '"The gate" needs'),
        ("## The gate", "word " * 200 + "\n## The gate", "One page holds"),
    ]:
        assert problem in problems_with({old: new})

    save_baseline(runs["v1"], "baseline.json")
    assert "lets the starter through" in checklist.check_gate(dev)[0]
    Path("baseline.json").write_text("{", encoding="utf-8")
    for case in task.to_label(train)[:11]:
        save_note(Path("labels.jsonl"), Note(case.id, case.input, expected="a, b, 0"))
    assert test.looks_left == 1
    shown = repr(checklist.check(train, dev, test))
    assert "is damaged" in shown
    assert "You have labelled 19 receipts" in shown
    assert "write company | date | total" in shown
    test.open()  # In this test's own store. The cases are not read.
    assert "was opened" in checklist.check_looks(test)[0]
