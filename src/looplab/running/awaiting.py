"""aevaluate(): the same run as evaluate(), with its async functions on the caller's own event loop."""

import contextvars
from collections.abc import Iterable
from functools import partial
from typing import Any

from looplab.calling import CallersLoop, as_daemon, callers_loop
from looplab.datatypes import Case
from looplab.results.run import Run
from looplab.running.evaluation import evaluate
from looplab.running.sealing import SealedCases
from looplab.running.trying import System


async def aevaluate(system: System | None, cases: Iterable[Case] | SealedCases, **options: Any) -> Run:
    """The same as `evaluate`, with the same options, for async code such as a pytest-asyncio test.

    An async system or scorer runs on your event loop, so it can use a client or a fixture that belongs to
    that loop. Plain functions run in another thread, so that they never block it. If the task is cancelled,
    the run stops, and its results so far are stored.

    Example:
        >>> import asyncio
        >>> from looplab import Case, aevaluate
        >>> async def shout(text):
        ...     return text.upper()
        >>> asyncio.run(aevaluate(shout, [Case("a", "A")], save=False)).pass_rate
        1.0
    """
    import asyncio

    caller, context = CallersLoop(asyncio.get_running_loop()), contextvars.copy_context()
    context.run(callers_loop.set, caller)
    finished = asyncio.wrap_future(as_daemon(partial(context.run, _outcome, system, cases, options)))
    try:
        outcome = await asyncio.shield(finished)
    except asyncio.CancelledError:
        caller.cancel()
        await finished  # So that the partial run is in the store, and nothing spends after this returns.
        raise
    if isinstance(outcome, BaseException):
        raise outcome
    run: Run = outcome
    return run


def _outcome(system: Any, cases: Any, options: dict[str, Any]) -> Run | BaseException:
    """The run, or what it raised. A KeyboardInterrupt that reached the loop would end the loop."""
    try:
        return evaluate(system, cases, **options)
    except BaseException as error:
        return error
