"""A first router for the learner's own labels."""

from collections.abc import Callable, Sequence
from typing import Any

from looplab import Case, Model
from looplab.course import as_text


def router_for(cases: Sequence[Case], model: Model) -> Callable[[Any], str]:
    """Makes a router with a bare prompt and structured output, which chooses among these cases' labels."""
    labels = sorted({as_text(case.expected).strip().lower() for case in cases})
    instructions = f"Give the text one label: {', '.join(labels)}."
    schema = {
        "type": "object",
        "properties": {"label": {"type": "string", "enum": labels}},
        "required": ["label"],
        "additionalProperties": False,
    }

    def bare_prompt(text: Any) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": as_text(text)}]
        return str(model.chat(messages, schema=schema).json()["label"])

    return bare_prompt
