"""Writes data/embeddings.npz: the real model's vector for every text that a lesson embeds.

Run it when a lesson's texts change, before tools/record.py. No text of a public data set goes in.
With lesson numbers, as in `tools/record_embeddings.py 06`, it only adds the vectors that those lessons lack.
"""

import os
import re
import sqlite3
import sys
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


def main(numbers: list[str]) -> None:
    embeddings.encoder()  # Downloads the model, if need be.
    found: dict[bytes, bytes] = {}
    if numbers:
        with numpy.load(embeddings.RECORDED) as old:
            found = {
                bytes(key): bytes(vector) for key, vector in zip(old["keys"], old["vectors"], strict=True)
            }
        lessons = [lesson for lesson in notebooks.lessons() if lesson.name[:2] in numbers]
    else:
        embeddings.RECORDED.unlink(missing_ok=True)
        lessons = list(filter(uses_embeddings, notebooks.lessons()))
    with tempfile.TemporaryDirectory() as scratch:
        course, cache = notebooks.copy_course(Path(scratch)), Path(scratch, "cache")
        cache.mkdir()
        (cache / "models").symlink_to(cache_folder() / "models", target_is_directory=True)
        settings = {"LOOPLAB_CACHE": os.fspath(cache)}
        for lesson in lessons:
            folder = course / "lessons" / lesson.name
            for script in ("src/evals.py", "short/loop.py"):
                run_script(script, folder, settings)
            notebooks.execute(notebooks.as_taken(lesson), folder, **settings)
        if (cache / "vectors.sqlite").exists():
            with closing(sqlite3.connect(cache / "vectors.sqlite")) as database:
                found.update(database.execute("SELECT key, vector FROM vectors"))
    rows = sorted(found.items())
    keys = numpy.array([list(key) for key, _ in rows], dtype=numpy.uint8)
    vectors = numpy.array([numpy.frombuffer(vector, "<f4") for _, vector in rows])
    numpy.savez(embeddings.RECORDED, keys=keys, vectors=vectors)
    print(f"{len(rows):,} vectors, {embeddings.RECORDED.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(sys.argv[1:])
