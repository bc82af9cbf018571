"""Calls a user's function, plain, async or a generator, within a time limit."""

import contextvars
import inspect
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from looplab.datatypes import LooplabError, Score
from looplab.datatypes.pieces import joined

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import Future, ThreadPoolExecutor

# Waiting in short steps lets Ctrl-C through on Windows, and lets a stopped run let go.
POLL_SECONDS = 0.1
WORKER_POLL_SECONDS = 0.5  # Longer, since there may be hundreds of workers, and Ctrl-C goes to none.
STUCK_SECONDS = 2.0
MOST_PIECES = 1_000_000
_FINISHED_TYPES = (str, bool, Score)
OWN_NAME = "looplab"  # Of the threads and tasks that looplab starts for one call.
_LOOP_THREAD = "looplab-event-loop"
_loops: dict[int, "asyncio.AbstractEventLoop"] = {}  # by process, since a fork leaves the thread behind
_loop_lock = threading.Lock()
# What asyncio, anyio and aiohttp say of an object that belongs to another event loop.
_WRONG_LOOP = (
    "bound to a different event loop",
    "attached to a different loop",
    "should be used inside a task",
)
USE_AEVALUATE = (
    "use `await aevaluate(...)`, since this needs your own event loop. evaluate runs async functions on "
    "another event loop, where a client or a fixture from yours can't work"
)
_Outcome = tuple[Any, BaseException | None]


class Abandoned(BaseException):
    """The run stopped while this call was under way, so the call has no result."""


@dataclass
class CallersLoop:
    """The event loop of the code that awaits `aevaluate`, and how to stop the runs that were made for it."""

    loop: "asyncio.AbstractEventLoop"
    _stops: list[Callable[[], object]] = field(default_factory=list)
    _cancelled: bool = False

    def on_cancel(self, stop: Callable[[], object]) -> None:
        self._stops.append(stop)
        if self._cancelled:
            stop()

    def cancel(self) -> None:
        self._cancelled = True
        for stop in self._stops:
            stop()


callers_loop: contextvars.ContextVar[CallersLoop | None] = contextvars.ContextVar(
    "looplab_loop", default=None
)


def call(
    function: Callable[[Any], Any],
    argument: Any,
    timeout: float | None = None,
    *,
    clock: Callable[[], float] = time.monotonic,
    keep_waiting: Callable[[], bool] | None = None,
) -> Any:
    """Gives the function's whole answer: awaited if need be, and put together if it comes in pieces.

    A function that runs in another thread is given up on at the `timeout`, or once `keep_waiting` is false.
    """
    if timeout is None or inspect.iscoroutinefunction(function):
        answer = function(argument)
        if type(answer) in _FINISHED_TYPES:
            return answer
        waiter = _Waiter(timeout, clock, keep_waiting)
    else:
        waiter = _Waiter(timeout, clock, keep_waiting)
        answer = waiter.wait_for(_in_thread(function, argument))
    while True:
        if isinstance(answer, AsyncIterator) and not inspect.isawaitable(answer):
            answer = _read_async(answer)
        if inspect.isawaitable(answer):
            refuse_to_block_the_loop()
            answer = waiter.wait_for(_on_loop(answer, timeout))
        elif not isinstance(answer, Iterator):
            return answer
        elif timeout is None:
            return _read(waiter, answer)
        else:
            return waiter.wait_for(_in_thread(partial(_read, waiter), answer))


def thread_or_task() -> Any:
    """The asyncio task in which the caller runs, or else its thread."""
    asyncio = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    return task or threading.current_thread()


def refuse_to_block_the_loop() -> None:
    """Raises if the caller is on the event loop that async systems share, where waiting would never end."""
    if threading.current_thread().name == _LOOP_THREAD or is_on(callers_loop.get()):
        raise LooplabError("This call blocks, so async code must make it through asyncio.to_thread.")


def is_on(caller: CallersLoop | None) -> bool:
    """Whether the running code is on that event loop."""
    return caller is not None and sys.modules["asyncio"]._get_running_loop() is caller.loop


