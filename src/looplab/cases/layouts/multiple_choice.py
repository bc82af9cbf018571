"""Multiple choice, as in MMLU and ARC: the options join the question, and the answer becomes a letter."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from string import ascii_uppercase as LETTERS
from typing import Any

from looplab.cases.cells import data_in, is_list_of_objects
from looplab.cases.columns import Columns, column_for, find_column, how_to_name, is_topic
from looplab.cases.table import Line, Table, count_filled
from looplab.datatypes import LooplabError, as_text, column_key, content_id, tidy

Options = dict[str, str]  # Each option's text, by the label that the file gives it.

LABEL, TEXT, FROM_0, FROM_1 = "an option's label", "an option's text", "counted from 0", "counted from 1"
_QUESTION_KEYS = ("question", "questionstem", "ctx")
_RARER_ANSWER_NAMES = ("correct", "correct_choice", "answer_index", "answer_idx")
# These sets are known to count their options from 0: MMLU on Hugging Face, and HellaSwag.
_COUNT_FROM_0 = ({"question", "subject", "choices", "answer"}, {"ctx", "endings", "label"})
_MMLU_HEADER = ["question", "A", "B", "C", "D", "answer"]
_MMLU_FILE = """(
    abstract_algebra | anatomy | astronomy | business_ethics | clinical_knowledge | computer_security
  | conceptual_physics | econometrics | electrical_engineering | elementary_mathematics | formal_logic
  | global_facts | human_aging | human_sexuality | international_law | jurisprudence | logical_fallacies
  | machine_learning | management | marketing | medical_genetics | miscellaneous | moral_disputes
  | moral_scenarios | nutrition | philosophy | prehistory | public_relations | security_studies
  | sociology | us_foreign_policy | virology | world_religions | (college | high_school | professional)_\\w+
)_(dev | val | test)\\.csv"""


def with_mmlu_header(lines: list[Line], file_name: str, notes: list[str]) -> list[Line]:
    """Adds the header that MMLU's own files lack.

    Six columns that end in a letter could also be tickets with a priority. So the file must have the
    name of one of MMLU's, or each row must start with a question.
    """
    rows = [line.cells for line in lines if count_filled(line.cells)]
    answers = {"".join(cells[5:]).strip() for cells in rows}
    if not answers <= set("ABCDabcd01234"):
        return lines
    is_quiz = re.match(_MMLU_FILE, file_name, re.VERBOSE) or all("?" in cells[0] for cells in rows)
    if not (is_quiz and answers <= set("ABCD")):
        raise LooplabError(
            "it has no header, so add a first row that names the columns. "
            f"If it is multiple choice, as in MMLU, that row is {','.join(_MMLU_HEADER)}."
        )
    notes.append("It has no header. Read it as MMLU: a question, four options and the answer.")
    return [Line("the header", _MMLU_HEADER), *lines]


def multiple_choice(table: Table, wanted: Columns) -> Columns | None:
    """A question, its options in a list or in columns, and perhaps an answer that picks one of them."""
    if "mc1_targets" in table.header and not find_column(table.header, "choices", "answer", "best_answer"):
        _spread_truthfulqa_targets(table)
    options, option_columns = _options(table, wanted)
    question = column_for("input", wanted, table.header) if any(options) else None
    if not question or not all(isinstance(cell, str) for cell in table.column(question)):
        return None
    # Elsewhere, `options` may be a classifier's labels, and columns `a` and `b` two versions of a text.
    is_question = column_key(question) in _QUESTION_KEYS
    if not is_question and len(option_columns) == 2:
        return None

    answer = column_for("expected", wanted, table.header)
    if wanted.expected is None and (not answer or is_topic(answer)):
        answer = find_column(table.header, *_RARER_ANSWER_NAMES) or answer
    reading, letters = _letters(table, answer, options, wanted) if answer else (None, [])
    has_quiz_header = len(option_columns) > 3 or (is_question and find_column(option_columns, "choices"))
    if not has_quiz_header and (reading is None or (reading == TEXT and not is_question)):
        return None

    table.set_column(question, map(_with_options, table.column(question), options))
    table.notes.append("The options follow each question, as A, B and so on.")
    if not (answer and letters):
        return replace(wanted, expected="") if wanted.expected is None and is_topic(answer) else wanted
    unmatched = []
    for (place, values), letter in zip(table.rows, letters, strict=True):
        if letter:
            values[answer] = letter
        elif as_text(values.get(answer)).strip():
            unmatched.append(place)
    if unmatched:
        table.notes.append(f"Answers that match no option: {len(unmatched)}. The first is {unmatched[0]}.")
    return replace(wanted, expected=answer)


def _spread_truthfulqa_targets(table: Table) -> None:
    """TruthfulQA always lists the true option first, so they are put in an order that tells nothing."""
    choices, answers = [], []
    for targets in map(data_in, table.column("mc1_targets")):
        if not isinstance(targets, dict):
            return
        if all(isinstance(targets.get(key), list) for key in ("choices", "labels")):
            targets = dict(zip(map(as_text, targets["choices"]), targets["labels"], strict=False))
        texts = sorted(filter(str.strip, targets), key=lambda text: content_id([text, *targets]))
        choices.append(texts)
        answers.append(_first_letter(targets[text] for text in texts))
    table.set_column("choices", choices)
    table.set_column("answer", answers)


def _first_letter(is_right: Iterable[Any]) -> str | None:
    return next((letter for letter, right in zip(LETTERS, is_right, strict=False) if right), None)


def _options(table: Table, wanted: Columns) -> tuple[list[Options], list[str]]:
    """Each row's options, and the columns that they came from."""
    free = {column_key(column): column for column in table.header if wanted.is_free(column)}
    if column := find_column(free.values(), "choices", "options", "endings"):
        return [_labelled(data_in(cell)) for cell in table.column(column)], [column]
    for prefix in ("", "option", "choice"):
        for labels in (LETTERS.lower(), "123456789" if prefix else ""):
            columns = [free[key] for key in takewhile(free.__contains__, (prefix + one for one in labels))]
            if len(columns) > 1:
                return [_labelled([row.values.get(name) for name in columns]) for row in table.rows], columns
    return [], []


