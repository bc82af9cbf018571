"""Retrieval alone on XQuAD: is the first of 240 paragraphs the one that the question was written about?"""

from collections.abc import Callable, Sequence

from retrieval import SHARE, Scores, bm25, overlap, searcher

from looplab import Case, LooplabError, Run, evaluate, public_data, split_cases
from looplab.course import league_table, save_real_chart
from looplab.systems import Retriever


def score(name: str, find: Callable[[str], int], language: str) -> Run:
    parts = zip("AB", split_cases(public_data.xquad(language), test=0.7, by="article"), strict=True)
    cases = [
        Case(case.input, case.meta["paragraph"], id=case.id, meta={"part": part})
        for part, questions in parts
        for case in questions
    ]
    return evaluate(find, cases, name=name, save=False)


def by_hand(name: str, ranker: Callable[[Sequence[str]], Scores], language: str = "en") -> Run:
    paragraphs = public_data.xquad_paragraphs(language)
    search = searcher(paragraphs, ranker(paragraphs))
    return score(name, lambda question: paragraphs.index(search(question, 1)[0]), language)


def by_library(name: str, share: float, language: str = "en") -> Run:
    documents = {f"{number:03}": text for number, text in enumerate(public_data.xquad_paragraphs(language))}
    retriever = Retriever(documents, keyword_share=share)
    return score(name, lambda question: int(retriever.search(question, 1)[0].source), language)


try:
    english = [by_hand("word overlap", overlap), by_hand("BM25", bm25), by_library("hybrid", SHARE)]
    chinese = [
        by_hand("Chinese, split on words", bm25, "zh"),
        by_library("Chinese, character pairs", SHARE, "zh"),
    ]
except LooplabError as problem:
    raise SystemExit(problem) from None

for number, run in enumerate(english, 1):
    print(f"v{number} pass rate {run.pass_rate:.1%} ({run.name}, {run.total:,} questions)")
for run in chinese:
    print(f"{run.name}: {run.pass_rate:.1%}")

print("The hybrid with each keyword share, on two parts of the articles:")
for share in (SHARE, 0.4, 0.6):
    run = by_library("hybrid", share)
    print(
        f"  {share}: all {run.pass_rate:.1%},",
        ", ".join(f"part {name} {part.pass_rate:.1%}" for name, part in sorted(run.by("part").items())),
    )

title = "A search that works in English can fail in Chinese"
chart = league_table([*english, *chinese], {}, title, "Recall@1 on XQuAD, with 95% confidence interval")
save_real_chart(chart, __file__)
