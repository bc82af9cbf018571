"""Public data sets, downloaded on first use. docs/public-data.md gives their credits and licences."""

from looplab.cases.public.loaders import banking77, llmbar, nq301, q2, tau_bench_file, xquad, xquad_paragraphs

__all__ = ["banking77", "llmbar", "nq301", "q2", "tau_bench_file", "xquad", "xquad_paragraphs"]
