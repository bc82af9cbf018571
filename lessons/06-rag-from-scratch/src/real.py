"""Scores searches on XQuAD: is the first of 240 paragraphs the one that the question was written about?"""

from collections.abc import Callable

from retrieval import KEYWORD_SHARE, Ranker, bm25, make_search, shared_words

from looplab import Case, LooplabError, Run, evaluate, public_data, split_cases
from looplab.course import league_table, save_real_chart
from looplab.systems import Retriever

SHARES_TO_COMPARE = (KEYWORD_SHARE, 0.4, 0.6)


def score(name: str, find_paragraph: Callable[[str], int], language: str) -> Run:
    """Runs a search on every question. Each question is marked with its part of the articles, A or B."""
    part_a, part_b = split_cases(public_data.xquad(language), test=0.7, by="article")
    cases = []
    for part, questions in [("A", part_a), ("B", part_b)]:
        for case in questions:
            cases.append(Case(case.input, case.meta["paragraph"], id=case.id, meta={"part": part}))
    return evaluate(find_paragraph, cases, name=name, save=False)


def score_ranker(name: str, ranker: Ranker, language: str = "en") -> Run:
    """Scores one of the lesson's own rankers."""
    paragraphs = public_data.xquad_paragraphs(language)
    search = make_search(paragraphs, ranker, k=1)

    def find_paragraph(question: str) -> int:
        [best] = search(question)
        return paragraphs.index(best)

    return score(name, find_paragraph, language)


def score_retriever(name: str, keyword_share: float, language: str = "en") -> Run:
    """Scores the library's Retriever. Each paragraph is a document, which is named by its number."""
    paragraphs = public_data.xquad_paragraphs(language)
    documents = {f"{number:03}": text for number, text in enumerate(paragraphs)}
    retriever = Retriever(documents, keyword_share=keyword_share)

    def find_paragraph(question: str) -> int:
        [best] = retriever.search(question, k=1)
        return int(best.source)

    return score(name, find_paragraph, language)


try:
    runs = [
        score_ranker("word overlap", shared_words),
        score_ranker("BM25", bm25),
        score_retriever("hybrid", KEYWORD_SHARE),
        score_ranker("Chinese, split on words", bm25, "zh"),
        score_retriever("Chinese, character pairs", KEYWORD_SHARE, "zh"),
    ]
except LooplabError as problem:
    raise SystemExit(problem) from None

for run in runs:
    print(f"{run.name}: recall@1 {run.pass_rate:.1%} ({run.total:,} questions)")

print("The hybrid with each keyword share, on two parts of the articles:")
for share in SHARES_TO_COMPARE:
    run = score_retriever("hybrid", share)
    parts = run.by("part")
    rates = f"all {run.pass_rate:.1%}, part A {parts['A'].pass_rate:.1%}, part B {parts['B'].pass_rate:.1%}"
    print(f"  {share}: {rates}")

title = "A search that works in English can fail in Chinese"
chart = league_table(runs, {}, title, "Recall@1 on XQuAD, with 95% confidence interval")
save_real_chart(chart, __file__)
