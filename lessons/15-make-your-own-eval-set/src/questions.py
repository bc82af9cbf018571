"""Makes questions from documents: some with an answer and a quote that supports it, and some with none."""

from looplab import Case, Model
from looplab.course import token_limit
from looplab.systems import Passage, Retriever

NO_ANSWER = "The documents do not say."
SHORTEST_PASSAGE = 100  # Characters. A shorter passage is usually only a heading.
FIELDS = ["question", "answer", "quote"]
SCHEMA = {
    "type": "object",
    "properties": {field: {"type": "string"} for field in FIELDS},
    "required": FIELDS,
    "additionalProperties": False,
}
WITH_ANSWER = (
    "Write one short question that a customer might ask, and that the passage answers. Give the answer in "
    "a few words, and a short quote, copied exactly from the passage, that proves it."
)
WITHOUT_ANSWER = (
    "Write one short question that a customer might ask on the same subject, but that the passage does "
    "not answer. Reply with the question only."
)


def spread_passages(retriever: Retriever, count: int) -> list[Passage]:
    """Picks at most `count` passages, evenly spaced from the first document to the last."""
    passages = [passage for passage in retriever.chunks() if len(passage.text) >= SHORTEST_PASSAGE]
    count = min(count, len(passages))
    return [passages[number * len(passages) // count] for number in range(count)]


def question_with_answer(passage: Passage, model: Model) -> Case:
    """Asks for a question about the passage, its answer, and a quote. Nothing here is checked yet."""
    messages = [{"role": "system", "content": WITH_ANSWER}, {"role": "user", "content": passage.text}]
    written = model.chat(messages, schema=SCHEMA, temperature=0, **token_limit(model, 150)).json()
    evidence = {"quote": written["quote"], "source": passage.source, "passage": passage.text}
    return Case(written["question"], written["answer"], meta=evidence)


def question_without_answer(passage: Passage, model: Model) -> Case:
    """Asks for a question that the passage does not answer. Another passage may still answer it."""
    question = model.ask(passage.text, system=WITHOUT_ANSWER, temperature=0, **token_limit(model, 40))
    return Case(
        question.strip().strip('"'), NO_ANSWER, meta={"source": passage.source, "passage": passage.text}
    )
