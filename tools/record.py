"""Records a lesson's replies from the course's real model, or checks a sample of them against it.

tools/record.py 04              record what is missing, then drop what is unused; can be stopped and rerun
tools/record.py 04 --afresh     record every reply of that model again
tools/record.py 04 --check 20   send 20 recorded requests to the live model, and count the matches
tools/record.py 04 --run try.py run a script in the lesson's folder, keep its replies, and drop nothing
"""

import argparse
import hashlib
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import urlopen

import export_logs
import notebooks

from looplab import LooplabError, Model
from looplab.datatypes import Reply
from looplab.models import local
from looplab.models.local import COURSE_MODEL, DOWNLOADS
from looplab.models.recordings import FILE_NAME, RECORD_VARIABLE, read_recordings
from looplab.tracing.model_files import model_name


class Server(NamedTuple):
    """A server of the model: its address, and the name and version that go into the recordings."""

    url: str
    name: str


class Job(NamedTuple):
    """One recording job: its scratch folder, the server's address, the file to add to, and who answers."""

    folder: Path
    url: str
    file: Path
    served_by: dict[str, str]

    @property
    def used(self) -> Path:
        """The file that lists each recording that was made or played."""
        return self.folder / "used.txt"

    def settings(self, public: bool = False) -> dict[str, str]:
        """The environment of a program that records. On public data, it keeps no request."""
        job = self.folder / "job.json"
        details = {"file": str(self.file), "used": str(self.used), "served_by": self.served_by}
        job.write_text(json.dumps(details | {"public": public}))
        return {"LOOPLAB_LOCAL_URL": self.url, "LOOPLAB_GGUF": COURSE_MODEL.file, RECORD_VARIABLE: str(job)}


@contextmanager
def own_server(gguf: Path) -> Iterator[Server]:
    """A server of its own, so that it is certain which model answered."""
    with socket.socket() as probe:
        probe.bind((local.HOST, 0))
        port = probe.getsockname()[1]
    with local.spawn(gguf, port):
        yield Server(f"http://{local.HOST}:{port}/v1", f"xllamacpp {version('xllamacpp')}")


def running_server(gguf: Path, port: int) -> Server:
    """A llama.cpp server that is already on this machine, if it serves this very file."""
    address = f"http://{local.HOST}:{port}"
    try:
        with urlopen(f"{address}/props") as answer:
            facts = json.load(answer)
    except OSError as error:
        raise LooplabError(f"No llama.cpp server answers on port {port}: {error}") from None
    if Path(facts["model_path"]).resolve() != gguf.resolve():
        raise LooplabError(f"The server on port {port} serves {facts['model_path']}, not {gguf}.")
    return Server(f"{address}/v1", f"llama.cpp {facts['build_info']}")


@contextmanager
def recording_job(lesson: Path, gguf: Path, server: Server) -> Iterator[Job]:
    """While this lasts, a program with the job's settings adds its live replies to the recordings."""
    file = lesson / "recordings" / FILE_NAME
    file.touch()
    kept = file.read_bytes()
    if kept and not kept.endswith(b"\n"):  # A kill left half a line.
        file.write_bytes(kept[: kept.rfind(b"\n") + 1])
    with gguf.open("rb") as weights, tempfile.TemporaryDirectory() as scratch:
        served_by = {"server": server.name, "sha256": hashlib.file_digest(weights, "sha256").hexdigest()}
        job = Job(Path(scratch), server.url, file, served_by)
        job.used.touch()
        yield job


def record(lesson: Path, gguf: Path, server: Server) -> str:
    with recording_job(lesson, gguf, server) as job:
        before = read_recordings(job.file).keys()
        # In a clean copy, so that nothing from my/ is ever recorded.
        folder = notebooks.copy_course(job.folder) / "lessons" / lesson.name
        run_script("src/evals.py", folder, job.settings())
        run_script("short/loop.py", folder, job.settings())
        notebooks.execute(notebooks.as_taken(lesson), folder, **job.settings())
        if lesson == export_logs.AGENTS:  # Lesson 14's logs need replies that lesson 13 itself does not use.
            run_script(export_logs.__file__, folder, job.settings())
        if (folder / "src/real.py").exists():
            run_script("src/real.py", folder, job.settings(public=True))
        keys = set(job.used.read_text().splitlines())
    entries = read_recordings(job.file)
    keep_only(job.file, [entries[key] for key in entries if key in keys])
    new, dropped = len(entries.keys() - before), len(entries.keys() - keys)
    return f"{len(entries) - dropped} replies: {new} recorded now, {dropped} unused and dropped."


