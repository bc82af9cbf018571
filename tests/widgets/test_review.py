import json
from pathlib import Path

import pytest
from reviewing import Page
from support import run_passing

from looplab import Case, LooplabError, evaluate, load_cases, load_notes, review, seal
from looplab.datatypes import Log, Reply, Span, gap
from looplab.store.notes import Note, save_note

CHAT = [{"role": "user", "content": "<script>x</script>\n$5"}, {"role": "assistant", "content": "Hello"}]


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

    first, second = load_cases("my/labels-cases.csv")
    assert (first.id, first.input, first.expected, first.meta["plan"]) == (
        logs[0].id,
        CHAT,
        "billing",
        "plus",
    )
    assert (second.input, second.expected) == ("=1+1", "sales")
    assert "output" not in first.meta and "correct" not in first.meta

    first, second = load_cases("my/labels.csv")
    assert [first.meta[name] for name in ("output", "correct", "correction")] == ["tech", "no", "billing"]
    assert (first.expected, second.expected, second.meta["correction"]) == (None, None, "")


def test_pass_then_fail_leaves_no_answer_behind():
    page = Page(review([Case("a", meta={"output": "wrong"})]))
    page.verdict.value = True
    page.verdict.value = False
    page["Export CSV"].click()
    assert page["Expected"].value == "" and load_notes("notes.jsonl")[0].expected is None
    assert [load_cases(name)[0].expected for name in ("notes.csv", "notes-cases.csv")] == [None, None]


def test_a_typed_answer_corrects_the_case_and_leaves_the_judges_reference_alone():
    page = Page(review(evaluate(str, [Case("a", "old"), Case("b", "kept")])))
    page["Expected"].value = "new"
    page["Next"].click()
    page.verdict.value = True
    page["Export CSV"].click()
    assert [(row.expected, row.meta["correction"]) for row in load_cases("notes.csv")] == [
        ("old", "new"),
        ("kept", ""),
    ]
    assert [case.expected for case in load_cases("notes-cases.csv")] == ["new", "kept"]
    assert [(note.reference, note.expected) for note in load_notes("notes.jsonl")] == [
        ("old", "new"),
        ("kept", "kept"),
    ]


def test_the_tries_of_one_case_are_one_case_and_a_label_for_each_output():
    outputs = iter("xyx")
    page = Page(review(evaluate(lambda _: next(outputs), [Case("a", "b")], repeats=3).results))
    for _ in range(3):
        page.verdict.value = False
        page["Next"].click()
    page["Export CSV"].click()
    assert [row.meta["output"] for row in load_cases("notes.csv")] == ["x", "y"]
    assert len(load_cases("notes-cases.csv")) == 1


def test_each_person_keeps_their_own_label_and_sees_only_the_others_tags(monkeypatch):
    monkeypatch.setenv("LOGNAME", "kim")
    cases = [Case("a", meta={"output": "b"})]
    ana = Page(review(cases, by="Ana"))
    ana.verdict.value, ana["Tags"].value = False, "rude"
    kim = Page(review(cases))
    assert (kim.verdict.value, kim["Tags"].value, kim["rude"].button_style) == ("", "", "")
    kim.verdict.value = True
    ana["Note"].value = "later"
    notes = [(note.by, note.passed, note.note) for note in load_notes("notes.jsonl")]
    assert notes == [("Ana", False, "later"), ("kim", True, "")]
    again = Page(review(cases, by="Ana"))
    again["Export CSV"].click()
    assert [(row.meta["reviewer"], row.meta["correct"]) for row in load_cases("notes.csv")] == [("Ana", "no")]


def test_notes_that_name_nobody_are_resumed_and_never_written_over(write):
    old = {
        "id": "1",
        "input": "a",
        "output": "b",
        "passed": False,
        "expected": "b",
        "tags": [],
        "note": "old",
    }
    write("notes.jsonl", json.dumps({"notes_format": 1, **old}))
    cases = [Case("a", id="1", meta={"output": "b"})]
    assert Page(review(cases, by="Ana"))["Note"].value == ""
    page = Page(review(cases))
    page["Note"].value += " and new"
    assert [note.note for note in load_notes("notes.jsonl")] == ["old", "old and new"]
    assert Page(review(cases))["Note"].value == "old and new"
    page["Export CSV"].click()
    assert load_cases("notes-cases.csv")[0].expected is None  # Pass had left the failed output there.


def test_a_save_that_is_cut_short_anywhere_loses_no_other_note():
    cases = [Case({"text": "é"}), Case({"text": "b"})]
    page, file = Page(review(cases, by="Ana")), Path("notes.jsonl")
    page["Note"].value = "whole"
    start = file.stat().st_size
    page["Note"].value = "torn"
    saved = file.read_bytes()
    for end in range(start + 1, len(saved) - 1):
        file.write_bytes(saved[:end])
        save_note(file, Note("later", "c", note="later"))
        with pytest.warns(UserWarning, match="line 2"):
            assert [note.note for note in load_notes(file)] == ["whole", "later"]


def test_each_keystroke_is_saved_without_repeating_the_output():
    page = Page(review([Case("a", meta={"output": "long " * 1000})]))
    for letter in "too long":
        page["Note"].value += letter
        assert load_notes("notes.jsonl")[0].note == page["Note"].value.strip()
    assert Path("notes.jsonl").read_text().count("long long long " * 300) == 1


def test_a_keystroke_that_arrives_after_next_stays_with_its_own_case():
    page = Page(review([Case("a"), Case("b")]))
    box = page["Note"]
    page["Next"].click()
    box.value = "late"
    assert [(note.input, note.note) for note in load_notes("notes.jsonl")] == [("a", "late")]


