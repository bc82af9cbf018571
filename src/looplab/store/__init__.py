"""Keeps runs in SQLite."""

from looplab.store.agents import AgentVersion, list_agents, note_agent
from looplab.store.database import store_path
from looplab.store.locks import held_locks, running_alone
from looplab.store.looks import LookTaken, SealedSet, add_look, find_or_add_sealed_set, mark_as_opened
from looplab.store.migrations import FORMAT_VERSION
from looplab.store.replies import Replies
from looplab.store.runs import (
    MARK_VARIABLE,
    Plan,
    RunEntry,
    StoredRun,
    create_run,
    find_run,
    list_runs,
    rates_of_versions,
    read_run,
)
from looplab.store.traces import StoredTrace, add_trace, read_traces
from looplab.store.writer import Journal, RunWriter
