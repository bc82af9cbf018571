"""inspect-ai, which writes its usual log."""

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import exact
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from work import CONCURRENCY, MODEL, URL, route, rows


@solver
def keywords() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.output = ModelOutput.from_content("router", route(state.input_text))
        return state

    return solve


samples = [Sample(input=row["text"], target=row["team"]) for row in rows()]
task = Task(samples, solver=generate() if URL else keywords(), scorer=exact())
model = get_model(f"openai-api/local/{MODEL}", base_url=URL, api_key="none") if URL else None
[log] = eval(task, model=model, max_connections=CONCURRENCY, display="none")
assert log.results, log.error
print(round(log.results.scores[0].metrics["mean"].value * len(samples)))
