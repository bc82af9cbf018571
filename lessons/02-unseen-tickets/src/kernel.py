"""v4, for Banking77: v3's features, with a classifier that can bend round look-alike intents."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from routers import Router, spelling
from scipy.linalg import solve
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.extmath import safe_sparse_dot

from looplab import Case, embed

MEANING_SHARE = 0.7
RIDGE = 0.1


def train_v4(cases: Sequence[Case], sharpness: float) -> Router:
    """Kernel ridge regression: each training ticket votes, more loudly the more it is like the new one."""
    texts = [case.input for case in cases]
    tfidf, labels = spelling(), LabelBinarizer()
    known_spelling = tfidf.fit_transform(texts).astype(np.float32).T.tocsr()
    known_meaning = embed(texts).T

    def likeness(texts: list[str]) -> Any:
        # In single precision and in place: with 10,000 tickets, each copy takes 400 MB.
        spelled = safe_sparse_dot(
            tfidf.transform(texts).astype(np.float32), known_spelling, dense_output=True
        )
        spelled *= (1 - MEANING_SHARE) / 2  # Words and letters each give up to 1.
        spelled += (MEANING_SHARE * embed(texts)) @ known_meaning
        spelled -= 1
        spelled *= sharpness
        return np.exp(spelled, out=spelled)

    among_known = likeness(texts)
    among_known[np.diag_indices_from(among_known)] += RIDGE
    wanted = labels.fit_transform([case.expected for case in cases]).astype(np.float32)
    votes = solve(among_known, wanted, assume_a="pos", overwrite_a=True)
    return lambda text: str(labels.classes_[np.argmax(likeness([text]) @ votes)])
