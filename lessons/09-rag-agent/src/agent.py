"""Three versions of a help desk that can search the help centre. Importing this file starts no work."""

from dataclasses import replace
from pathlib import Path

from looplab import Model, traced
from looplab.course import token_limit
from looplab.systems import Agent, Retriever

LESSON = Path(__file__).resolve().parent.parent
HELP_CENTRE = LESSON.parent.parent / "data/help-centre"
ROLE = "You answer customers of Kettlewick, a coffee shop, in one short sentence."
NEXT_STEP = "Now answer the customer's question, in one short sentence."
LONGEST_REPLY = 60  # In tokens.

reply_limit = token_limit(Model(), LONGEST_REPLY)
model = Model(recordings=LESSON / "recordings", temperature=0, **reply_limit)
chunks = Retriever(HELP_CENTRE, chunk_size=250, overlap=0, k=2)
articles = Retriever(HELP_CENTRE, chunk_size=600, overlap=0, k=1)  # Every article fits in one chunk.


def basic_agent() -> Agent:
    """Makes v1, an agent whose tool returns the two best chunks."""

    def retrieve_data(query: str) -> str:
        """Search the help centre."""
        return "\n".join(passage.text for passage in chunks.search(query))

    return Agent(ROLE, [retrieve_data], name="help desk", model=model, max_steps=3)


def agent_with_better_tool() -> Agent:
    """Makes v2, an agent whose tool returns one whole article and says what to do next."""

    def retrieve_data(query: str) -> str:
        """Search the help centre."""
        article = "\n".join(passage.text for passage in articles.search(query))
        return f"{article}\n\n{NEXT_STEP}"

    return replace(basic_agent(), tools=[retrieve_data])


v1 = basic_agent()
v2 = agent_with_better_tool()


@traced(kind="tool", name="retrieve_data")
def best_article(query: str) -> str:
    """Returns the article that best matches the query, and records the search in the trace."""
    return "\n".join(passage.text for passage in articles.search(query))


def v3(question: str) -> str:
    """Searches with the customer's own words, and then asks the model once."""
    article = best_article(question)
    return model.ask(f"{article}\n\nCustomer's question: {question}", system=ROLE)