class _Waiter:
    """Holds one call's time limit across its stages, such as making a generator and then reading it."""

    def __init__(
        self, timeout: float | None, clock: Callable[[], float], keep_waiting: Callable[[], bool] | None
    ) -> None:
        self._timeout, self._clock, self._keep_waiting = timeout, clock, keep_waiting
        self._left = float("inf") if timeout is None else timeout
        self.gave_up = False

    def wait_for(self, future: "Future[_Outcome]") -> Any:
        deadline = self._clock() + self._left
        done = threading.Lock()  # The cheapest thing that one thread can wait on and another can let go.
        done.acquire()
        step = POLL_SECONDS if threading.current_thread() is threading.main_thread() else WORKER_POLL_SECONDS
        future.add_done_callback(lambda _: done.release())
        try:
            while not done.acquire(timeout=max(0, min(step, deadline - self._clock()))):
                if self._keep_waiting and not self._keep_waiting():
                    raise Abandoned
                if self._clock() >= deadline:
                    raise TimeoutError(f"timed out after {self._timeout:g} s")
        except BaseException:
            self.gave_up = True
            future.cancel()
            raise
        self._left = deadline - self._clock()
        answer, error = future.result()
        if error is not None:
            raise error
        return answer


def _read(waiter: _Waiter, source: Iterator[Any]) -> Any:
    pieces: list[Any] = []
    for piece in source:
        if waiter.gave_up:
            break
        _add(piece, pieces)
    return joined(pieces)


async def _read_async(source: AsyncIterator[Any]) -> Any:
    pieces: list[Any] = []
    async for piece in source:
        _add(piece, pieces)
    return joined(pieces)


def _add(piece: Any, pieces: list[Any]) -> None:
    if len(pieces) == MOST_PIECES:
        raise LooplabError(f"the answer had not ended after {MOST_PIECES:,} pieces")
    pieces.append(piece)


def _in_thread(function: Callable[[Any], Any], argument: Any) -> "Future[_Outcome]":
    def work() -> _Outcome:
        try:
            return function(argument), None
        except BaseException as error:
            return None, error

    return as_daemon(partial(contextvars.copy_context().run, work))


def as_daemon(function: Callable[[], Any]) -> "Future[Any]":
    """Runs the function in a daemon thread, which can't keep the process alive if it hangs."""
    from concurrent.futures import Future

    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, name=OWN_NAME, daemon=True).start()
    return future


def _on_loop(awaitable: Awaitable[Any], timeout: float | None) -> "Future[_Outcome]":
    import asyncio

    async def work() -> _Outcome:
        if task := asyncio.current_task():
            task.set_name(OWN_NAME)
        try:
            return await awaitable, None
        except asyncio.CancelledError:
            return None, RuntimeError("the call was cancelled")
        except BaseException as error:  # SystemExit would otherwise end the loop for all.
            if caller is None and _is_from_another_loop(error):
                return None, LooplabError(USE_AEVALUATE)
            return None, error

    if caller := callers_loop.get():
        return asyncio.run_coroutine_threadsafe(work(), caller.loop)
    loop = _shared_loop()
    if timeout is not None:
        # An earlier case that blocks the loop must not use up this one's time.
        free = threading.Event()
        loop.call_soon_threadsafe(free.set)
        if not free.wait(max(timeout, STUCK_SECONDS)):
            loop = _shared_loop(instead_of=loop)
    return asyncio.run_coroutine_threadsafe(work(), loop)


def _is_from_another_loop(error: BaseException) -> bool:
    """An SDK may raise an error of its own for it, so the error's causes are read too."""
    seen: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in seen:
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__
    return any(isinstance(one, RuntimeError) and words in str(one) for one in seen for words in _WRONG_LOOP)


def _daemon_threads() -> "ThreadPoolExecutor":
    """A pool for asyncio.to_thread. Python waits at exit for the usual pool, so a hung call would hold it."""
    from concurrent.futures import ThreadPoolExecutor

    class DaemonThreads(ThreadPoolExecutor):  # asyncio takes no other kind of executor.
        def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Future[Any]":
            return as_daemon(partial(contextvars.copy_context().run, function, *args, **kwargs))

    return DaemonThreads()


def _shared_loop(instead_of: object = None) -> "asyncio.AbstractEventLoop":
    """One loop serves every run, so that a module-level async client keeps its connections."""
    import asyncio

    with _loop_lock:
        if _loops.get(os.getpid()) in (None, instead_of):
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            loop.set_default_executor(_daemon_threads())
            threading.Thread(target=loop.run_forever, name=_LOOP_THREAD, daemon=True).start()
        return _loops[os.getpid()]