def record_script(lesson: Path, gguf: Path, server: Server, script: Path, public: bool) -> str:
    with recording_job(lesson, gguf, server) as job:
        before = len(read_recordings(job.file))
        run_script(str(script.resolve()), lesson, job.settings(public) | {"PYTHONPATH": str(lesson)})
    return f"{len(read_recordings(job.file)) - before} replies recorded now."


def keep_only(file: Path, entries: list[dict[str, Any]]) -> None:
    pruned = file.with_suffix(".new")
    pruned.write_bytes("".join(json.dumps(entry) + "\n" for entry in entries).encode())
    pruned.replace(file)


def is_from(gguf: Path, entry: dict[str, Any]) -> bool:
    return model_name(entry["reply"]["served_by"]["model"]) == model_name(gguf.name)


def forget(lesson: Path, gguf: Path) -> None:
    file = lesson / "recordings" / FILE_NAME
    keep_only(file, [entry for entry in read_recordings(file).values() if not is_from(gguf, entry)])


def run_script(script: str, folder: Path, settings: dict[str, str]) -> None:
    environment = {
        **os.environ,
        **notebooks.no_live_model(),
        **settings,
        "LOOPLAB_HOME": str(folder / ".looplab"),
    }
    if subprocess.call([sys.executable, script], cwd=folder, env=environment):
        raise LooplabError(f"{script} failed. The replies so far are kept, and none was dropped.")


def check(lesson: Path, count: int, gguf: Path, url: str) -> str:
    def said(reply: Reply) -> Any:
        return reply.text, [(call.name, call.arguments) for call in reply.tool_calls]

    entries = [
        one for one in read_recordings(lesson / "recordings" / FILE_NAME).values() if is_from(gguf, one)
    ]
    # Above temperature 0, a reply is not meant to repeat. A reply on public data has no request to send.
    repeatable = [entry for entry in entries if entry.get("request", {}).get("temperature") == 0]
    sample = random.Random(0).sample(repeatable, min(count, len(repeatable)))
    model, matches = Model("local", base_url=url), 0
    for entry in sample:
        then, now = said(Reply(**entry["reply"])), said(model.chat(**entry["request"]))
        matches += then == now
        if then != now:
            print(f"{entry['key']}: recorded {then[0]!a}, now {now[0]!a}")
    return f"{matches} of {len(sample)} replies still match."


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    recorded = {lesson.name[:2]: lesson for lesson in notebooks.lessons() if (lesson / "recordings").is_dir()}
    parser.add_argument("lesson", choices=recorded)
    parser.add_argument("--gguf", help=f"a model file, in place of {COURSE_MODEL.file}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--afresh", action="store_true")
    mode.add_argument("--check", type=int, metavar="N")
    mode.add_argument("--run", type=Path, metavar="SCRIPT")
    parser.add_argument("--public", action="store_true", help="the script sends public data: keep no request")
    parser.add_argument("--port", type=int, help="use the llama.cpp server that already runs on this port")
    options = parser.parse_args()
    lesson, gguf = recorded[options.lesson], local.gguf_path(options.gguf)
    if gguf.name not in (files := [download.file for download in DOWNLOADS]):
        parser.error(f"lessons are recorded from {' and '.join(files)}, not {gguf.name}")
    if options.check is not None and options.check < 1:
        parser.error("--check takes a number of replies, 1 or more")
    with nullcontext(running_server(gguf, options.port)) if options.port else own_server(gguf) as server:
        if options.afresh:
            forget(lesson, gguf)
        if options.check:
            print(check(lesson, options.check, gguf, server.url))
        elif options.run:
            print(record_script(lesson, gguf, server, options.run, options.public))
        else:
            print(record(lesson, gguf, server))


if __name__ == "__main__":
    try:
        main()
    except LooplabError as problem:
        sys.exit(str(problem))
    except KeyboardInterrupt:
        sys.exit("Stopped. The replies so far are kept; run it again, without --afresh, to go on.")
