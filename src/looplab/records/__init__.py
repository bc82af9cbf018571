"""The plain data that every other room passes around."""

from looplab.records.case import Case, Meta, column_key, content_id, with_unique_ids
from looplab.records.errors import LooplabError, describe_error
from looplab.records.result import DEFAULT_THRESHOLD, Attempt, Result, Score, Span
from looplab.records.values import as_text, canonical, is_chat, plain_form, snapshot, tidy, to_data, to_plain

__all__ = [
    "DEFAULT_THRESHOLD",
    "Attempt",
    "Case",
    "LooplabError",
    "Meta",
    "Result",
    "Score",
    "Span",
    "as_text",
    "canonical",
    "column_key",
    "content_id",
    "describe_error",
    "is_chat",
    "plain_form",
    "snapshot",
    "tidy",
    "to_data",
    "to_plain",
    "with_unique_ids",
]
