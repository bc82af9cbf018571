"""Turns a function that tests a learner's answer into a check that never stops "Run All"."""

import ast
import functools
import inspect
import math
import textwrap
import traceback
from collections.abc import Callable, Iterable
from copy import deepcopy
from numbers import Real
from typing import Any

from looplab.datatypes import describe_error

CORRECT, NOT_YET, NOT_STARTED = "✓ Correct.", "✗ Not yet.", "○ Not started."
NO_RETURN = "Your function has no `return`, so it gives back None. Printing a value does not hand it back."
WRONG_FORM = "Your answer is not in the form that the exercise asks for."
LONGEST_VALUE = 400  # Characters of an input or a result that a hint shows.


class NotYet(Exception):
    """A wrong answer. The message is the hint."""


def require(condition: object, hint: str) -> None:
    """Ends the check with this hint, unless the condition holds. The hint must be true of any such answer."""
    if not condition:
        raise NotYet(hint)


def a_number(given: Any) -> float:
    """Returns the answer as a float, or ends the check if it is not a number."""
    require(isinstance(given, Real), f"You gave {given!r:.60}, and the answer is one number.")
    return float(given)


def a_list(given: Any, of: str) -> list[Any]:
    """Returns the answer as a list, or ends the check if it is not a collection."""
    is_list = hasattr(given, "__iter__") and not isinstance(given, str)
    require(is_list, f"You gave {given!r:.60}, and the answer is a list of {of}.")
    return list(given)


def agrees_with(
    reference: Callable[..., Any],
    answer: Callable[..., Any],
    inputs: Iterable[tuple[Any, ...]],
    same: Callable[[Any, Any], object] | None = None,
) -> None:
    """Calls the answer and the reference solution on each tuple of arguments. Shows the first difference.

    `same(given, wanted)` decides whether two results agree. By default they must be equal, apart from the
    rounding of numbers. Put the smallest inputs first, since they are the easiest to read.
    """
    for arguments in inputs:
        # Each gets a copy, since an answer may change what it is given.
        wanted, given = reference(*deepcopy(arguments)), answer(*deepcopy(arguments))
        returned_nothing = given is None and wanted is not None
        if returned_nothing or not (same or _equal)(given, wanted):
            shown = ", ".join(map(_short, arguments))
            raise NotYet(
                f"For the input {shown}, you returned {_short(given)}. It should be {_short(wanted)}."
            )


def _equal(given: Any, wanted: Any) -> bool:
    if hasattr(given, "tolist"):  # A number or an array from numpy or pandas.
        given = given.tolist()
    if isinstance(wanted, float):
        return isinstance(given, Real) and math.isclose(given, wanted, rel_tol=1e-6, abs_tol=1e-9)
    if isinstance(wanted, list | tuple):
        is_sequence = isinstance(given, list | tuple)
        return is_sequence and len(given) == len(wanted) and all(map(_equal, given, wanted))
    if isinstance(wanted, dict):
        has_the_keys = isinstance(given, dict) and given.keys() == wanted.keys()
        return has_the_keys and all(_equal(given[key], wanted[key]) for key in wanted)
    return bool(given == wanted)


def _short(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]} ..."


def exercise(check: Callable[..., str], *, needs_return: bool = True) -> Callable[..., None]:
    """Decorates a check, which returns a remark on a right answer and raises NotYet on a wrong one."""

    @functools.wraps(check)
    def report(*answers: Any) -> None:
        if any(answer is ... or _is_stub(answer) for answer in answers):
            print(NOT_STARTED, "Replace each ... with your answer, and run the cell again.")
            return
        try:
            print(CORRECT, check(*answers))
        except Exception as error:
            print(NOT_YET, _hint(error, answers, needs_return))

    return report


def _hint(error: Exception, answers: tuple[Any, ...], needs_return: bool) -> str:
    if not isinstance(error, NotYet):
        learners_code = [getattr(answer, "__code__", None) for answer in answers]
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        for frame, summary in zip(frames, traceback.extract_tb(error.__traceback__), strict=True):
            if frame.f_code in learners_code:
                return f"Your line `{summary.line}` raised {describe_error(error)}"
    if needs_return and any(map(_never_returns, answers)):
        return NO_RETURN
    if isinstance(error, NotYet):
        return str(error)
    return f"{WRONG_FORM} Trying it raised {describe_error(error)}"


def _never_returns(answer: Any) -> bool:
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(answer))).body
    except (OSError, TypeError, SyntaxError, ValueError):  # It is not a function, or it has no source.
        return False
    returns = any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) for node in ast.walk(definition))
    return isinstance(definition, ast.FunctionDef) and not returns


def _is_stub(answer: Any) -> bool:
    """Whether the answer is a function whose body is still `...` or `return ...`."""
    stubs = (lambda: None, lambda: ...)
    code = getattr(answer, "__code__", None)
    return code is not None and any(
        (code.co_code, code.co_consts) == (stub.__code__.co_code, stub.__code__.co_consts) for stub in stubs
    )
