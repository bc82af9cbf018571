"""Opens and closes spans, for looplab's own parts and, through @traced, for the user's functions."""

import functools
import inspect
import warnings
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Sequence
from contextlib import aclosing, closing, contextmanager
from dataclasses import replace
from types import TracebackType
from typing import Any, Self, TypeVar, overload

from looplab import store
from looplab.datatypes import LooplabError, RunStopped, Span, error_message, to_plain
from looplab.datatypes.pieces import joined
from looplab.redaction import hide_in_trace, remember_settings
from looplab.tracing.ledger import AgentVersions, Budget, CallLog, Ledger
from looplab.tracing.trace import Scope, Trace, current_scope, inside, ledger_in_use, scope_variable

Function = TypeVar("Function", bound=Callable[..., Any])
Opener = Callable[..., "OpenSpan"]
KINDS = ("function", "tool", "retrieval", "customer")


class OpenSpan:
    """A span that has begun. One that opens outside any trace starts a trace of its own.

    As a `with` block, it is the parent of the spans inside. Set `result` before the block ends.
    """

    def __init__(self, kind: str, name: str, arguments: Any = None, **fields: Any) -> None:
        outer = current_scope()
        self._recorder, self._owns_the_trace = _recorder, outer is None
        outer = outer or Scope(Trace(Ledger(_recorder)))
        self.trace = outer.trace
        self.result: Any = None
        arguments = to_plain(arguments)  # Copied now, since the step may change them.
        role = "customer" if kind == "customer" and outer.role == "system" else outer.role
        outer.mark_if_shared(kind)
        self.span = self.trace.open(kind, name, role=role, parent=outer.parent, arguments=arguments, **fields)
        self.scope = outer._replace(role=role, parent=self.span.number)

    def __enter__(self) -> Self:
        self._token = scope_variable.set(self.scope)
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        scope_variable.reset(self._token)
        self.close(error)

    def seconds(self) -> float:
        return self.trace.clock() - self.span.start

    def update(self, **fields: Any) -> None:
        self.span = self.trace.written[self.span.number] = replace(self.span, **fields)

    def close(self, error: BaseException | None = None, **fields: Any) -> None:
        if isinstance(error, RunStopped):  # Flagged here, so that a system that catches it hides nothing.
            for trace in (self.trace, *self.scope.shared_with):
                trace.stop(error)
        outcome = {"error": error_message(error)} if error else {"result": to_plain(self.result)}
        self.update(**{"seconds": self.seconds(), **outcome, **fields})
        self.trace.unfinished.discard(self.span.number)
        if self._owns_the_trace:
            self.trace.end()
            if self._recorder:
                self._recorder.keep(self.trace.spans())

    def spans_inside(self) -> tuple[Span, ...]:
        """The spans that have run inside this one so far."""
        found: dict[int | None, Span] = {}
        for span in self.trace.spans():
            if span.parent == self.span.number or span.parent in found:
                found[span.number] = span
        return tuple(found.values())


class _Recorder(CallLog):
    """Stores the traces of calls made outside any run. Losing one is better than failing the user's call."""

    def __init__(self) -> None:
        self._path = store.store_path()
        self._agents = AgentVersions(self._path)

    def keep(self, spans: Sequence[Span]) -> None:
        try:
            remember_settings()
            store.add_trace(self._path, hide_in_trace(spans))
        except LooplabError as problem:
            warnings.warn(f"A trace was not stored. {problem}", stacklevel=1)

    def agent_version(self, name: str, definition: dict[str, Any]) -> int | None:
        try:
            return self._agents.number_of(name, definition)
        except LooplabError:  # keep() is about to warn of the same fault.
            return None


_recorder: _Recorder | None = None


def record_traces(on: bool = True) -> None:
    """From now on, also stores the traces of calls that are made outside any eval.

    That covers calls to a `Model`, an `Agent`, a `Retriever` or a `@traced` function. Studio shows them.
    `record_traces(False)` turns it off again.

    Example:
        record_traces()
        agent("Where is order 70388?")
    """
    global _recorder
    remember_settings()
    _recorder = _Recorder() if on else None


def is_tracing() -> bool:
    return _recorder is not None or current_scope() is not None


