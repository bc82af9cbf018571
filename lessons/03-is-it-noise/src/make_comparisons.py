"""Writes the comparisons of "Your turn", from real runs of 32 classifiers on Banking77.

Each comparison is between two classifiers that differ in one setting, on a small random eval set. Its truth
comes from all the held-out questions. Only counts are written, and no question or label.
"""

import csv
import random
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from looplab import Case, public_data

DATA = Path(__file__).resolve().parent.parent / "data"
TRAINING_SIZE = 3000
SMALLER_TRAINING_SIZE = 2400
EVAL_SET_SIZES = [50, 100, 200, 400]
SHORT_TEXT = 80  # Characters.
COLUMNS = ["change", "total", "passed_before", "improved", "regressed", "true_gain"]


class Design(NamedTuple):
    """The five settings of one classifier."""

    word_pairs: bool
    common_words: bool
    more_training: bool
    whole_text: bool
    close_fit: bool


# What it means to switch each setting on, and to switch it off.
CHANGES = {
    "word_pairs": ("add pairs of words", "drop pairs of words"),
    "common_words": ("keep common words", "drop common words"),
    "more_training": ("train on more cases", "train on fewer cases"),
    "whole_text": ("read the whole text", "read only the start"),
    "close_fit": ("fit more closely", "fit less closely"),
}


def verdicts_of(design: Design, training: Sequence[Case], held_out: Sequence[Case]) -> list[bool]:
    """Trains the classifier of this design, and says whether it passes each held-out case."""
    length = None if design.whole_text else SHORT_TEXT
    if not design.more_training:
        training = training[:SMALLER_TRAINING_SIZE]
    features = TfidfVectorizer(
        ngram_range=(1, 2) if design.word_pairs else (1, 1),
        stop_words=None if design.common_words else "english",
    )
    classifier = make_pipeline(
        features, LinearSVC(C=1 if design.close_fit else 0.2, dual=True, random_state=0)
    )
    classifier.fit([case.input[:length] for case in training], [case.expected for case in training])
    answers = classifier.predict([case.input[:length] for case in held_out])
    return [bool(answer == case.expected) for answer, case in zip(answers, held_out, strict=True)]


def single_changes(designs: Sequence[Design]) -> Iterator[tuple[str, Design, Design]]:
    """Yields the name of each change to one setting, with the design before it and the design after it."""
    for old, new in permutations(designs, 2):
        changed = [setting for setting in Design._fields if getattr(old, setting) != getattr(new, setting)]
        if len(changed) == 1:
            switch_on, switch_off = CHANGES[changed[0]]
            yield switch_on if getattr(new, changed[0]) else switch_off, old, new


def comparisons(verdicts: dict[Design, list[bool]], rng: random.Random) -> list[list[object]]:
    """Returns a row for each change and each size of eval set, in a random order."""
    rows: list[list[object]] = []
    for change, old, new in single_changes(list(verdicts)):
        pairs = list(zip(verdicts[old], verdicts[new], strict=True))
        true_gain = (sum(verdicts[new]) - sum(verdicts[old])) / len(pairs)
        for size in EVAL_SET_SIZES:
            eval_set = rng.sample(pairs, k=size)
            passed_before = sum(before for before, _ in eval_set)
            improved, regressed = eval_set.count((False, True)), eval_set.count((True, False))
            rows.append([change, size, passed_before, improved, regressed, round(true_gain, 4)])
    rng.shuffle(rows)
    return rows


def main() -> None:
    """Trains the classifiers, and writes the dev comparisons and the sealed ones."""
    rng = random.Random(0)
    cases = list(public_data.banking77("train"))
    rng.shuffle(cases)
    training, held_out = cases[:TRAINING_SIZE], cases[TRAINING_SIZE:]
    designs = [Design(*settings) for settings in product([False, True], repeat=len(Design._fields))]
    verdicts = {design: verdicts_of(design, training, held_out) for design in designs}
    for name in ("turn-dev.csv", "turn-sealed.csv"):
        with (DATA / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([COLUMNS, *comparisons(verdicts, rng)])
        print(f"Wrote data/{name}. Each true gain comes from {len(held_out):,} questions.")


if __name__ == "__main__":
    main()
