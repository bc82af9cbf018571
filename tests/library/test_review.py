import ipywidgets as widgets
import pytest
from support import run_passing

from looplab import Case, LooplabError, agreement, evaluate, load_cases, load_notes, review

CHAT = [{"role": "user", "content": "<script>x</script>\n$5"}, {"role": "assistant", "content": "Hello"}]


class Page:
    """Finds a widget's controls by their labels, as a reader does."""

    def __init__(self, view):
        self.view = view

    def parts(self, box=None):
        for child in (box or self.view).children:
            yield from self.parts(child) if hasattr(child, "children") else [child]

    def __getitem__(self, label):
        return next(part for part in self.parts() if part.description == label)

    @property
    def verdict(self):
        return next(part for part in self.parts() if isinstance(part, widgets.ToggleButtons))

    @property
    def html(self):
        return "".join(part.value for part in self.parts() if isinstance(part, widgets.HTML))


def test_notes_on_failures_are_saved_resumed_and_their_tags_offered_for_another_run():
    run = run_passing([0], 4)
    page = Page(review(run, tags=["Rambles"]))
    assert "1 of 3, with 0 noted" in page.html
    page["rambles"].click()
    page["Next"].click()
    assert page["Tags"].value == ""
    page["Tags"].value = "Wrong team, label?,"
    page["Note"].value = "half \ud83d"
    assert [(note.input, note.tags) for note in load_notes("notes.jsonl")] == [
        (1, ("rambles",)),
        (2, ("wrong team", "label?")),
    ]

    again = Page(review(run))
    assert "3 of 3, with 2 noted" in again.html
    again["Previous"].click()
    again["label?"].click()
    assert (again["Tags"].value, again["Note"].value) == ("wrong team", "half \ud83d")

    other = Page(review(evaluate(str, run.cases)))
    assert "with 0 noted" in other.html
    assert other["rambles"].button_style == ""


def test_logs_become_an_eval_set_with_labels():
    logs = [
        Case(CHAT, meta={"Reply": "tech", "plan": "plus"}),
        Case("=1+1", meta={"Reply": "sales"}),
        Case("unread"),
    ]
    page = Page(review(logs, "my/labels.jsonl", output="reply"))
    assert "&lt;script&gt;" in page.html and "<script>" not in page.html
    page["Export CSV"].click()
    assert "nothing to export" in page.html
    page.verdict.value = False
    page["Expected"].value = "billing"
    page["Next"].click()
    page.verdict.value = True
    page["Export CSV"].click()
    page["Export CSV"].click()
    assert "labels-2.csv" in page.html

    first, second = cases = load_cases("my/labels.csv")
    assert (first.id, first.input, first.expected) == (logs[0].id, CHAT, "billing")
    assert [first.meta[name] for name in ("output", "correct", "plan")] == ["tech", "no", "plus"]
    assert (second.input, second.expected) == ("'=1+1", "sales")
    assert agreement(evaluate(None, cases, output="output"), "correct").accuracy == 1


def test_a_run_with_no_failures_has_nothing_to_read():
    assert "nothing to read" in review(run_passing([0], 1)).value


def test_a_file_that_is_not_notes_is_refused_and_left_alone(write):
    with pytest.raises(LooplabError, match=r"\.jsonl"):
        review([Case("a")], "cases.csv")
    with pytest.raises(LooplabError, match="Line 1"):
        review([Case("a")], write("cases.jsonl", '{"input": "a"}'))


def test_a_note_that_cannot_be_saved_says_so(write):
    page = Page(review([Case("a")], "folder/notes.jsonl"))
    write("folder", "now a file")
    page["Note"].value = "lost?"
    assert "save to" in page.html