@contextmanager
def call_limit(most: int, max_cost_usd: float | None = None) -> Iterator[Budget]:
    """Counts the model calls made inside it, live or replayed, and refuses any past either limit."""
    trace = Trace(Ledger(_recorder, Budget(max_cost_usd, most), outer=ledger_in_use()))
    try:
        with inside(Scope(trace)):
            yield trace.ledger.budget
    finally:
        trace.end()
        if _recorder and trace.written:
            _recorder.keep(trace.spans())


@overload
def traced(function: Function, /) -> Function: ...
@overload
def traced(*, name: str | None = None, kind: str = "function") -> Callable[[Function], Function]: ...
def traced(function: Any = None, /, *, name: str | None = None, kind: str = "function") -> Any:
    """Records each call of a function as a span in the trace, with its arguments and its result.

    The function may be plain, async or a generator. The tool scorers count the spans whose `kind` is "tool",
    so they can score an agent of your own. What a "customer" does and spends is kept apart from the system's.

    Example:
        >>> from looplab import Case, evaluate, traced
        >>> @traced(kind="tool")
        ... def price(item):
        ...     return 14
        >>> [span] = evaluate(price, [Case("mug", 14)]).results[0].trace
        >>> span.name, span.arguments, span.result
        ('price', {'item': 'mug'}, 14)
    """
    if kind not in KINDS:
        raise LooplabError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    if function is None:
        return functools.partial(traced, name=name, kind=kind)
    if not inspect.isroutine(function):
        raise LooplabError(f'Write @traced or @traced(name="...") above a function, not {function!r:.60}.')
    signature = inspect.signature(function)

    def open_span(*args: Any, **kwargs: Any) -> OpenSpan:
        # A tool's defaults count, so that tool_arguments sees what the tool was really given.
        arguments = _by_name(signature, args, kwargs, with_defaults=kind == "tool")
        return OpenSpan(kind, name or function.__name__, arguments)

    if inspect.isasyncgenfunction(function):
        return functools.wraps(function)(_async_generator(function, open_span))
    if inspect.isgeneratorfunction(function):
        return functools.wraps(function)(_generator(function, open_span))
    wrap = _awaited if inspect.iscoroutinefunction(function) else _plain
    return functools.wraps(function)(wrap(function, open_span))


def _by_name(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any], with_defaults: bool
) -> dict[str, Any]:
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError:  # The call is about to fail in the same way, inside its span.
        return kwargs
    if with_defaults:
        bound.apply_defaults()
    given = bound.arguments
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            given |= given.pop(parameter.name, {})
    return {name: value for name, value in given.items() if name not in ("self", "cls")}


def _plain(function: Callable[..., Any], open_span: Opener) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not is_tracing():
            return function(*args, **kwargs)
        with open_span(*args, **kwargs) as span:
            span.result = function(*args, **kwargs)
        return span.result

    return wrapper


def _awaited(function: Callable[..., Any], open_span: Opener) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not is_tracing():
            return await function(*args, **kwargs)
        with open_span(*args, **kwargs) as span:
            span.result = await function(*args, **kwargs)
        return span.result

    return wrapper


# A generator's span is the parent only while the generator runs, and not while its reader does.


def _generator(function: Callable[..., Any], open_span: Opener) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        if not is_tracing():
            return (yield from function(*args, **kwargs))
        span, sent = open_span(*args, **kwargs), None
        with _collecting(span) as pieces, closing(function(*args, **kwargs)) as source:
            while True:
                try:
                    with inside(span.scope):
                        pieces.append(source.send(sent))
                except StopIteration as end:
                    return end.value
                sent = yield pieces[-1]

    return wrapper


def _async_generator(function: Callable[..., Any], open_span: Opener) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        span, sent = open_span(*args, **kwargs), None
        with _collecting(span) as pieces:
            async with aclosing(function(*args, **kwargs)) as source:
                while True:
                    try:
                        with inside(span.scope):
                            pieces.append(await source.asend(sent))
                    except StopAsyncIteration:
                        return
                    sent = yield pieces[-1]

    return wrapper


@contextmanager
def _collecting(span: OpenSpan) -> Iterator[list[Any]]:
    pieces: list[Any] = []
    failure = None
    try:
        yield pieces
    except GeneratorExit:  # A reader that has seen enough is no failure.
        raise
    except BaseException as error:
        failure = error
        raise
    finally:
        span.result = joined(pieces) if span.span.kind != "retrieval" else pieces
        span.close(failure)
