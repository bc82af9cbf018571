"""The rival with no language model: a linear classifier on spelling and meaning, as in lesson 02."""

from collections.abc import Callable, Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from looplab import Case, embed


def learn(cases: Sequence[Case]) -> Callable[[str], str]:
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        FunctionTransformer(lambda texts: 2 * embed(texts)),
    )
    pipeline = make_pipeline(features, LinearSVC(class_weight="balanced", dual=True, random_state=0))
    pipeline.fit([case.input for case in cases], [case.expected for case in cases])
    return lambda ticket: str(pipeline.predict([ticket])[0])