def test_two_pages_of_one_person_keep_each_others_edits():
    one, other = (Page(review([Case("a")])) for _ in range(2))
    one["Note"].value = "from one"
    other["Tags"].value = "from the other"
    one.verdict.value = False
    [note] = load_notes("notes.jsonl")
    assert (note.note, note.tags, note.passed) == ("from one", ("from the other",), False)


def test_a_note_is_written_whole_again_if_the_file_has_gone():
    page = Page(review([Case("a")]))
    page["Note"].value = "first"
    Path("notes.jsonl").unlink()
    page["Note"].value = "second"
    assert [(note.input, note.note) for note in load_notes("notes.jsonl")] == [("a", "second")]


def test_a_sample_keeps_what_was_judged_when_the_cases_grow():
    def logs(count):
        return [Case(f"ticket {n}", meta={"output": "tech"}) for n in range(count)]

    page = Page(review(logs(30), sample=20))
    for _ in range(10):
        page.verdict.value = True
        page["Next"].click()
    again = Page(review(logs(300), sample=20))
    assert "11 of 20, with 10 noted" in again.html
    again["Export CSV"].click()
    assert len(load_cases("notes.csv")) == 10

    fewer = Page(review([case for case in logs(30) if case.id != load_notes("notes.jsonl")[0].id]))
    fewer["Export CSV"].click()
    assert "Not in them: 1 note of yours" in fewer.html


def test_any_item_can_be_reached_by_its_number_its_words_or_its_note():
    page = Page(review([Case(f"ticket {word}") for word in ("red", "green", "blue")]))
    finder = next(part for part in page.parts() if "words to find" in getattr(part, "placeholder", ""))
    page["Note"].value = "too polite"
    for finder.value, shown in [
        ("3", "3 of 3"),
        ("GREEN", "2 of 3"),
        ("polite", "1 of 3"),
        ("pink", "Nothing"),
    ]:
        page["Go"].click()
        assert shown in page.html
    page["Next with no note"].click()
    assert "2 of 3" in page.html


def test_notes_from_a_newer_looplab_are_refused(write):
    with pytest.raises(LooplabError, match="newer"):
        load_notes(write("notes.jsonl", '{"notes_format": 3}'))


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
    assert "Not saved" in page.html
    Path("folder").unlink()
    page.verdict.value = True
    assert [(note.note, note.passed) for note in load_notes("folder/notes.jsonl")] == [("lost?", True)]


def test_a_lone_step_is_shown_unless_it_only_repeats_the_output():
    def card(span):
        return Page(review([Case("a", meta={"output": "Done"}, log=Log((span,)))])).html

    assert "cancel_order" in card(Span("tool", "cancel_order"))
    assert "a part of type hologram" in card(gap("a part of type hologram"))
    assert card(Span("model", "m", reply=Reply({"role": "assistant", "content": "Done"}))).count("Done") == 1


def test_a_turn_shows_its_tool_calls_beside_its_text():
    call = {"id": "1", "function": {"name": "cancel_order", "arguments": "{}"}}
    chat = [{"role": "assistant", "content": "One moment.", "tool_calls": [call]}, *CHAT[:1]]
    shown = Page(review([Case(chat)])).html
    assert "One moment." in shown and "cancel_order" in shown


def test_one_tag_may_be_given_without_a_list():
    assert Page(review([Case("a")], tags="too long"))["too long"]


def test_a_run_on_sealed_cases_cannot_be_reviewed():
    with pytest.raises(LooplabError, match="sealed cases, so it gives totals and never a case"):
        review(evaluate(str, seal([Case(number, "no") for number in range(30)])))


def turn(number, asked, reply, parent=None):
    return Span("agent", "orders", arguments={"input": asked}, result=reply, number=number, parent=parent)


@pytest.mark.parametrize("passes_history", [False, True])
def test_a_conversation_is_shown_found_and_exported_whole(passes_history):
    chat = [
        {"role": "user", "content": "Check order 7."},
        {"role": "assistant", "content": "It is packed."},
        {"role": "user", "content": "Then cancel it."},
    ]
    second = chat if passes_history else "Then cancel it."
    trace = (turn(0, "Check order 7.", "It is packed."), turn(1, second, "Cancelled."))
    page = Page(review([Case("Hi"), Case("Check order 7.", meta={"output": "Cancelled."}, log=Log(trace))]))
    finder = next(part for part in page.parts() if "words to find" in getattr(part, "placeholder", ""))
    finder.value = "then cancel"
    finder._handle_custom_msg({"event": "submit"}, [])  # As the browser reports Enter.
    assert "2 of 2" in page.html
    assert page.html.index("Then cancel it.") < page.html.index("Cancelled.")
    page.verdict.value = True
    page["Export CSV"].click()
    assert [(case.input, case.expected) for case in load_cases("notes-cases.csv")] == [(chat, "Cancelled.")]
    assert load_cases("notes.csv")[0].input == chat


def test_an_agent_that_another_consults_twice_is_not_a_conversation():
    trace = (turn(0, "Look up A.", "a"), turn(1, "Look up B.", "b"))
    page = Page(review([Case("Compare A and B.", meta={"output": "b"}, log=Log(trace))]))
    page.verdict.value = True
    page["Export CSV"].click()
    assert load_cases("notes-cases.csv")[0].input == "Compare A and B."


def test_a_tags_key_is_shown_and_keeps_its_meaning_when_a_tag_is_added():
    page = Page(review([Case("a"), Case("b"), Case("c")]))
    for new in ("wrong team", "angry"):
        page["Tags"].value = new
        page["Next"].click()
    assert [page[name].description for name in ("wrong team", "angry")] == ["1 · wrong team", "2 · angry"]
    page["Keys"].value = "1"
    assert page["Tags"].value == "wrong team"
