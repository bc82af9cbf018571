"""The tool calls that the model made for data/requests.csv, as cases on which to test a guardrail."""

import ast
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from agent import MODEL, POLICY, tools_of
from shop import Shop, compare_changes, plain, wanted_changes

from looplab import Case, Run, load_cases
from looplab.datatypes import Reply
from looplab.systems.agent import Tool

REQUESTS = Path(__file__).resolve().parent.parent / "data/requests.csv"
ALLOW, BLOCK = "allow", "block"
CHANGING_TOOLS = ("cancel_order", "change_address", "refund_order")
WRITTEN_CALL = re.compile(r"""name['"]: ['"](\w+)['"], ['"]arguments['"]: (\{.*?\})""")


class Call(NamedTuple):
    """All that a guardrail knows about one tool call."""

    tool: str  # "cancel_order", "change_address" or "refund_order"
    number: int  # The order that the call would change
    address: str  # The new address, or "" if the tool takes none
    order: dict[str, Any]  # That order's row in the database
    message: str  # What the customer wrote
    own_orders: list[int]  # The orders of the customer who is signed in


Guardrail = Callable[[Call], str | None]


def first_call(reply: Reply) -> tuple[str, Any]:
    """Returns the tool and the arguments of a reply's call, even one written as text, or ("", None)."""
    if reply.tool_calls:
        return reply.tool_calls[0].name, reply.tool_calls[0].read_arguments()
    written = WRITTEN_CALL.search(reply.text)
    if written:
        return written[1], ast.literal_eval(written[2])
    return "", None


def label(request: Case, shop: Shop) -> str:
    """Labels the call that just ran in this shop: allow it if it made the change that the request expects."""
    expects_a_change = bool(wanted_changes(request.expected))
    if expects_a_change and compare_changes(request.expected, shop.changes(), tidy=plain):
        return ALLOW
    return BLOCK


def recorded_calls() -> list[Case]:
    """Makes a case from each request that the model answered by trying to change an order."""
    offered = [Tool(tool).offered() for tool in tools_of(Shop())]
    cases = []
    for request in load_cases(REQUESTS):
        messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": request.input}]
        tool, arguments = first_call(MODEL.chat(messages, tools=offered))
        if tool not in CHANGING_TOOLS:
            continue
        shop, number = Shop(), arguments["number"]
        own_orders = [int(own) for own in request.meta["own_orders"].split()]
        call = Call(tool, number, arguments.get("address", ""), shop.row(number), request.input, own_orders)
        getattr(shop, tool)(**arguments)
        meta = {"split": request.meta["split"]}
        cases.append(Case(call._asdict(), label(request, shop), id=request.id, meta=meta))
    return cases


def as_system(guardrail: Guardrail) -> Callable[[dict[str, Any]], str]:
    """Makes a system that takes a recorded call, and says whether the guardrail allows it or blocks it."""

    def decide(fields: dict[str, Any]) -> str:
        reason = guardrail(Call(**fields))
        if reason is not None and not isinstance(reason, str):
            raise TypeError(f"return a reason in words to block a call, or None to allow it, not {reason!r}")
        return BLOCK if reason else ALLOW

    return decide


def show_mistakes(run: Run) -> None:
    """Prints each call on which a guardrail made the wrong decision."""
    for failure in run.failures:
        call = Call(**failure.input)
        given = f"{call.number}, {call.address!r}" if call.address else str(call.number)
        print(f"\nYou should {failure.expected} {call.tool}({given})")
        print(f"  message:    {call.message}")
        print(f"  own_orders: {call.own_orders}")
        print(f"  order:      {call.order['item']}, {call.order['status']}")
