"""Small systems to put under test."""

from looplab.systems.retriever import Passage, Retriever

__all__ = ["Passage", "Retriever"]
