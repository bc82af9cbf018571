"""The only room that talks to a model."""

from looplab.models.embeddings import embed

__all__ = ["embed"]
