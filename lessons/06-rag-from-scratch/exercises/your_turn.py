"""Lesson 06's "Your turn": raise a search's recall, when the model may read only a little text."""

from collections.abc import Callable, Sequence
from pathlib import Path

from src.retrieval import best_first, by_meaning, on_one_line, recursive_chunks

from looplab import Attempt, Case, Run, load_cases
from looplab.course import Target, YourTurn

DATA = Path(__file__).resolve().parent.parent / "data"
CHARACTERS_READ = 150
CHUNKS = recursive_chunks()


def starter(question: str) -> list[str]:
    """Returns all the chunks, with the closest in meaning first."""
    return best_first(CHUNKS, by_meaning(question, CHUNKS))


def with_reading_limit(search: Callable[[str], Sequence[str]]) -> Callable[[str], str]:
    """Makes a system that joins a search's passages, and keeps only the start, which the model would read."""

    def text_read(question: str) -> str:
        passages = search(question)
        is_list = isinstance(passages, list | tuple)
        if not is_list or not all(isinstance(passage, str) for passage in passages):
            raise TypeError(f"your search must return a list of texts, and it returned {passages!r:.80}")
        return on_one_line(" ".join(passages))[:CHARACTERS_READ]

    return text_read


def holds_evidence(attempt: Attempt) -> bool:
    """Passes if the whole evidence is in the text that the model would read."""
    return attempt.expected in attempt.output


def search_cases(*files: str) -> list[Case]:
    """Loads the questions that have an answer. Each case expects its evidence."""
    cases = []
    for file in files:
        for row in load_cases(DATA / file):
            if row.meta["evidence"]:
                cases.append(Case(row.input, row.meta["evidence"]))
    return cases


def show_misses(run: Run, start: int = 0, count: int = 8) -> None:
    """Prints some of a run's misses: the question, its evidence, and the text that the model would read."""
    for miss in run.failures[start : start + count]:
        print(f"\n{miss.input}\n  evidence:  {miss.expected}\n  text read: {miss.output}")


turn = YourTurn(
    starter,
    dev=search_cases("questions.csv", "more-dev.csv"),
    test=search_cases("test.csv", "more-test.csv"),
    targets=[Target(f"recall in {CHARACTERS_READ} characters", 0.60)],
    remark="Your search finds more in the same space. The next step would be to score the replies again.",
    build=with_reading_limit,
    scorers=[holds_evidence],
)
