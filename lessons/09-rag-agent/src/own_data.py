"""The designs of v2 and v3, for the learner's own documents."""

from collections.abc import Callable
from pathlib import Path

from looplab import Model, traced
from looplab.systems import Agent, Retriever

ROLE = "You answer questions about some documents, in one short sentence."


def agent_and_workflow(documents: Path, model: Model) -> dict[str, Callable[[str], str]]:
    """Makes an agent and a workflow that search the same documents, and returns them by name."""
    retriever = Retriever(documents, chunk_size=600, k=1)

    def best_passage(query: str) -> str:
        return "\n".join(passage.text for passage in retriever.search(query))

    def retrieve_data(query: str) -> str:
        """Search the documents."""
        return f"{best_passage(query)}\n\nNow answer the question, in one short sentence."

    traced_search = traced(kind="tool", name="retrieve_data")(best_passage)

    def workflow(question: str) -> str:
        return model.ask(f"{traced_search(question)}\n\nQuestion: {question}", system=ROLE)

    # With force_answer, the last step is offered no tool, so the step limit never ends in an error.
    agent = Agent(ROLE, [retrieve_data], name="my agent", model=model, max_steps=3, force_answer=True)
    return {"my agent": agent, "my workflow": workflow}
