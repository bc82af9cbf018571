"""The lesson's widget: the known tickets nearest to a new one, by spelling and by meaning."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets
from sklearn.metrics.pairwise import cosine_similarity

from looplab import Case, LooplabError, embed
from looplab.course import Report, as_text

SHOWN = 3


def neighbours(cases: Sequence[Case], tfidf: Any, first_text: str) -> widgets.VBox:
    """Makes a box for a ticket, above two tables of the cases that are nearest to it."""
    texts = [as_text(case.input) for case in cases]
    known_spellings = tfidf.fit_transform(texts)
    known_meanings = embed(texts)

    def nearest(title: str, similarity: Any) -> str:
        best = sorted(range(len(cases)), key=lambda place: -similarity[place])[:SHOWN]
        rows = [[f"{similarity[place]:.2f}", cases[place].expected, texts[place]] for place in best]
        return Report(title, (), ["similarity", "team", "training ticket"], rows).html()

    def update(_: object = None) -> None:
        if not box.value.strip():
            tables.value = Report("Type a ticket.").html()
            return
        by_spelling = cosine_similarity(tfidf.transform([box.value]), known_spellings)[0]
        spelling_table = nearest("Nearest by spelling", by_spelling)
        # The first ticket that is not the lesson's own downloads the model, which takes a while.
        tables.value = spelling_table + Report("Embedding the ticket...").html()
        try:
            by_meaning = known_meanings @ embed([box.value.strip()])[0]
            meaning_table = nearest("Nearest by meaning", by_meaning)
        except LooplabError as problem:
            meaning_table = Report("Nearest by meaning needs the embedding model.", [str(problem)]).html()
        tables.value = spelling_table + meaning_table

    box = widgets.Text(first_text, description="Ticket", layout={"width": "min(640px, 95%)"})
    tables = widgets.HTML()
    box.observe(update, "value")
    update()
    return widgets.VBox([box, tables])
