"""Three ways to get a router from labelled tickets. Each trainer returns a function from text to team."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from looplab import Case, embed

Router = Callable[[str], str]
Rules = dict[str, str]

FIRST_RULES = {
    **dict.fromkeys(["charge", "charged", "invoice", "payment"], "billing"),
    **dict.fromkeys(["app", "error", "crashes"], "tech"),
    **dict.fromkeys(["password", "account", "email"], "account"),
    **dict.fromkeys(["delivery", "parcel", "tracking"], "shipping"),
    **dict.fromkeys(["return", "exchange", "damaged"], "returns"),
    **dict.fromkeys(["recommend", "stock", "buy"], "sales"),
}


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def keyword_router(rules: Rules) -> Router:
    def route(text: str) -> str:
        found = set(words(text))
        return next((rules[word] for word in reversed(rules) if word in found), "other")

    return route


def patched(rules: Rules, cases: Sequence[Case]) -> Rules:
    """For each ticket that fails, makes its rarest unused word a rule. The newest rule wins."""
    rules = dict(rules)
    seen = Counter(word for case in cases for word in words(case.input))
    for case in [*cases, *cases]:
        unused = [word for word in words(case.input) if word not in rules]
        if unused and keyword_router(rules)(case.input) != case.expected:
            rules[min(unused, key=seen.__getitem__)] = case.expected
    return rules


def spelling() -> Any:
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )


def meaning(weight: float) -> Any:
    return FunctionTransformer(lambda texts: weight * embed(texts))


def learn(features: Any, cases: Sequence[Case]) -> Router:
    model = make_pipeline(features, LinearSVC(class_weight="balanced", dual=True, random_state=0))
    model.fit([case.input for case in cases], [case.expected for case in cases])
    return lambda text: str(model.predict([text])[0])


def train_v1(cases: Sequence[Case], first_rules: Rules = FIRST_RULES) -> Router:
    return keyword_router(patched(first_rules, cases))


def train_v2(cases: Sequence[Case]) -> Router:
    return learn(spelling(), cases)


def train_v3(cases: Sequence[Case], weight: float) -> Router:
    return learn(make_union(spelling(), meaning(weight)), cases)
