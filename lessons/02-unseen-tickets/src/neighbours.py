"""The lesson's widget: the known tickets nearest to a new one, by spelling and by meaning."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets
from sklearn.metrics.pairwise import cosine_similarity

from looplab import Case, LooplabError, embed
from looplab.course import Report, as_text

SHOWN = 3


def neighbours(cases: Sequence[Case], tfidf: Any, first_text: str) -> widgets.VBox:
    texts = [as_text(case.input) for case in cases]
    spelled, meant = tfidf.fit_transform(texts), embed(texts)

    def nearest(title: str, likeness: Any) -> str:
        best = sorted(range(len(cases)), key=lambda place: -likeness[place])[:SHOWN]
        rows = [[f"{likeness[place]:.2f}", cases[place].expected, texts[place]] for place in best]
        return Report(title, (), ["likeness", "team", "known ticket"], rows).html()

    def update(_: object = None) -> None:
        if not box.value.strip():
            tables.value = Report("Type a ticket.").html()
            return
        by_spelling = cosine_similarity(tfidf.transform([box.value]), spelled)[0]
        first = nearest("Nearest by spelling (what v2 sees)", by_spelling)
        # The first ticket that is not the lesson's own downloads the model, which takes a while.
        tables.value = first + Report("Embedding the ticket...").html()
        try:
            second = nearest("Nearest by meaning (what v3 adds)", meant @ embed([box.value])[0])
        except LooplabError as problem:
            second = Report("Nearest by meaning needs the embedding model.", [str(problem)]).html()
        tables.value = first + second

    box = widgets.Text(first_text, description="Ticket", layout={"width": "min(640px, 95%)"})
    tables = widgets.HTML()
    box.observe(update, "value")
    update()
    return widgets.VBox([box, tables])
