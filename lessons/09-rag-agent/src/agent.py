"""Three versions of an agent that may search the help centre. Importing this file starts no work."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from looplab import Model
from looplab.systems import Agent, Retriever

LESSON = Path(__file__).resolve().parent.parent
model = Model(recordings=LESSON / "recordings", temperature=0)
if model.provider in ("local", "ollama"):  # Hosted models may think first, which a limit would cut off.
    model = Model(recordings=LESSON / "recordings", temperature=0, max_tokens=60)
help_centre = Retriever(LESSON.parent.parent / "data/help-centre", chunk_size=250, overlap=0, k=2)

ROLE = "You answer customers of Kettlewick, a coffee shop, in one short sentence."
SEARCH_FIRST = " You know nothing about Kettlewick, so always call retrieve_data first."


def bare_tool(retriever: Retriever) -> Callable[[str], str]:
    def retrieve_data(query: str) -> str:
        """Search the help centre."""
        return "\n".join(passage.text for passage in retriever.search(query))

    return retrieve_data


def guiding_tool(retriever: Retriever) -> Callable[[str], str]:
    def retrieve_data(query: str) -> str:
        """Search the help centre."""
        found = "\n".join(passage.text for passage in retriever.search(query))
        return f"{found}\n\nQuestion: {query}\nAnswer it from the text above, in one short sentence."

    return retrieve_data


def help_desk(instructions: str, tool: Callable[..., Any]) -> Agent:
    return Agent(instructions, [tool], name="help desk", model=model, max_steps=3)


v1 = help_desk(ROLE, bare_tool(help_centre))
v2 = help_desk(ROLE, guiding_tool(help_centre))
v3 = help_desk(ROLE + SEARCH_FIRST, guiding_tool(help_centre))
