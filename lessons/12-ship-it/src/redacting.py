"""Removes email addresses from what a scorer sees, for a judge that runs on somebody else's machine."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from looplab import Attempt
from looplab.course import as_text

EMAIL_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")


def redact(value: Any) -> str | None:
    """Returns the value as text, with [email] in place of each email address."""
    if value is None:
        return None
    return EMAIL_ADDRESS.sub("[email]", as_text(value))


def redacted(scorer: Callable[[Attempt], Any]) -> Callable[[Attempt], Any]:
    """Wraps a scorer, so that it gets a redacted copy of each attempt."""

    def private(attempt: Attempt) -> Any:
        copy = replace(
            attempt,
            input=redact(attempt.input),
            expected=redact(attempt.expected),
            output=redact(attempt.output),
            meta={name: redact(value) for name, value in attempt.meta.items()},
            trace=(),  # The trace records the system's steps, and may hold whole documents.
        )
        return scorer(copy)

    return private
