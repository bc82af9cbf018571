"""The five fixed routers that every eval set is tried on. None was built from a reference ticket."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from looplab import Case, load_cases

Router = Callable[[str], str]
DATA = Path(__file__).resolve().parent.parent / "data"

# These are versions 1, 3 and 5 of lesson 01's rules.
FEW_KEYWORDS = {"billing": ["charge", "refund"], "tech": ["error", "crash", "app"]}
MORE_KEYWORDS = {
    "billing": ["charge", "refund", "invoice"],
    "tech": ["error", "crash", "app"],
    "account": ["password", "log in"],
}
MOST_KEYWORDS = {
    "account": ["password", "log in", "account", "email", "locked", "sign in"],
    "billing": ["charge", "refund", "invoice", "payment", "receipt"],
    "tech": ["error", "crash", "app", "bluetooth", "grinder", "machine"],
}


def route(text: str, rules: Mapping[str, Sequence[str]]) -> str:
    """Returns the first team in the rules that has a keyword in the text, or "other" if none has."""
    for team, keywords in rules.items():
        if any(word in text.lower() for word in keywords):
            return team
    return "other"


def train_classifier(cases: Sequence[Case], on_letters: bool) -> Router:
    """Trains a router that weighs either the words of a ticket, or its runs of two to five letters."""
    features = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)) if on_letters else TfidfVectorizer()
    pipeline = make_pipeline(features, LinearSVC(dual=True, random_state=0))
    pipeline.fit([case.input for case in cases], [case.expected for case in cases])

    @cache
    def classify(text: str) -> str:
        return str(pipeline.predict([text])[0])

    return classify


def kettlewick_routers() -> dict[str, Router]:
    """Returns three keyword routers, and two classifiers that learn from 40 of lesson 01's tickets."""
    training = load_cases(DATA / "training.csv")
    return {
        "5 keywords": partial(route, rules=FEW_KEYWORDS),
        "8 keywords": partial(route, rules=MORE_KEYWORDS),
        "17 keywords": partial(route, rules=MOST_KEYWORDS),
        "word classifier": train_classifier(training, on_letters=False),
        "letter classifier": train_classifier(training, on_letters=True),
    }
