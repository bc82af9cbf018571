"""Turns a question about the shop into SQL: in one try, or in a loop with verifiers."""

from collections.abc import Callable
from pathlib import Path

from shop import JOINS, TABLES, query, values
from verifiers import VERIFIERS, one_value

from looplab import Attempt, Model, Prompt, refine
from looplab.course import token_limit

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
model = Model(recordings=RECORDINGS, temperature=0.7)
LIMIT = token_limit(model, 70)
MAX_ATTEMPTS = 4  # The recordings hold no more attempts than this.

RULES = "\n".join(
    [
        "You write SQLite queries for a coffee shop. Its tables:",
        *(f"{table}({', '.join(columns)})" for table, columns in TABLES.items()),
        *(f"{column} is one of {words}" for column, words in values().items()),
        "month is 1 to 12. Use only these columns and values.",
        *(f"To use a column of {table} with orders, add: {join}" for table, join in JOINS.items()),
        "Use orders only if the question is about orders. Filter only on what the question asks for.",
        "The query must return one value. Reply with the query only.",
    ]
)


def correction(question: str, wrong: str, fault: str, right: str) -> tuple[str, str]:
    """Makes a few-shot example in which a wrong query is corrected after feedback."""
    note = f"An earlier answer was:\n{wrong}\nIt failed: {fault}\nWrite a corrected answer."
    return f"{question}\n\n{note}", right


# Every version sees these four few-shot examples. Three of them show what to do with feedback.
EXAMPLES = [
    ("How many products are there?", "SELECT COUNT(*) FROM products"),
    correction(
        "What is the lowest price of scales?",
        "SELECT MIN(price) FROM products WHERE kind = 'scales' AND name = 'Decaf'",
        "asked_for: nobody asked for that name. Remove the name filter.",
        "SELECT MIN(price) FROM products WHERE kind = 'scales'",
    ),
    correction(
        "What is the largest quantity of the WF-35 in an order?",
        "SELECT MAX(quantity) FROM orders WHERE product_id = 'WF-35'",
        f"names: Use name = 'WF-35'. name is a column of products. Add: {JOINS['products']}",
        f"SELECT MAX(quantity) FROM orders {JOINS['products']} WHERE name = 'WF-35'",
    ),
    correction(
        "What is the smallest quantity ordered from Italy?",
        "SELECT MIN(quantity) FROM orders WHERE country = 'Italy'",
        f"names: country is a column of customers. Add: {JOINS['customers']}; "
        "one_value: the query does not run.",
        f"SELECT MIN(quantity) FROM orders {JOINS['customers']} WHERE country = 'Italy'",
    ),
]


def query_in(reply: str) -> str:
    """Returns the query in a model's reply, without the marks of a Markdown code block."""
    return reply.strip("` \n").removeprefix("sql\n")


def write(request: str) -> str:
    """Asks the model for a query, once. The request is a question, with or without feedback."""
    return query_in(model.ask(Prompt(RULES, EXAMPLES).messages(request), **LIMIT))


def same_result(attempt: Attempt) -> bool:
    """Scores a query against the reference query, which the loop never sees."""
    return bool(one_value(attempt)) and query(attempt.output) == query(attempt.expected)


def retrying(feedback: str, max_attempts: int = MAX_ATTEMPTS) -> Callable[[str], str]:
    """Makes a system that tries again after a rejection. `feedback` is "none", "score" or "reasons"."""

    def system(question: str) -> str:
        outcome = refine(write, question, VERIFIERS, feedback=feedback, max_attempts=max_attempts)
        return str(outcome.output)

    return system
