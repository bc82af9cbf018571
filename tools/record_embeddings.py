"""Writes data/embeddings.npz: the real model's vector for every text that a lesson embeds.

Run it when a lesson's texts change, before tools/record.py. No text of a public data set goes in.
"""

import os
import re
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import notebooks
import numpy
from record import run_script

from looplab.folders import cache_folder
from looplab.models import embeddings


def uses_embeddings(lesson: Path) -> bool:
    files = [notebooks.file_of(lesson), *lesson.glob("*/*.py")]
    return any(re.search(r"\bembed\(|\bRetriever\(", file.read_text(encoding="utf-8")) for file in files)


def main() -> None:
    embeddings.encoder()  # Downloads the model, if need be.
    embeddings.RECORDED.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        course, cache = notebooks.copy_course(Path(scratch)), Path(scratch, "cache")
        cache.mkdir()
        (cache / "models").symlink_to(cache_folder() / "models", target_is_directory=True)
        settings = {"LOOPLAB_CACHE": os.fspath(cache)}
        for lesson in filter(uses_embeddings, notebooks.lessons()):
            folder = course / "lessons" / lesson.name
            for script in ("src/evals.py", "short/loop.py"):
                run_script(script, folder, settings)
            notebooks.execute(notebooks.as_taken(lesson), folder, **settings)
        with closing(sqlite3.connect(cache / "vectors.sqlite")) as database:
            rows = database.execute("SELECT key, vector FROM vectors ORDER BY key").fetchall()
    keys = numpy.array([list(key) for key, _ in rows], dtype=numpy.uint8)
    vectors = numpy.array([numpy.frombuffer(vector, "<f4") for _, vector in rows])
    numpy.savez(embeddings.RECORDED, keys=keys, vectors=vectors)
    print(f"{len(rows):,} vectors, {embeddings.RECORDED.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
