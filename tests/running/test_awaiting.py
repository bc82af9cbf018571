"""aevaluate, under pytest-asyncio, with clients that belong to the test's event loop."""

import asyncio

import openai
import pytest
import pytest_asyncio

from looplab import Case, LooplabError, aevaluate, evaluate, gate, load_run, seal

pytestmark = pytest.mark.asyncio
CASES = [Case(f"question {number}", "yes") for number in range(6)]


@pytest_asyncio.fixture
async def client(server):
    async with openai.AsyncOpenAI(base_url=server.url, api_key="none") as client:
        await ask(client, "A first call opens a connection on this loop.")
        yield client


async def ask(client, text):
    reply = await client.chat.completions.create(model="x", messages=[{"role": "user", "content": text}])
    return reply.choices[0].message.content


@pytest_asyncio.fixture
async def service(client):
    """A system whose work is done by a background task of the test's loop."""
    jobs, woken = [], asyncio.Event()

    async def serve():
        while await woken.wait():
            woken.clear()
            while jobs:
                text, answer = jobs.pop()
                answer.set_result(await ask(client, text))

    async def system(text):
        jobs.append((text, answer := loop.create_future()))
        woken.set()
        return await answer

    loop, task = asyncio.get_running_loop(), asyncio.create_task(serve())
    yield system
    task.cancel()


async def test_a_client_from_a_fixture_is_measured(client):
    loop = asyncio.get_running_loop()

    async def system(text):
        assert asyncio.get_running_loop() is loop
        return await ask(client, text)

    async def scorer(attempt):
        return asyncio.get_running_loop() is loop and attempt.output == "yes"

    run = await aevaluate(system, CASES, scorers=[scorer], concurrency=3, timeout=60, prices={"x": (5, 50)})
    assert (run.pass_rate, run.cost_usd) == (1, pytest.approx(0.06))
    assert [len(result.trace) for result in run.results] == [1] * 6 and load_run("system").complete


async def test_a_background_task_of_the_loop_is_capped_too(service, server):
    run = await aevaluate(service, CASES[:2], prices={"x": (5, 50)}, max_cost_usd=1)
    assert (run.pass_rate, run.cost_usd) == (1, pytest.approx(0.02))


async def test_evaluate_names_the_cause_and_the_fix():
    loop = asyncio.get_running_loop()

    async def system(text):
        try:
            return await loop.create_future()
        except RuntimeError as error:
            raise ConnectionError("Connection error.") from error

    run = evaluate(system, CASES)
    assert run.errors == 6 and "another event loop" in run.results[0].error
    assert "aevaluate" in repr(run) and "0 wrong answers" in repr(run)


async def test_cancelling_stops_the_run_and_keeps_its_results():
    started, asked = asyncio.Event(), []

    async def system(text):
        asked.append(text)
        if len(asked) == 3:
            started.set()
            await asyncio.sleep(600)
        return "yes"

    task = asyncio.create_task(aevaluate(system, CASES))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (len(asked), len(load_run("system").results)) == (3, 2)
    assert (await aevaluate(system, CASES, resume=True)).complete


async def test_plain_functions_sealed_cases_and_mistakes_work_as_in_evaluate():
    runs = await asyncio.gather(aevaluate(lambda _: "yes", CASES), aevaluate(lambda _: "no", seal(CASES)))
    assert [(run.pass_rate, bool(run.look)) for run in runs] == [(1, False), (0, True)]
    with pytest.raises(LooplabError, match="no cases"):
        await aevaluate(str, [])


async def test_a_gate_tries_again_on_the_same_loop_and_never_blocks_it():
    loop, answers = asyncio.get_running_loop(), ["yes", "no"]

    async def system(text):
        return asyncio.get_running_loop() is loop and answers.pop()

    before, run = evaluate(lambda _: "yes", CASES[:1]), await aevaluate(system, CASES[:1])
    with pytest.raises(LooplabError, match="to_thread"):
        gate(run, baseline=before, retry=True)
    assert await asyncio.to_thread(gate, run, baseline=before, retry=True)
