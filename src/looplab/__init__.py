"""Run a system on cases with known answers, score it, read the failures, compare.

Start with `load_cases`, `evaluate` and `compare`. In a notebook, `evaluate?` shows how to use each name.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from looplab.lazy import on_first_use
from looplab.studio import studio  # At once, or importing the folder of that name would take its place.

if TYPE_CHECKING:
    from looplab import scorers, stats, systems
    from looplab.cases import find_duplicates, find_leaks, load_cases, split_cases
    from looplab.cases import public as public_data
    from looplab.cases.save import save_cases
    from looplab.datatypes import Attempt, Case, LooplabError, Score
    from looplab.gates import Gate, gate, save_baseline
    from looplab.loops import Prompt, optimise, refine
    from looplab.models import Model, embed
    from looplab.models.local import start_local_model
    from looplab.results import (
        Comparison,
        Run,
        agreement,
        compare,
        load_run,
        plot_cases,
        plot_confusion,
        plot_days,
        plot_progress,
        rank,
    )
    from looplab.running import aevaluate, evaluate, rescore, seal
    from looplab.scorers.judges import Judge, evaluate_response
    from looplab.settings import get_api_key, set_api_key
    from looplab.store.notes import load_notes
    from looplab.tracing import record_traces, traced
    from looplab.tracing.logs import load_traces
    from looplab.widgets import review

__all__ = [
    "Attempt",
    "Case",
    "Comparison",
    "Gate",
    "Judge",
    "LooplabError",
    "Model",
    "Prompt",
    "Run",
    "Score",
    "aevaluate",
    "agreement",
    "compare",
    "embed",
    "evaluate",
    "evaluate_response",
    "find_duplicates",
    "find_leaks",
    "gate",
    "get_api_key",
    "load_cases",
    "load_notes",
    "load_run",
    "load_traces",
    "optimise",
    "plot_cases",
    "plot_confusion",
    "plot_days",
    "plot_progress",
    "public_data",
    "rank",
    "record_traces",
    "refine",
    "rescore",
    "review",
    "save_baseline",
    "save_cases",
    "scorers",
    "seal",
    "set_api_key",
    "split_cases",
    "start_local_model",
    "stats",
    "studio",
    "systems",
    "traced",
]

# A module is imported when one of its names is first used, so that a script loads only what it needs.
_PACKAGES = {"public_data": "cases.public", "scorers": "scorers", "stats": "stats", "systems": "systems"}
_NAMES_IN = {
    "cases": "find_duplicates find_leaks load_cases split_cases",
    "cases.save": "save_cases",
    "datatypes": "Attempt Case LooplabError Score",
    "gates": "Gate gate save_baseline",
    "loops": "Prompt optimise refine",
    "models": "Model embed",
    "models.local": "start_local_model",
    "results": "Comparison Run agreement compare load_run plot_cases plot_confusion plot_progress rank",
    "results.drift": "plot_days",
    "running": "aevaluate evaluate rescore seal",
    "scorers.judges": "Judge evaluate_response",
    "settings": "get_api_key set_api_key",
    "store.notes": "load_notes",
    "tracing": "record_traces traced",
    "tracing.logs": "load_traces",
    "widgets": "review",
}

if not TYPE_CHECKING:  # Else a type checker would accept any name.
    _find_name = on_first_use(__name__, _NAMES_IN)

    def __getattr__(name: str) -> Any:
        return import_module(f"looplab.{_PACKAGES[name]}") if name in _PACKAGES else _find_name(name)


def __dir__() -> list[str]:
    return __all__
