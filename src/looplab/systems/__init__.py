"""Small systems to put under test."""

from looplab.systems.agent import Agent
from looplab.systems.retriever import Passage, Retriever

__all__ = ["Agent", "Passage", "Retriever"]
