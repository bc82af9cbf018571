"""v4, for Banking77: v3's features, with a classifier that compares a ticket with every training ticket."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from routers import Router, spelling
from scipy.linalg import solve
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.extmath import safe_sparse_dot

from looplab import Case, embed

MEANING_SHARE = 0.7  # The part of the similarity that comes from embeddings. The rest comes from TF-IDF.
RIDGE = 0.1  # A larger number makes the classifier fit the training tickets less closely.


def train_v4(cases: Sequence[Case], sharpness: float) -> Router:
    """Trains v4 by kernel ridge regression. Each training ticket votes, and similar ones count more."""
    texts = [case.input for case in cases]
    tfidf, labels = spelling(), LabelBinarizer()
    known_spelling = tfidf.fit_transform(texts).astype(np.float32).T.tocsr()
    known_meaning = embed(texts).T

    def similarity(texts: list[str]) -> Any:
        # In single precision and in place: with 10,000 tickets, each copy takes 400 MB.
        spelled = safe_sparse_dot(
            tfidf.transform(texts).astype(np.float32), known_spelling, dense_output=True
        )
        spelled *= (1 - MEANING_SHARE) / 2  # Words and letters each give up to 1.
        spelled += (MEANING_SHARE * embed(texts)) @ known_meaning
        spelled -= 1
        spelled *= sharpness
        return np.exp(spelled, out=spelled)

    among_known = similarity(texts)
    among_known[np.diag_indices_from(among_known)] += RIDGE
    wanted = labels.fit_transform([case.expected for case in cases]).astype(np.float32)
    votes = solve(among_known, wanted, assume_a="pos", overwrite_a=True)
    return lambda text: str(labels.classes_[np.argmax(similarity([text]) @ votes)])
