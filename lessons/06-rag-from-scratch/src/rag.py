"""The three help bots. Each retrieves some chunks, and then asks the model to answer from them."""

from collections.abc import Sequence
from pathlib import Path

from prompts import MAY_DECLINE, PLAIN, Message, user_message
from retrieval import by_best_sentence, fixed_chunks, hybrid, make_search, recursive_chunks, shared_words

from looplab import Model
from looplab.course import token_limit

model = Model(recordings=Path(__file__).resolve().parent.parent / "recordings", temperature=0)
SHORT_REPLY = token_limit(model, 50)

word_search = make_search(fixed_chunks(), shared_words, k=2)
hybrid_search = make_search(recursive_chunks(), hybrid, k=2)
sentence_search = make_search(recursive_chunks(), by_best_sentence, k=3)


def answer(question: str, passages: Sequence[str], prompt: list[Message]) -> str:
    """Asks the model to answer the question from these passages."""
    return model.ask([*prompt, user_message(question, passages)], **SHORT_REPLY)


def v1(question: str) -> str:
    """Answers from the two chunks that share the most words with the question."""
    return answer(question, word_search(question), PLAIN)


def v2(question: str) -> str:
    """Answers from the two chunks that the hybrid search finds."""
    return answer(question, hybrid_search(question), PLAIN)


def v3(question: str) -> str:
    """Answers from the three chunks that the sentence search finds, and may say "I don't know"."""
    return answer(question, sentence_search(question), MAY_DECLINE)
