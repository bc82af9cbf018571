"""Labelling with a colleague."""

import json

import pytest
from reviewing import Page

from looplab import Case, LooplabError, agreement, load_notes, load_traces, review

PASSAGE = "The warranty runs for two years. " * 10 + "It ends here."
CASES = [Case(f"q{n}", "two", meta={"output": f"a{n}", "passage": PASSAGE}) for n in range(4)]


def label(by, keys):
    page = Page(review(CASES, by=by))
    page["Keys"].value = keys[:1]
    page["Keys"].value = keys  # Quick typing reaches Python several keys at a time.
    return page


def test_two_people_label_by_keys_and_then_read_where_they_differ():
    assert PASSAGE in label("first", "ppfp").html
    label("second", "pff")
    found = agreement(load_notes("notes.jsonl", by="first"), load_notes("notes.jsonl", by="second"))
    assert repr(found).startswith("first and second agree on 67% of 3 outputs")
    assert "Only first passes 1, and only second 0" in repr(found) and "Left out: 1 output" in repr(found)

    page = Page(review(found, by="both"))
    assert "1 of 1" in page.html and "q1" in page.html and ">second<" in page.html
    page["Keys"].value = "f"
    assert [(note.by, note.passed) for note in load_notes("notes.jsonl") if note.input == "q1"] == [
        ("first", True),
        ("second", False),
        ("both", False),
    ]


def test_a_key_counts_once_wherever_it_is_typed():
    page = label("first", "jj")
    for value, place in [("jkj", 2), ("jk", 2), ("", 2), ("J", 3)]:
        page["Keys"].value = value
        assert f"{place} of 4" in page.html


def test_notes_that_mix_people_are_refused():
    label("first", "p")
    label("second", "f")
    with pytest.raises(LooplabError, match="several people"):
        agreement(load_notes("notes.jsonl"), load_notes("notes.jsonl"))
    with pytest.raises(LooplabError, match="no note by 'First'"):
        load_notes("notes.jsonl", by="First")


def test_a_log_is_read_with_its_steps(write):
    call = {"id": "1", "function": {"name": "find", "arguments": "{}"}}
    chat = [{"role": "user", "content": "Where?"}, {"role": "assistant", "tool_calls": [call]}]
    chat += [{"role": "tool", "tool_call_id": "1", "content": "Error: lost"}]
    assert "Error: lost" in Page(review(load_traces(write("log.json", json.dumps(chat))))).html
