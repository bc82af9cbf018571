"""pydantic-evals, which stores nothing."""

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from work import CONCURRENCY, URL, asker, route, rows


async def route_on_the_loop(text: str) -> str:
    """A plain function would be sent to a thread, which is slower."""
    return route(text)


cases = [Case(inputs=row["text"], expected_output=row["team"]) for row in rows()]
dataset = Dataset(name="tickets", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(
    asker() if URL else route_on_the_loop, max_concurrency=CONCURRENCY, progress=False
)
print(sum(case.assertions["EqualsExpected"].value for case in report.cases))