def _labelled(cell: Any) -> Options:
    """The options in a list of texts, or in the two forms that ARC has. Any other cell has none."""
    if is_list_of_objects(cell, "label", "text"):
        cell = {as_text(one["label"]): one["text"] for one in cell}
    elif isinstance(cell, dict) and all(isinstance(cell.get(key), list) for key in ("label", "text")):
        cell = dict(zip(map(as_text, cell["label"]), cell["text"], strict=False))
    elif isinstance(cell, list) and len(cell) <= len(LETTERS):
        cell = dict(zip(LETTERS, cell, strict=False))
    if not isinstance(cell, dict) or len(cell) > len(LETTERS) or any(len(label) != 1 for label in cell):
        return {}
    if any(isinstance(text, dict | list) for text in cell.values()):
        return {}  # A provider's reply has `choices` too.
    options = {label: as_text(text).strip() for label, text in cell.items()}
    if all(re.match(rf"\(?{re.escape(label)}[.):] ", text) for label, text in options.items()):
        # Each text repeats its label, as in "A) anchor".
        return {label: text.partition(" ")[2].strip() for label, text in options.items()}
    return options


def _with_options(question: str, options: Options) -> str:
    patterns = [rf"\b{re.escape(label)}[.):]\s*{re.escape(text)}" for label, text in options.items() if text]
    if not question.strip() or all(re.search(pattern, question) for pattern in patterns):
        return question
    lines = [f"{letter}. {text}" for letter, text in zip(LETTERS, options.values(), strict=False) if text]
    return "\n".join([question.strip(), "", *lines])


def _letters(
    table: Table, column: str, options: list[Options], wanted: Columns
) -> tuple[str | None, list[str | None]]:
    """The way of reading the answers that fits the most rows, and each answer's letter by that reading.

    A reading must fit over half of the rows. Where two fit as well and disagree, the user is asked.
    """
    answers = [tidy(as_text(cell)) for cell in table.column(column)]
    readings = {
        LABEL: _matched([answer.strip("().") for answer in answers], options),
        TEXT: _matched(answers, [each.values() for each in options]),
        FROM_0: _matched(answers, [range(len(each)) for each in options]),
        FROM_1: _matched(answers, [range(1, len(each) + 1) for each in options]),
    }
    fits = {name: sum(map(bool, letters)) for name, letters in readings.items()}
    best = [name for name in readings if fits[name] == max(fits.values())]
    if 2 * fits[best[0]] <= sum(map(bool, answers)):
        return None, []
    if LABEL in best:  # Where the file labels its options 1, 2 and 3, nothing is counted.
        best = [name for name in best if name in (LABEL, TEXT)]
    elif FROM_0 in best and any(header <= set(table.header) for header in _COUNT_FROM_0):
        best = [name for name in best if name != FROM_1]
    if all(readings[name] == readings[best[0]] for name in best):
        return best[0], readings[best[0]]
    if wanted.expected is None:
        raise LooplabError(
            f"the answers in {column!r} could be {' or '.join(best)}. Which is meant? Write each as its "
            f"option's letter or, to keep them as they are, name the column with {how_to_name('expected')}."
        )
    return None, []


def _matched(answers: list[str], candidates: Sequence[Iterable[Any]]) -> list[str | None]:
    """For each answer, the letter of the first of its row's candidates that it equals."""
    return [
        _first_letter(answer and answer == tidy(str(candidate)) for candidate in row)
        for answer, row in zip(answers, candidates, strict=True)
    ]
