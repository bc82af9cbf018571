"""Three ways to get a router from labelled tickets. Each trainer returns a function from a text to a team."""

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
Rules = dict[str, str]  # From a word to its team.

# How much the embedding counts beside the TF-IDF features. Of 1, 2, 4 and 8, this did best on validation.
MEANING_WEIGHT = 2
RULES_PER_STEP = 90  # Between two points of the chart of growing rules.

FIRST_KEYWORDS = {
    "billing": ["charge", "charged", "invoice", "payment"],
    "tech": ["app", "error", "crashes"],
    "account": ["password", "account", "email"],
    "shipping": ["delivery", "parcel", "tracking"],
    "returns": ["return", "exchange", "damaged"],
    "sales": ["recommend", "stock", "buy"],
}
FIRST_RULES = {word: team for team, keywords in FIRST_KEYWORDS.items() for word in keywords}


def words(text: str) -> list[str]:
    """Splits a text into words, in lower case."""
    return re.findall(r"\w+", text.lower())


def keyword_router(rules: Rules) -> Router:
    """Makes a router that follows the newest rule whose word is in the ticket."""

    def route(text: str) -> str:
        found = set(words(text))
        for word in reversed(rules):
            if word in found:
                return rules[word]
        return "other"

    return route


def add_keywords(first_rules: Rules, cases: Sequence[Case]) -> Rules:
    """For each ticket that fails, makes a rule from its rarest word that has no rule yet."""
    rules = dict(first_rules)
    times_seen = Counter(word for case in cases for word in words(case.input))
    for case in [*cases, *cases]:  # Go through twice, since a new rule can break an earlier ticket.
        route = keyword_router(rules)
        unused = [word for word in words(case.input) if word not in rules]
        if unused and route(case.input) != case.expected:
            rarest = min(unused, key=lambda word: times_seen[word])
            rules[rarest] = case.expected
    return rules


def growing_routers(rules: Rules) -> dict[int, Router]:
    """Returns routers that have more and more of these rules. Each key is the router's number of rules."""
    oldest_first = list(rules.items())
    sizes = [*range(len(FIRST_RULES), len(rules), RULES_PER_STEP), len(rules)]
    return {size: keyword_router(dict(oldest_first[:size])) for size in sizes}


def spelling() -> Any:
    """Returns TF-IDF features for words, pairs of words and pieces of words."""
    whole_words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    pieces_of_words = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_union(whole_words, pieces_of_words)


def meaning(weight: float = MEANING_WEIGHT) -> Any:
    """Returns features that are a text's embedding, multiplied by the weight."""
    return FunctionTransformer(lambda texts: weight * embed(texts))


def train_router(features: Any, cases: Sequence[Case]) -> Router:
    """Trains a linear classifier on these features of the cases, and returns it as a router."""
    classifier = make_pipeline(features, LinearSVC(class_weight="balanced", dual=True, random_state=0))
    classifier.fit([case.input for case in cases], [case.expected for case in cases])
    return lambda text: str(classifier.predict([text])[0])


def train_v1(cases: Sequence[Case], first_rules: Rules = FIRST_RULES) -> Router:
    """Trains v1 (keywords), which adds a rule for each failure."""
    return keyword_router(add_keywords(first_rules, cases))


def train_v2(cases: Sequence[Case]) -> Router:
    """Trains v2 (TF-IDF), a classifier that sees how a ticket is spelled."""
    return train_router(spelling(), cases)


def train_v3(cases: Sequence[Case], weight: float = MEANING_WEIGHT) -> Router:
    """Trains v3 (TF-IDF and embeddings), a classifier that also sees what a ticket means."""
    return train_router(make_union(spelling(), meaning(weight)), cases)
