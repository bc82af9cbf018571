"""Each public data set as cases."""

import csv
import json
from collections.abc import Collection
from itertools import product
from pathlib import Path
from typing import Any

from looplab.cases.load import load_cases
from looplab.cases.public.download import fetch
from looplab.datatypes import Case, LooplabError, with_unique_ids

LLMBAR_FOLDERS = {"natural": "Natural", "adversarial": "Adversarial/Manual"}
LLMBAR_JUDGES = ("GPT-4", "ChatGPT")


def banking77(split: str) -> list[Case]:
    """Banking questions and their intents: 10,003 for "train" and 3,080 for "test"."""
    return load_cases(fetch("banking77", f"{_one_of(split, ('train', 'test'))}.csv"))


def nq301() -> list[Case]:
    """1,490 answers to questions. The expected value is whether people accepted the answer.

    The input has `question`, `answer` and `references`. `meta` has the first two people's own
    verdicts as `people`, and the stored verdicts `bem` and `gpt-4`; a missing verdict is None.
    """
    # The files' ids mean different things, and a spreadsheet has respelled a few answers.
    bem, gpt4 = _nq301_rows("BEM"), _nq301_rows("gpt-4")
    references = {row["Question"]: [gold.strip() for gold in row["Gold answers"].split("|")] for row in bem}
    stored = {
        judge: {(row["Question"], row["Model answer"]): _yes(row["Acceptable?"]) for row in rows}
        for judge, rows in (("bem", bem), ("gpt-4", gpt4))
    }
    cases = []
    for row in _nq301_rows("human"):
        question, answer = row["Question"], row["Model answer"]
        meta: dict[str, Any] = {judge: verdicts.get((question, answer)) for judge, verdicts in stored.items()}
        meta["people"] = [_yes(row["annotator1"]), _yes(row["annotator2"])]
        graded = {"question": question, "answer": answer, "references": references[question]}
        cases.append(Case(graded, _yes(row["Acceptable?"]), meta=meta))
    return with_unique_ids(cases)


def q2() -> list[Case]:
    """600 chatbot replies. The expected value is whether people found the reply true to its source.

    The input has `message`, `response` and `document`. `meta` has the conversation's `topic`.
    """
    cases = []
    for bot, label in product(("dodeca", "memnet"), ("consistent", "inconsistent")):
        with fetch("q2", f"{bot}_{label}.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                turn = {"message": row["message"], "response": row["response"], "document": row["knowledge"]}
                cases.append(Case(turn, label == "consistent", meta={"topic": row["topic"]}))
    return with_unique_ids(cases)


def xquad(language: str = "en") -> list[Case]:
    """1,190 questions and answers. `meta` has the `article`, and the answering `paragraph`'s number."""
    return [
        Case(
            item["question"],
            item["answers"][0]["text"],
            id=item["id"],
            meta={"article": title, "paragraph": number},
        )
        for number, (title, paragraph) in enumerate(_xquad_paragraphs(language))
        for item in paragraph["qas"]
    ]


def xquad_paragraphs(language: str = "en") -> list[str]:
    """The 240 paragraphs that XQuAD's questions are about."""
    return [paragraph["context"] for _, paragraph in _xquad_paragraphs(language)]


def llmbar(subset: str = "natural") -> list[Case]:
    """Instructions with two answers each. The expected value is the better answer, 1 or 2.

    `meta` has each stored judge's picks, as [in the given order, with the answers swapped].
    """
    folder = LLMBAR_FOLDERS[_one_of(subset, LLMBAR_FOLDERS)]
    files = [_json("llmbar", f"{folder}/evaluators/{judge}/Vanilla/result.json") for judge in LLMBAR_JUDGES]
    cases = []
    for items in zip(*files, strict=True):
        meta = {judge.lower(): _picks(item) for judge, item in zip(LLMBAR_JUDGES, items, strict=True)}
        pair = {"instruction": items[0]["input"], "answers": [items[0]["output_1"], items[0]["output_2"]]}
        cases.append(Case(pair, items[0]["label"], meta=meta))
    return with_unique_ids(cases)


def tau_bench_file() -> Path:
    """200 conversations of GPT-4o as an airline's agent, 4 on each of 50 tasks, for `load_traces`.

    The messages are in `traj`. `task_id` names the task, and `reward` is 1 for a success.
    """
    return fetch("tau-bench", "gpt-4o-airline.json")


def _picks(item: dict[str, Any]) -> list[int | None]:
    winners = [item["results"][0][f"swap = {swapped}"]["winner"] for swapped in (False, True)]
    return [int(winner) if winner in ("1", "2") else None for winner in winners]


def _xquad_paragraphs(language: str) -> list[tuple[str, dict[str, Any]]]:
    articles = _json("xquad", f"xquad.{_one_of(language, ('en', 'zh'))}.json")["data"]
    return [(article["title"], paragraph) for article in articles for paragraph in article["paragraphs"]]


def _nq301_rows(judge: str) -> list[dict[str, str]]:
    with fetch("nq301", f"NQ301_{judge}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _yes(verdict: str) -> bool | None:
    return {"Yes": True, "No": False}.get(verdict)


def _json(dataset: str, file: str) -> Any:
    return json.loads(fetch(dataset, file).read_bytes())


def _one_of(choice: str, choices: Collection[str]) -> str:
    if choice not in choices:
        raise LooplabError(f"Choose {' or '.join(map(repr, choices))}, not {choice!r}.")
    return choice
