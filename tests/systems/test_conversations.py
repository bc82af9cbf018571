import pytest
from scripted import calls, says

from looplab import Case, LooplabError, evaluate, load_run, rescore, scorers, traced
from looplab.datatypes import Reply, Result, Span
from looplab.results.costs import seconds_taken
from looplab.systems import Agent


def price(item: str) -> int:
    """The price in euros."""
    return 14


def roles(messages):
    return [message["role"] for message in messages]


def test_a_conversation_carries_tool_calls_to_the_next_turn_and_to_no_other_chat(server, model):
    server.steps = [calls("price", {"item": "mug"}), says("14 euros"), says("28 euros"), says("Two what?")]
    agent = Agent("Be brief.", [price], model=model)
    talk = agent.conversation()
    assert [talk("A mug?"), talk("And two?")] == ["14 euros", "28 euros"]
    assert roles(server.bodies[-1]["messages"]) == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert talk.messages[-1] == {"role": "assistant", "content": "28 euros"}
    agent("And two?")
    assert roles(server.bodies[-1]["messages"]) == ["system", "user"]


def test_a_turn_that_runs_out_of_steps_keeps_the_calls_that_were_made(server, model):
    server.steps = [calls("price", {"item": "mug"}), calls("price", {"item": "jug"})]
    talk = Agent("", [price], model=model, max_steps=2).conversation()
    with pytest.raises(LooplabError, match="limit of 2 steps"):
        talk("A mug?")
    assert roles(talk.messages) == ["user", "assistant", "tool"]


def test_a_customers_calls_are_paid_for_but_are_not_the_systems(server, model):
    server.steps = [calls("price", {"item": "mug"}), says("Is it 14?"), says("Yes")]

    @traced(kind="customer")
    def customer(brief):
        return Agent(brief, [price], model=model, name="customer")("Hello")

    def support_call(brief):
        return model.ask(customer(brief))

    case = Case("Ask about a mug.", meta={"expected_tools": ""})
    evaluate(support_call, [case], scorers=[scorers.tool_selection], name="call")
    for run in (load_run("call"), rescore("call", [scorers.tool_selection])):
        assert run.passed == 1
        assert (run.usage("system").calls, run.usage("customer").calls) == (1, 2)
        assert (run.costs.cost_usd, run.cost_usd) == pytest.approx((0.01, 0.03))
        assert "Customers made 2 of the calls" in run.report().text()


@pytest.mark.parametrize(("replayed", "on_the_clock"), [(False, 5), (True, 2)])
def test_a_customers_time_is_not_the_systems(replayed, on_the_clock):
    reply = Reply("Hello", seconds=3, replayed=replayed)
    trace = (
        Span("customer", "customer", 3, role="customer"),
        Span("model", "local", 3, number=1, parent=0, role="customer", reply=reply),
    )
    assert seconds_taken(Result(Case("hi"), "", {}, (), on_the_clock, trace=trace)) == 2
