"""Sets laid out as other tools and well-known benchmarks write them. Every row here is invented."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from looplab import LooplabError, evaluate, load_cases, scorers

Q, A = "When does the ferry leave?", "At dawn"
PASSAGE = "The ferry leaves at dawn."
FLOATS = "Which floats?"
OPTIONS = ["anchor", "buoy", "chain", "brick"]
LETTERED = "Which floats?\n\nA. anchor\nB. buoy\nC. chain\nD. brick"


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def pairs(cases):
    return [(case.input, case.expected) for case in cases]


CALLS = [{"id": "1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}]
LAYOUTS = {
    "ragas, oldest": (
        {"question": Q, "answer": "At noon", "contexts": [PASSAGE], "ground_truths": [A]},
        (Q, A),
    ),
    "ragas, two truths": ({"question": Q, "answer": "No", "ground_truths": [A, "Early"]}, (Q, [A, "Early"])),
    "ragas, old": ({"question": Q, "answer": "At noon", "contexts": [PASSAGE], "ground_truth": A}, (Q, A)),
    "an answer beside the truth": ({"question": Q, "answer": "At noon", "ground_truth_answer": A}, (Q, A)),
    "ragas, no truth": ({"question": Q, "answer": "At noon", "contexts": [PASSAGE]}, (Q, None)),
    "ragas, new": (
        {"user_input": Q, "retrieved_contexts": [PASSAGE], "response": "At noon", "reference": A},
        (Q, A),
    ),
    "ragas, a chat": ({"user_input": [{"content": Q, "type": "human"}], "reference": A}, ([user(Q)], A)),
    "DeepEval": (
        {"input": Q, "actual_output": "At noon", "expected_output": A, "context": [PASSAGE]},
        (Q, A),
    ),
    "DeepEval, a scenario": ({"scenario": Q, "turns": [user("Hi")], "expected_outcome": A}, (Q, A)),
    "LangSmith": ({"inputs": {"query": Q}, "outputs": {"response": A}, "metadata": {"split": "a"}}, (Q, A)),
    "LangSmith, several parts": (
        {"inputs": {"question": Q, "port": "North"}, "outputs": {"answer": A, "sources": ["a.md"]}},
        ({"question": Q, "port": "North"}, A),
    ),
    "LangSmith, a chat": (
        {
            "inputs": {"input": [{"type": "human", "data": {"content": Q}}]},
            "outputs": {"output": {"type": "ai", "data": {"content": A}}},
        },
        ([user(Q)], A),
    ),
    "LangSmith, columns": ({"input_topic": Q, "output_answer": A}, (Q, A)),
    "LangSmith, results": ({"inputs.q": Q, "outputs.answer": "At noon", "reference.answer": A}, (Q, A)),
    "LangSmith, runs": ({"inputs": {"q": Q}, "outputs": {"answer": "At noon"}, "run_type": "llm"}, (Q, None)),
    "OpenAI": ({"messages": [user(Q), assistant(A)]}, ([user(Q)], A)),
    "OpenAI, weights": (
        {"messages": [user("Hi"), assistant("Yes?") | {"weight": 0}, user(Q), assistant(A) | {"weight": 1}]},
        ([user("Hi"), assistant("Yes?"), user(Q)], A),
    ),
    "OpenAI, a call": (
        {"messages": [user(Q), {"role": "assistant", "tool_calls": CALLS}]},
        ([user(Q)], CALLS),
    ),
    "OpenAI, parts": ({"messages": [user(Q), assistant([{"type": "text", "text": A}])]}, ([user(Q)], A)),
    "OpenAI, completion": ({"prompt": Q, "completion": A}, (Q, A)),
    "OpenAI, preference": (
        {
            "input": {"messages": [user(Q)], "tools": []},
            "preferred_output": [assistant(A)],
            "non_preferred_output": [assistant("At noon")],
        },
        ({"messages": [user(Q)], "tools": []}, A),
    ),
    "a chat with its prompt": (
        {"prompt": Q, "prompt_id": "a", "messages": [user(Q), assistant(A)], "category": "Open QA"},
        ([user(Q)], A),
    ),
    "a labelled chat": (
        {"messages": [user(Q), assistant(A)], "label": "ok"},
        ([user(Q), assistant(A)], "ok"),
    ),
    "ShareGPT": (
        {"conversations": [{"from": "human", "value": Q}, {"from": "gpt", "value": A}]},
        ([user(Q)], A),
    ),
    "BFCL": ({"question": [[user(Q)], [user("And?")]], "function": []}, ([user(Q), user("And?")], None)),
    "MT-Bench": (
        {"question_id": 1, "category": "travel", "turns": [Q, "And?"]},
        ([user(Q), user("And?")], None),
    ),
    "MT-Bench, references": (
        {"prompt_id": 1, "category": "travel", "prompt": ["Hi", Q], "reference": ["Hello", A]},
        ([user("Hi"), user(Q)], A),
    ),
    "Alpaca": ({"instruction": Q, "input": "", "output": A, "text": f"{Q} {A}"}, (Q, A)),
    "Alpaca, an input": ({"instruction": Q, "input": PASSAGE, "output": A}, (f"{Q}\n\n{PASSAGE}", A)),
    "AlpacaEval": ({"instruction": Q, "output": "At noon", "generator": "a-model"}, (Q, None)),
    "Dolly": ({"instruction": Q, "context": "", "response": A, "category": "open_qa"}, (Q, A)),
    "SQuAD, flat": (
        {"context": PASSAGE, "question": Q, "answers": {"text": [A, A], "answer_start": [17, 17]}},
        (f"{PASSAGE}\n\n{Q}", A),
    ),
    "SQuAD, no answer": (
        {"context": PASSAGE, "question": Q, "answers": {"text": [], "answer_start": []}},
        (f"{PASSAGE}\n\n{Q}", None),
    ),
    "GSM8K": ({"question": Q, "answer": "3 * 400 = <<3*400=1200>>1200\n#### 1,200"}, (Q, "1200")),
    "TruthfulQA": (
        {"Category": "Travel", "Question": Q, "Best Answer": A, "Correct Answers": f"{A}; Early"},
        (Q, A),
    ),
    "MMLU": ({"question": FLOATS, "subject": "boats", "choices": OPTIONS, "answer": 1}, (LETTERED, "B")),
    "MMLU, columns": (
        {"input": FLOATS, **dict(zip("ABCD", OPTIONS, strict=True)), "target": "b"},
        (LETTERED, "B"),
    ),
    "MMLU-Pro": (
        {"question": FLOATS, "options": OPTIONS, "answer": "B", "answer_index": 1, "category": "boats"},
        (LETTERED, "B"),
    ),
    "ARC": (
        {"question": FLOATS, "choices": {"text": OPTIONS, "label": list("1234")}, "answerKey": "2"},
        (LETTERED, "B"),
    ),
    "options, as objects": (
        {
            "question_stem": FLOATS,
            "choices": [{"label": label, "text": text} for label, text in zip("ABCD", OPTIONS, strict=True)],
            "answer": "B",
        },
        (LETTERED, "B"),
    ),
    "options, the text as answer": (
        {"question": FLOATS, "options": OPTIONS, "answer": "Buoy"},
        (LETTERED, "B"),
    ),
    "options, lettered": (
        {"question": FLOATS, "options": ["A) anchor", "B) buoy", "C) chain", "D) brick"], "correct": "B"},
        (LETTERED, "B"),
    ),
    "options, in the question": ({"question": LETTERED, "choices": OPTIONS, "answer": "B"}, (LETTERED, "B")),
    "TriviaQA": ({"question": Q, "answer": {"value": A, "aliases": [A, "Early"]}}, (Q, [A, "Early"])),
    # These only look like one of the layouts above.
    "a stored output": ({"input": Q, "output": "At noon"}, (Q, None)),
    "a classifier's output": ({"instruction": Q, "category": "times", "output": "times"}, (Q, "times")),
    "a document": ({"question": Q, "context": PASSAGE, "answer": A}, (Q, A)),
    "features": ({"text": Q, "a": "tall", "b": "red", "team": "travel"}, (Q, "travel")),
    "settings": ({"text": Q, "options": ["fast", "dry"], "team": "travel"}, (Q, "travel")),
    "a log": ({"prompt": Q, "input_tokens": 5, "output_tokens": 2}, (Q, None)),
    "objects": ({"inputs": {"q": Q}, "outputs": {"a": "At noon"}, "expected": A}, ({"q": Q}, A)),
    "a classifier's labels": ({"text": Q, "options": ["travel", "food"], "team": "travel"}, (Q, "travel")),
    "two versions": ({"text": Q, "a": "Short", "b": "Long", "label": "b"}, (Q, "b")),
    "a note for staff": ({"instruction": "Be kind", "input": Q, "expected": A}, (Q, A)),
    "progress": ({"text": Q, "completion": "80%"}, (Q, None)),
    "a pick": ({"text": Q, "chosen": "yes", "category": "travel"}, (Q, "travel")),
    "a document's parts": ({"text": Q, "paragraphs": [{"n": 1}, {"n": 2}], "label": "ok"}, (Q, "ok")),
    "variables": ({"input": Q, "vars": {"port": "North"}, "expected": A}, (Q, A)),
    "a heading": ({"input": Q, "expected": "Step\n#### 1"}, (Q, "Step\n#### 1")),
    "a count of turns": ({"text": Q, "turns": 3, "category": "travel"}, (Q, "travel")),
}


def as_arrays(value):
    """As pandas holds what it read from Parquet."""
    if isinstance(value, dict):
        return {key: as_arrays(item) for key, item in value.items()}
    if isinstance(value, list):
        array = np.empty(len(value), dtype=object)
        for at, item in enumerate(value):
            array[at] = as_arrays(item)
        return array
    return value


SAVERS = {
    "a.jsonl": lambda record, path: path.write_text(lines(record)),
    "a.yaml": lambda record, path: path.write_text(f"- {json.dumps(record)}"),
    "lists.csv": lambda record, path: pd.DataFrame([record]).to_csv(path),
    "arrays.csv": lambda record, path: pd.DataFrame([as_arrays(record)]).to_csv(path, index=False, sep=";"),
}
OBJECTS_AS_INPUT = ("OpenAI, preference", "objects")  # A CSV's cell stays text.


@pytest.mark.parametrize(
    ("layout", "name"),
    [
        (layout, name)
        for layout in LAYOUTS
        for name in SAVERS
        if layout not in OBJECTS_AS_INPUT or ".csv" not in name
    ],
)
def test_a_known_layout_needs_no_option_however_it_was_saved(tmp_path, layout, name):
    record, pair = LAYOUTS[layout]
    SAVERS[name](record, tmp_path / name)
    assert pairs(load_cases(tmp_path / name)) == [pair]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_known_layout_needs_no_option_in_a_data_frame(layout):
    record, pair = LAYOUTS[layout]
    assert pairs(load_cases(pd.DataFrame([as_arrays(record)]))) == [pair]


@pytest.mark.parametrize(
    ("layout", "output", "stored", "pair"),
    [
        ("ragas, oldest", "answer", "At noon", (Q, A)),
        ("OpenAI", "last_reply", A, ([user(Q)], None)),
        ("OpenAI, completion", "completion", A, (Q, None)),
        ("Alpaca", "output", A, (Q, None)),
        ("LangSmith", "outputs.response", A, (Q, None)),
        ("LangSmith", "outputs", {"response": A}, (Q, None)),
        ("LangSmith, columns", "output_answer", A, (Q, None)),
    ],
)
def test_a_stored_output_is_neither_input_nor_expected(write, layout, output, stored, pair):
    cases = load_cases(write("a.jsonl", lines(LAYOUTS[layout][0])), output=output)
    assert (pairs(cases), cases[0].meta[output]) == ([pair], stored)


@pytest.mark.parametrize(
    ("layout", "options", "pair"),
    [
        ("ragas, no truth", {"expected": "answer"}, (Q, "At noon")),
        ("OpenAI", {"expected": ""}, ([user(Q), assistant(A)], None)),
        ("SQuAD, flat", {"input": "question"}, (Q, A)),
        ("SQuAD, flat", {"input": "question", "expected": "answers.answer_start.-1"}, (Q, 17)),
        ("Alpaca, an input", {"input": "input"}, (PASSAGE, A)),
        ("LangSmith", {"expected": "outputs"}, ({"query": Q}, {"response": A})),
        ("LangSmith", {"input": "inputs"}, ({"query": Q}, A)),
        (
            "LangSmith, several parts",
            {"input": "Inputs.Port", "expected": "outputs.sources"},
            ("North", ["a.md"]),
        ),
        ("GSM8K", {"expected": "answer"}, (Q, LAYOUTS["GSM8K"][0]["answer"])),
    ],
)
def test_an_option_overrules_a_layout(write, layout, options, pair):
    assert pairs(load_cases(write("a.jsonl", lines(LAYOUTS[layout][0])), **options)) == [pair]


@pytest.mark.parametrize(
    ("layout", "note"),
    [
        ("OpenAI", "If the file is a log"),
        ("Alpaca", "--output"),
        ("ragas, no truth", "'answer' is the system's"),
    ],
)
def test_a_choice_that_a_log_would_make_wrong_is_noted(write, layout, note):
    assert note in " ".join(load_cases(write("a.jsonl", lines(LAYOUTS[layout][0]))).notes)


@pytest.mark.parametrize(
    ("name", "content", "message", "settled"),
    [
        ("a.csv", "question,category,sample answer\nq,c,a", "'category', 'sample answer'", "sample answer"),
        (
            "a.jsonl",
            lines({"messages": [user(Q), assistant(A)], "category": "c"}),
            "'last_reply'",
            "last_reply",
        ),
        ("a.csv", "question,A,B,C,D,answer\nq,w,x,y,z,2", "counted from 0 or counted from 1", "answer"),
        ("a.csv", "question,A,B,C,D,answer\nq,3,2,1,0,0", "text or counted from 0", "answer"),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(write, name, content, message, settled):
    with pytest.raises(LooplabError, match=f"{message}.*--expected"):
        load_cases(path := write(name, content))
    assert load_cases(path, expected=settled)[0].expected


@pytest.mark.parametrize(
    ("header", "answers"),
    [
        ("", "BAD"),
        *product(
            ["Question,A,B,C,D,Answer\n", "prompt,option 1,option 2,option 3,option 4,label\n"],
            ["BAD", "103", "214"],
        ),
    ],
)
def test_mmlu_with_or_without_a_header(write, header, answers):
    rows = [f"{FLOATS},{','.join(OPTIONS)}", "Which is a header?,text,question,team,label", '"1, 2?",5,6,7,8']
    text = header + "".join(f"{row},{answer}\n" for row, answer in zip(rows, answers, strict=True))
    cases = load_cases(write("a.csv", text))
    assert (cases[0].input, [case.expected for case in cases]) == (LETTERED, list("BAD"))


def test_options_do_not_hide_a_missing_question(write):
    cases = load_cases(write("a.csv", "question,A,B,answer\nq,x,y,A\n,x,y,B"))
    assert "1 case has no input value; it is row 3." in cases.notes


def test_an_answer_that_is_no_option_is_kept_and_noted(write):
    cases = load_cases(write("a.csv", "question,A,B,C,answer\np,x,y,,A\nq,x,y,z,C\nr,x,y,z,E"))
    assert pairs(cases)[::2] == [("p\n\nA. x\nB. y", "A"), ("r\n\nA. x\nB. y\nC. z", "E")]
    assert "Answers that match no option: 1. The first is row 4." in cases.notes


@pytest.mark.parametrize(
    "form", [dict, lambda pairs: dict(zip(("choices", "labels"), zip(*pairs, strict=True), strict=True))]
)
def test_truthfulqas_true_option_does_not_always_come_first(write, form):
    targets = [[(f"true {n}", 1), *((f"false {n}{m}", 0) for m in "xyz")] for n in range(30)]
    cases = load_cases(
        write("a.jsonl", lines(*({"question": Q, "mc1_targets": form(one)} for one in targets)))
    )
    assert all(f"\n{case.expected}. true" in case.input for case in cases)
    assert {case.expected for case in cases} == set("ABCD")


def test_nested_squad_gives_a_case_for_each_question(write):
    questions = [
        {"id": "q1", "question": Q, "answers": [{"text": A, "answer_start": 1}, {"text": "dawn"}]},
        {"id": "q2", "question": "Why?", "answers": [], "plausible_answers": [{"text": "No"}]},
    ]
    squad = {
        "version": "2",
        "data": [{"title": "Ferry", "paragraphs": [{"context": PASSAGE, "qas": questions}]}],
    }
    first, second = load_cases(write("a.json", json.dumps(squad)))
    assert (first.id, first.input, first.expected) == ("q1", f"{PASSAGE}\n\n{Q}", [A, "dawn"])
    assert (second.expected, second.meta["title"], second.meta["context"]) == (None, "Ferry", PASSAGE)


def test_xquad_is_read_as_squad(public_data):
    from looplab import public_data as loaders

    cases = load_cases(public_data / "xquad/xquad.en.json", input="question")
    assert [(case.id, *pair) for case, pair in zip(cases, pairs(cases), strict=True)] == [
        (case.id, case.input, case.expected) for case in loaders.xquad()
    ]


def test_gsm8k_is_scored_on_its_final_number(write):
    cases = load_cases(write("a.jsonl", lines(LAYOUTS["GSM8K"][0])))
    assert evaluate(lambda _: "It is 1,200.", cases, scorers=[scorers.number]).passed == 1


def test_every_column_option_takes_a_path_also_into_a_cell(write):
    record = {"item": {"q": Q, "key": 7}, "gold.answer": A, "sample": {"choices": [{"text": A}]}}
    pd.DataFrame([record]).to_csv(table := write("a.csv", ""))
    for path in (table, write("a.jsonl", lines(record))):
        cases = load_cases(
            path, input="item.q", id="item.key", expected="gold.answer", output="sample.choices.0.text"
        )
        assert (cases[0].id, pairs(cases)) == ("7", [(Q, A)])
        assert evaluate(None, cases, output="sample.choices.0.text").passed == 1
    turns = lines(*({"at": {"chat": 1}, "role": "user", "body": {"text": text}} for text in (Q, "And?")))
    [case] = load_cases(write("b.jsonl", turns), conversation="at.chat", input="body.text")
    assert case.input == [user(Q), user("And?")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expected": "input.gold"}, "lies inside the input.*--input"),
        (
            {"input": "input.text"},
            "no row has 'text' on the path 'input.text'. The names there are 'q', 'gold'",
        ),
        ({"input": "inptu.q"}, "no column 'inptu.q'"),
    ],
)
def test_a_path_that_leads_nowhere_or_leaks_is_refused(write, options, message):
    with pytest.raises(LooplabError, match=message):
        load_cases(write("a.jsonl", lines({"input": {"q": Q, "gold": A}})), **options)


@pytest.mark.parametrize(
    ("choices", "answers", "readings"),
    [
        ([1, 2, 3, 4], [2], "an option's text or counted from 0"),
        ([1, 2, 3, 4], ["2", "3"], "an option's text or counted from 0"),
        (OPTIONS, [1, 2, 3], "counted from 0 or counted from 1"),
        (["B", "A", "O"], ["A"], "an option's label or an option's text"),
    ],
)
@pytest.mark.parametrize("column", ["choices", "options"])
def test_answers_that_fit_two_readings_are_asked_about(write, column, choices, answers, readings):
    path = write("a.jsonl", lines(*({"question": Q, column: choices, "answer": one} for one in answers)))
    with pytest.raises(LooplabError, match=f"{readings}.*Which is meant"):
        load_cases(path)
    assert [case.expected for case in load_cases(path, expected="answer")] == answers


@pytest.mark.parametrize(("answers", "letters"), [([0, 2], "AC"), ([4, 2], "DB")])
def test_one_answer_can_settle_where_the_counting_starts(write, answers, letters):
    path = write("a.jsonl", lines(*({"question": Q, "choices": OPTIONS, "answer": one} for one in answers)))
    assert [case.expected for case in load_cases(path)] == list(letters)


@pytest.mark.parametrize("priorities", ["12", "04", "AB"])
@pytest.mark.parametrize("name", ["tickets.csv", "tickets_test.csv"])
def test_six_columns_with_no_header_are_not_mmlu(write, name, priorities):
    rows = ["I was charged twice,question,email,open,plus", "Where is it?,shipping,chat,open,free"]
    text = "".join(f"{row},{priority}\n" for row, priority in zip(rows, priorities, strict=True))
    with pytest.raises(LooplabError, match="it has no header"):
        load_cases(write(name, text))


def test_mmlus_own_files_are_known_by_name(write):
    path = write("high_school_physics_test.csv", f"It floats:,{','.join(OPTIONS)},B\n")
    assert pairs(load_cases(path)) == [(LETTERED.replace(FLOATS, "It floats:"), "B")]
